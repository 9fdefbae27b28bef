/* Kriging in its textbook form: each estimate, and each prediction of a sample that is left out,
 * solves its own equations in the variogram. */
#include <math.h>
#include <stdlib.h>

#include "tests/parity/raw/reference_demosaic.h"

enum { MOST = 49 + 4, MISFIT = 4 };

typedef struct {
    double degrees, shared, shared_power, shared_stretch, own, own_power, own_stretch, handicap;
} model;

typedef struct {
    int x, y, colour;
} point;

typedef struct {
    point points[MOST];
    double weights[MOST];
    int count;
} estimator;

/* The variogram by offset, and by whether the colours are the same. */
typedef double variogram[13][13][2];

static void tabulate(const model *m, variogram table) {
    const double c = cos(m->degrees * IMF_PI / 180), s = sin(m->degrees * IMF_PI / 180);
    for (int y = -6; y <= 6; y++) {
        for (int x = -6; x <= 6; x++) {
            const double u = x * c + y * s, v = y * c - x * s;
            const double a = sqrt(m->shared_stretch), b = sqrt(m->own_stretch);
            double *pair = table[y + 6][x + 6];
            pair[0] = m->shared * pow(hypot(u / a, v * a), m->shared_power);
            pair[1] = pair[0] + m->own * pow(hypot(u / b, v * b), m->own_power);
        }
    }
}

static double between(variogram table, point a, point b) {
    return table[a.y - b.y + 6][a.x - b.x + 6][a.colour == b.colour];
}

/* By Givens rotations. The right-hand side is column n. */
static void solve(double a[MOST][MOST + 1], int n, double *solution) {
    for (int i = 0; i < n; i++) {
        for (int j = i + 1; j < n; j++) {
            const double c = a[i][i], s = a[j][i], length = sqrt(c * c + s * s);
            const double scale = length > 0 ? 1 / length : 0;
            for (int k = i; k <= n && length > 0; k++) {
                const double upper = a[i][k];
                a[i][k] = (c * upper + s * a[j][k]) * scale;
                a[j][k] = (c * a[j][k] - s * upper) * scale;
            }
        }
    }
    for (int i = n - 1; i >= 0; i--) {
        for (int k = i + 1; k < n; k++)
            a[i][n] -= a[i][k] * solution[k];
        solution[i] = a[i][n] / a[i][i];
    }
}

/* For a colour's mean over a square at (x, y), or for the sample there if `colour` is MISFIT. */
static estimator design(const imf_raw_info *info, variogram table, int x, int y, int colour,
                        int side) {
    estimator found = {0};
    for (int v = -3; v <= 3; v++)
        for (int u = -3; u <= 3; u++)
            if (abs(u) + abs(v) <= 4 && (u || v || colour != MISFIT))
                found.points[found.count++] =
                    (point){u, v, reference_colour_at(info, x + u, y + v)};
    colour = colour == MISFIT ? reference_colour_at(info, x, y) : colour;
    const int n = found.count + info->colours;
    double a[MOST][MOST + 1] = {{0}};
    for (int i = 0; i < found.count; i++) {
        const point p = found.points[i];
        for (int j = 0; j < found.count; j++)
            a[i][j] = i == j ? -0.002 : between(table, p, found.points[j]);
        a[i][found.count + p.colour] = a[found.count + p.colour][i] = 1;
        for (int j = 0; j < side * side; j++)
            a[i][n] += between(table, p, (point){j % side, j / side, colour}) / (side * side);
    }
    a[found.count + colour][n] = 1;
    solve(a, n, found.weights);
    return found;
}

static void apply(const imf_raw_info *info, const estimator *filter, const image *mosaic,
                  point first, const image *out) {
    for (int y = first.y; y < out->height; y += info->pattern_height)
        for (int x = first.x; x < out->width; x += info->pattern_width)
            for (int i = 0; i < filter->count; i++)
                image_at(out, x, y)[first.colour] +=
                    filter->weights[i] *
                    reference_at(mosaic, x + filter->points[i].x, y + filter->points[i].y, 0);
}

/* The colours, and in channel MISFIT the predictions if `channels` includes it. */
static image estimate(const imf_raw_info *info, const image *mosaic, const model *m, int side,
                      int channels) {
    const image out = image_create(mosaic->width, mosaic->height, channels);
    variogram table;
    tabulate(m, table);
    for (int i = 0; i < info->pattern_width * info->pattern_height; i++) {
        const int x = i % info->pattern_width, y = i / info->pattern_width;
        for (int c = 0; c < channels; c++) {
            if (c >= info->colours && c != MISFIT)
                continue;
            const estimator filter = side == 1 && c == reference_colour_at(info, x, y)
                                         ? (estimator){.weights = {1}, .count = 1}
                                         : design(info, table, x, y, c, side);
            apply(info, &filter, mosaic, (point){x, y, c}, &out);
        }
    }
    return out;
}

static const model LINEAR = {0, 1, 1.2, 1, 0.15, 1.3, 1};

image reference_separate(const imf_raw_info *info, const image *mosaic) {
    return estimate(info, mosaic, &(model){0, 0, 1, 1, 1, 1.5, 1}, 1, info->colours);
}

image reference_linear(const imf_raw_info *info, const image *mosaic) {
    return estimate(info, mosaic, &LINEAR, 1, info->colours);
}

image reference_half(const imf_raw_info *info, const image *mosaic) {
    if (info->kind != IMF_SENSOR_BAYER)
        return estimate(info, mosaic, &LINEAR, 2, info->colours);
    const image out = image_create(mosaic->width, mosaic->height, 3);
    FOR_EACH_PIXEL(out, x, y) {
        for (int i = 0; i < 4; i++) {
            const int colour = reference_colour_at(info, x + i % 2, y + i / 2);
            image_at(&out, x, y)[colour] +=
                reference_at(mosaic, x + i % 2, y + i / 2, 0) / (colour == 1 ? 2 : 1);
        }
    }
    return out;
}

static double weight_of(const image *found, const image *mosaic, double handicap, int x, int y) {
    double misfit = 1e-3;
    for (int v = -2; v <= 2; v++)
        for (int u = -2; u <= 2; u++)
            misfit += handicap * (abs(u) == 2 ? 0.5 : 1) * (abs(v) == 2 ? 0.5 : 1) *
                      fabs(reference_at(found, x + u, y + v, MISFIT) -
                           reference_at(mosaic, x + u, y + v, 0));
    return pow(misfit, -8);
}

image reference_directional(const imf_raw_info *info, const image *mosaic) {
    static const model models[] = {
        {0, 1, 1.9, 5.4, 0.06, 1.9, 4, 1},    {90, 1, 1.9, 5.4, 0.06, 1.9, 4, 1},
        {45, 1, 1.9, 3, 0.075, 1.9, 6, 1},    {135, 1, 1.9, 3, 0.075, 1.9, 6, 1},
        {0, 1, 1.9, 1, 0.0014, 1.5, 1, 0.96}, {0, 1, 1.9, 1, 4.5, 1.9, 1, 1.1}};
    const image out = image_create(mosaic->width, mosaic->height, info->colours);
    image totals = image_create(mosaic->width, mosaic->height, 1);
    for (size_t i = 0; i < IMF_COUNT(models); i++) {
        image found = estimate(info, mosaic, &models[i], 1, MISFIT + 1);
        FOR_EACH_PIXEL(out, x, y) {
            const double weight = weight_of(&found, mosaic, models[i].handicap, x, y);
            const double share = weight / (*image_at(&totals, x, y) += weight);
            double *pixel = image_at(&out, x, y);
            for (int c = 0; c < out.channels; c++)
                pixel[c] += share * (image_at(&found, x, y)[c] - pixel[c]);
        }
        image_free(&found);
    }
    image_free(&totals);
    return out;
}
