/* Each colour is blurred from its own sites by the same Gaussian, which can be centred anywhere.
 * The colour's steps are then fitted as a multiple of green's, plus multiples of those of green's
 * slopes. The ratios of the multiples are the shifts (Lucas and Kanade, 1981). Steps and ratios
 * need neither black levels nor gains. */
#include "pipeline/raw/stages/fringe_patch.h"

#include <math.h>

enum { POINTS = IMF_PATCH_POINTS, TAPS = IMF_PATCH_TAPS, SPAN = 2 * POINTS + TAPS - 2 };
static const double SIGMA = 1.4;
static const double LEAST_ERROR = 0.03; /* pixels; aliasing leaves this much in the best patch */

/* One colour's samples over the white level, and 1 where it has a site; elsewhere both are 0. */
typedef struct {
    float values[SPAN][SPAN], present[SPAN][SPAN];
} sites;

/* Returns false if a sample has clipped. */
static bool read_sites(const imf_raw_frame *frame, int left, int top, int colour, sites *read) {
    const imf_raw_info *info = &frame->info;
    const int channels = imf_raw_channels(info), channel = channels == 3 ? colour : 0;
    const float scale = 1 / info->white;
    bool whole = true;
    *read = (sites){{{0}}};
    for (int y = 0; y < SPAN; y++) {
        const void *row = imf_picture_row(&frame->samples, top + y);
        for (int first = 0; first < info->pattern_width; first++) {
            if (imf_raw_colour_at(info, left + first, top + y, channel) != colour)
                continue;
            for (int x = first; x < SPAN; x += info->pattern_width) {
                const int i = (left + x) * channels + channel;
                read->values[y][x] =
                    scale * (info->type == IMF_F32 ? ((const float *)row)[i]
                                                   : (float)((const uint16_t *)row)[i]);
                read->present[y][x] = 1;
                whole &= fabsf(read->values[y][x]) < 0.98F;
            }
        }
    }
    return whole;
}

static void blur_row(const float (*rows)[SPAN], float taps[2][TAPS], float points[POINTS]) {
    float columns[SPAN] = {0};
    for (int tap = 0; tap < TAPS; tap++)
        for (int x = 0; x < SPAN; x++)
            columns[x] += taps[1][tap] * rows[tap][x];
    for (int point = 0; point < POINTS; point++) {
        points[point] = 0;
        for (int tap = 0; tap < TAPS; tap++)
            points[point] += taps[0][tap] * columns[2 * point + tap];
    }
}

/* With the points moved by up to half a pixel in x and y. */
static imf_steps steps_of(const sites *read, double dx, double dy) {
    float taps[2][TAPS], points[POINTS][POINTS], weights[POINTS];
    for (int i = 0; i < 2 * TAPS; i++) {
        const double distance = i % TAPS - (TAPS - 1) / 2.0 - (i < TAPS ? dx : dy);
        taps[i / TAPS][i % TAPS] = expf((float)(-0.5 * distance * distance / (SIGMA * SIGMA)));
    }
    for (int y = 0; y < POINTS; y++) {
        blur_row(read->values + 2 * y, taps, points[y]);
        blur_row(read->present + 2 * y, taps, weights);
        for (int x = 0; x < POINTS; x++)
            points[y][x] /= weights[x];
    }
    imf_steps steps;
    float *step = steps.at;
    for (int i = 1; i < POINTS; i++) {
        for (int j = 0; j < POINTS; j++) {
            *step++ = points[i][j] - points[i - 1][j];
            *step++ = points[j][i] - points[j][i - 1];
        }
    }
    return steps;
}

static double product(const imf_steps *a, const imf_steps *b) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < IMF_PATCH_STEPS; i++)
        sum += (double)a->at[i] * b->at[i];
    return sum;
}

static imf_steps mixed(double of_a, imf_steps a, double of_b, imf_steps b) {
    for (int i = 0; i < IMF_PATCH_STEPS; i++)
        a.at[i] = (float)of_a * a.at[i] + (float)of_b * b.at[i];
    return a;
}

/* The four greens around a red or blue site give the gradient there, with no blur. */
static void weigh_edges(const sites *greens, imf_patch *patch) {
    for (int y = 1; y < SPAN - 1; y++) {
        for (int x = 1 + (int)greens->present[y][1]; x < SPAN - 1; x += 2) {
            const float across = greens->values[y][x + 1] - greens->values[y][x - 1];
            const float down = greens->values[y + 1][x] - greens->values[y - 1][x];
            const float strength = across * across + down * down;
            patch->edges += strength;
            patch->oblique_edges += 4 * across * across * down * down / (strength + 1e-20F);
        }
    }
}

void imf_patch_load(const imf_raw_frame *frame, imf_patch *patch) {
    sites read;
    if (!read_sites(frame, patch->x + IMF_FRINGES_MAX_SHIFT, patch->y + IMF_FRINGES_MAX_SHIFT, 1,
                    &read))
        return;
    const imf_steps left = steps_of(&read, -0.25, 0), right = steps_of(&read, 0.25, 0);
    const imf_steps above = steps_of(&read, 0, -0.25), below = steps_of(&read, 0, 0.25);
    patch->green = mixed(1, mixed(0.25, left, 0.25, right), 1, mixed(0.25, above, 0.25, below));
    const double strength = product(&patch->green, &patch->green);
    patch->usable = strength > 1e-10;
    if (!patch->usable)
        return;
    imf_steps slopes[2] = {mixed(2, right, -2, left), mixed(2, below, -2, above)};
    double multiples[2];
    for (int i = 0; i < 2; i++) {
        multiples[i] = product(&slopes[i], &patch->green) / strength;
        slopes[i] = mixed(1, slopes[i], -multiples[i], patch->green);
    }
    const double angle = atan2(2 * product(&slopes[0], &slopes[1]),
                               product(&slopes[0], &slopes[0]) - product(&slopes[1], &slopes[1])) /
                         2;
    for (int i = 0; i < 2; i++) {
        const double x = cos(angle + i * IMF_PI / 2), y = sin(angle + i * IMF_PI / 2);
        patch->axes[i] = (imf_patch_axis){
            {x, y}, mixed(x, slopes[0], y, slopes[1]), x * multiples[0] + y * multiples[1]};
    }
    if (frame->info.kind == IMF_SENSOR_BAYER)
        weigh_edges(&read, patch);
}

void imf_patch_shifts(const imf_raw_frame *frame, const imf_patch *patch, int colour,
                      const double guess[2], imf_shift shifts[2]) {
    const double independent = 0.5 * POINTS * POINTS; /* the blur ties neighbours together */
    const double x = round(guess[0]), y = round(guess[1]);
    sites read;
    shifts[0] = shifts[1] = (imf_shift){0};
    if (!patch->usable || !(fmax(fabs(x), fabs(y)) <= IMF_FRINGES_MAX_SHIFT) ||
        !read_sites(frame, patch->x + IMF_FRINGES_MAX_SHIFT + (int)x,
                    patch->y + IMF_FRINGES_MAX_SHIFT + (int)y, colour, &read))
        return;
    const imf_steps own = steps_of(&read, guess[0] - x, guess[1] - y);
    const double whole = product(&own, &own), shared = product(&own, &patch->green);
    const double strength = product(&patch->green, &patch->green);
    double scale = shared / strength, unexplained = whole - scale * shared, slopes[2], multiples[2];
    for (int i = 0; i < 2; i++) {
        slopes[i] = product(&patch->axes[i].slope, &patch->axes[i].slope) + 1e-3 * strength;
        multiples[i] = product(&own, &patch->axes[i].slope) / slopes[i];
        unexplained -= multiples[i] * multiples[i] * slopes[i];
        scale -= multiples[i] * patch->axes[i].multiple;
    }
    for (int i = 0; i < 2 && scale > 0 && unexplained < 0.5 * whole; i++) {
        const double *direction = patch->axes[i].direction, rest = -multiples[i] / scale;
        const double variance = fmax(unexplained, 0) / independent / slopes[i] / (scale * scale);
        if (fabs(rest) < 3 && slopes[i] > 0.02 * strength)
            shifts[i] = (imf_shift){guess[0] * direction[0] + guess[1] * direction[1] + rest,
                                    1 / (variance + LEAST_ERROR * LEAST_ERROR)};
    }
}
