/* Noise is told from texture in three ways.
 * - It is measured where a mosaic has the least signal: in the finest diagonal waves over all of a
 *   patch's sites, once the colours have been balanced. Lenses pass little there, and the waves on
 *   which a Bayer pattern carries colour lie elsewhere.
 * - Only patches whose other waves are weak count. For white noise that choice is independent of
 *   what is measured, and so adds no bias (Ponomarenko and others, 2007).
 * - Levels at which even those patches lie well above the fitted line are all texture. */
#include "pipeline/raw/stages/noise.h"

#include <math.h>
#include <stdlib.h>

#include "pipeline/raw/stages/analysis.h"

enum { SIDE = 8, SITES = SIDE * SIDE, MOST_PATCHES = 4096, MOST_BINS = 12 };

typedef struct {
    float level;
    float variance; /* in the waves that tell the noise */
    float texture;  /* the same in all others */
} patch;

/* The sites of a patch. Those of one kind have the same colour. */
typedef struct {
    float values[SITES];
    uint8_t kinds[SITES];
} sites;

/* A frame without a mosaic may have been interpolated, so only every other pixel is read. */
static int site_step(const imf_raw_info *info) {
    return info->pattern_width * info->pattern_height == 1 ? 2 : 1;
}

/* Returns false if the patch has clipped. Some cameras do so short of their white level. */
static bool read_sites(const imf_raw_frame *frame, int left, int top, sites *patch_sites) {
    const imf_raw_info *info = &frame->info;
    const int step = site_step(info), channel = imf_raw_channels(info) / 2;
    float highest = 0;
    int at_highest = 0;
    for (int i = 0; i < SITES; i++) {
        const int x = left + i % SIDE * step, y = top + i / SIDE * step;
        const float value = patch_sites->values[i] = (float)imf_raw_level(frame, x, y, channel);
        if (!(fabsf(value) < 1))
            return false;
        /* The two greens of a Bayer pattern may differ. */
        patch_sites->kinds[i] =
            (uint8_t)(info->kind == IMF_SENSOR_BAYER ? y % 2 * 2 + x % 2
                                                     : imf_raw_colour_at(info, x, y, channel));
        at_highest = value > highest ? 1 : at_highest + (value == highest);
        highest = IMF_MAX(highest, value);
    }
    return highest < 0.75F || at_highest < SITES / 8;
}

/* Takes each colour's mean away, and weights the colours so that a pattern of light and shade is
 * equally strong in all. Returns the level whose noise the result has. */
static float balance(sites *patch_sites) {
    float means[4] = {0}, counts[4] = {0}, weights[4], squares = 0, highest = 0;
    for (int i = 0; i < SITES; i++) {
        means[patch_sites->kinds[i]] += patch_sites->values[i];
        counts[patch_sites->kinds[i]]++;
    }
    for (int kind = 0; kind < 4; kind++) {
        means[kind] /= IMF_MAX(counts[kind], 1);
        highest = IMF_MAX(highest, means[kind]);
    }
    for (int i = 0; i < SITES; i++) {
        patch_sites->values[i] -= means[patch_sites->kinds[i]];
        squares += patch_sites->values[i] * patch_sites->values[i];
    }
    /* Means that are lost in the noise, or far apart, must not leave one colour to count alone. */
    const float least = IMF_MAX(highest / 4, sqrtf(squares / SITES)) + 1e-9F;
    float power = 0, level = 0;
    for (int kind = 0; kind < 4; kind++) {
        weights[kind] = least / IMF_MAX(means[kind], least);
        power += counts[kind] * weights[kind] * weights[kind];
        level += counts[kind] * weights[kind] * weights[kind] * means[kind];
    }
    const float scale = sqrtf(SITES / power);
    for (int i = 0; i < SITES; i++)
        patch_sites->values[i] *= scale * weights[patch_sites->kinds[i]];
    return level / power;
}

/* The orthonormal cosine transform: waves[x][u] is wave u at site x. */
typedef struct {
    float waves[SIDE][SIDE];
} cosines;

static cosines make_cosines(void) {
    cosines made;
    for (int x = 0; x < SIDE; x++)
        for (int u = 0; u < SIDE; u++)
            made.waves[x][u] =
                (float)(sqrt((u ? 2.0 : 1.0) / SIDE) * cos(acos(-1) * (x + 0.5) * u / SIDE));
    return made;
}

static patch measure_patch(sites *patch_sites, const cosines *basis) {
    patch found = {balance(patch_sites)};
    float rows[SIDE][SIDE] = {0}, waves[SIDE][SIDE] = {0};
    for (int i = 0; i < SITES; i++)
        for (int u = 0; u < SIDE; u++)
            rows[i / SIDE][u] += patch_sites->values[i] * basis->waves[i % SIDE][u];
    for (int i = 0; i < SITES; i++)
        for (int u = 0; u < SIDE; u++)
            waves[i % SIDE][u] += rows[i / SIDE][u] * basis->waves[i / SIDE][i % SIDE];
    int quiet_waves = 0;
    for (int i = 0; i < SITES; i++) {
        const int u = i % SIDE, v = i / SIDE;
        const bool quiet = IMF_MIN(u, v) >= 3 && u + v >= 9 && u + v <= 12;
        *(quiet ? &found.variance : &found.texture) += waves[v][u] * waves[v][u];
        quiet_waves += quiet;
    }
    found.variance /= (float)quiet_waves;
    return found;
}

static int measure_patches(const imf_raw_frame *frame, patch patches[MOST_PATCHES]) {
    const imf_rect crop = frame->info.crop;
    const cosines basis = make_cosines();
    const int side = SIDE * site_step(&frame->info);
    const int rows = IMF_MIN(crop.height / side, 64);
    const int columns = IMF_MIN(crop.width / side, MOST_PATCHES / IMF_MAX(rows, 1));
    int count = 0;
    for (int i = 0; i < rows * columns; i++) {
        const int64_t x = (int64_t)(crop.width - side) * (i % columns) / IMF_MAX(columns - 1, 1);
        const int64_t y = (int64_t)(crop.height - side) * (i / columns) / IMF_MAX(rows - 1, 1);
        sites patch_sites;
        if (read_sites(frame, crop.x + (int)x, crop.y + (int)y, &patch_sites))
            patches[count++] = measure_patch(&patch_sites, &basis);
    }
    return count;
}

static int by_level(const void *a, const void *b) {
    const float first = ((const patch *)a)->level, second = ((const patch *)b)->level;
    return (first > second) - (first < second);
}

static int by_texture(const void *a, const void *b) {
    const float first = ((const patch *)a)->texture, second = ((const patch *)b)->texture;
    return (first > second) - (first < second);
}

/* The mean of the patches that are about as smooth as the smoothest twentieth. */
static patch quiet_patch(patch *patches, int count) {
    qsort(patches, count, sizeof *patches, by_texture);
    const float most = 1.5F * patches[count / 20].texture;
    float level = 0, variance = 0;
    int used = 0;
    for (; used < count && patches[used].texture <= most; used++)
        level += patches[used].level, variance += patches[used].variance;
    return (patch){fmaxf(level / (float)used, 0), fmaxf(variance / (float)used, 1e-14F)};
}

/* Least squares on the relative error, with neither term negative. */
static imf_noise fit_line(const patch *points, int count) {
    double xx = 0, xy = 0, yy = 0, x1 = 0, y1 = 0;
    for (int i = 0; i < count; i++) {
        const double y = 1 / (double)points[i].variance, x = points[i].level * y;
        xx += x * x, xy += x * y, yy += y * y, x1 += x, y1 += y;
    }
    const double determinant = xx * yy - xy * xy;
    if (determinant > 0.01 * xx * yy) { /* the levels differ enough to tell the terms apart */
        const imf_noise both = {(x1 * yy - y1 * xy) / determinant,
                                (y1 * xx - x1 * xy) / determinant};
        if (both.shot < 0)
            return (imf_noise){0, y1 / yy};
        return both.read >= 0 ? both : (imf_noise){x1 / xx, 0};
    }
    /* One level cannot tell the terms apart, so take the read noise of a usual sensor. */
    const double level = xy / yy, variance = y1 / yy, electrons = 3;
    const double root = sqrt(level * level + 4 * electrons * electrons * variance);
    const double shot = 2 * variance / (level + root);
    return (imf_noise){shot, electrons * electrons * shot * shot};
}

/* Drops the highest points one by one, while they lie well above the line. */
static imf_noise fit_from_below(patch *points, int count) {
    for (const int fewest = IMF_DIV_UP(count, 3);; count--) {
        const imf_noise line = fit_line(points, count);
        double worst_excess = 0;
        int worst = 0;
        for (int i = 0; i < count; i++) {
            const double excess = points[i].variance / (line.shot * points[i].level + line.read);
            if (excess > worst_excess)
                worst_excess = excess, worst = i;
        }
        if (count <= fewest || worst_excess < 1.2)
            return line;
        points[worst] = points[count - 1];
    }
}

imf_noise imf_measure_noise(const imf_raw_frame *frame) {
    patch patches[MOST_PATCHES], points[MOST_BINS];
    const int count = measure_patches(frame, patches);
    if (count == 0)
        return (imf_noise){0};
    qsort(patches, count, sizeof *patches, by_level);
    const int bins = IMF_CLAMP(count / 48, 1, MOST_BINS);
    for (int bin = 0; bin < bins; bin++) {
        const int first = count * bin / bins, end = count * (bin + 1) / bins;
        points[bin] = quiet_patch(patches + first, end - first);
    }
    return fit_from_below(points, bins);
}

void imf_noise_to_remove(const imf_raw_setup *setup, double amount, imf_noise noise[4]) {
    const imf_raw_info *info = &setup->frame->info;
    const bool profiled = info->noise[0].shot > 0;
    const imf_noise measured = profiled ? (imf_noise){0} : imf_measure_noise(setup->frame);
    json_t *terms = json_array();
    for (int colour = 0; colour < info->colours; colour++) {
        const imf_noise own = profiled ? info->noise[colour] : measured;
        const double gain = setup->colour.gains[colour];
        noise[colour] = (imf_noise){amount * amount * gain * own.shot,
                                    amount * amount * gain * gain * own.read};
        json_array_append_new(terms, json_pack("{sfsf}", "shot", own.shot, "read", own.read));
    }
    imf_task_detail(setup->task, "noise",
                    json_pack("{ssso}", "from", profiled ? "file" : "measured", "colours", terms));
}
