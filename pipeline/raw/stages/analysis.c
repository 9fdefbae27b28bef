#include "pipeline/raw/stages/analysis.h"

#include <math.h>
#include <stdlib.h>

#include "pipeline/core/words.h"

bool imf_options_analyse_frames(const imform_options *options) {
    return imf_word_index("auto", imf_option_text(options, "wb")) == 0 ||
           imf_word_index("auto", imf_option_text(options, "exposure")) == 0 ||
           imf_word_index("auto", imf_option_text(options, "fringes")) == 0 ||
           imf_option_given(options, "wb-area") || imf_option_real(options, "shadows") != 0 ||
           imf_option_real(options, "recover") != 0 || imf_option_real(options, "denoise") != 0;
}

/* Cells of one size, spread evenly over the default crop. */
typedef struct {
    imf_rect crop;
    int width, height, columns, rows;
} cell_grid;

static cell_grid grid_of(imf_rect crop, int width, int height, int most) {
    return (cell_grid){crop, width, height, IMF_MIN(crop.width / width, most),
                       IMF_MIN(crop.height / height, most)};
}

static imf_rect cell_at(const cell_grid *grid, int index) {
    const imf_rect crop = grid->crop;
    const int column = index % grid->columns, row = index / grid->columns;
    return (imf_rect){crop.x + (crop.width - grid->width) * column / IMF_MAX(grid->columns - 1, 1),
                      crop.y + (crop.height - grid->height) * row / IMF_MAX(grid->rows - 1, 1),
                      grid->width, grid->height};
}

static double light_in(const imf_raw_frame *frame, const double gains[4], imf_rect cell) {
    const int channels = imf_raw_channels(&frame->info);
    double sum = 0;
    for (int y = cell.y; y < cell.y + cell.height; y++)
        for (int x = cell.x; x < cell.x + cell.width; x++)
            for (int c = 0; c < channels; c++)
                sum += gains[imf_raw_colour_at(&frame->info, x, y, c)] *
                       fmin(imf_raw_level(frame, x, y, c), 1);
    return sum / (cell.width * cell.height * channels);
}

imf_brightness imf_measure_brightness(const imf_raw_frame *frame, const double gains[4]) {
    enum { DARKEST_STOP = -12, BINS_A_STOP = 32, BINS = 16 * BINS_A_STOP };
    const imf_raw_info *info = &frame->info;
    const cell_grid grid = grid_of(info->crop, IMF_MIN(info->pattern_width, info->crop.width),
                                   IMF_MIN(info->pattern_height, info->crop.height), 128);
    const int count = grid.columns * grid.rows;
    int histogram[BINS] = {0}, bin = BINS;
    double sum = 0;
    for (int i = 0; i < count; i++) {
        const double stops = fmax(log2(light_in(frame, gains, cell_at(&grid, i))), DARKEST_STOP);
        sum += stops;
        histogram[(int)fmin((stops - DARKEST_STOP) * BINS_A_STOP, BINS - 1)]++;
    }
    for (int above = 0; bin > 0 && above <= count / 100;)
        above += histogram[--bin];
    return (imf_brightness){exp2(sum / count), exp2(DARKEST_STOP + (bin + 0.5) / BINS_A_STOP)};
}

enum { PATCH_SIDE = 8, PATCHES_A_SIDE = 48, NOISE_BINS = 8 };

typedef struct {
    float level, variance;
} patch;

/* 8 x 8 sites of one colour. The variance is that of their 16 diagonal Haar details, which slopes
 * and straight edges do not reach. Returns false if a site has clipped. */
static bool measure_patch(const imf_raw_frame *frame, imf_rect cell, patch *measured) {
    const int step_x = cell.width / PATCH_SIDE, step_y = cell.height / PATCH_SIDE;
    const int channel = imf_raw_channels(&frame->info) / 2;
    double sum = 0, squares = 0;
    for (int y = cell.y; y < cell.y + cell.height; y += 2 * step_y) {
        for (int x = cell.x; x < cell.x + cell.width; x += 2 * step_x) {
            double detail = 0;
            for (int i = 0; i < 4; i++) {
                const double level =
                    imf_raw_level(frame, x + i % 2 * step_x, y + i / 2 * step_y, channel);
                if (!(fabs(level) < 1))
                    return false;
                sum += level;
                detail += i % 3 ? -level : level;
            }
            squares += detail * detail;
        }
    }
    *measured = (patch){(float)fmax(sum / 64, 0), (float)(squares / 64)};
    return true;
}

static int by_level(const void *a, const void *b) {
    const float first = ((const patch *)a)->level, second = ((const patch *)b)->level;
    return (first > second) - (first < second);
}

static int by_variance(const void *a, const void *b) {
    const float first = ((const patch *)a)->variance, second = ((const patch *)b)->variance;
    return (first > second) - (first < second);
}

/* Texture only adds to a patch's variance, so the quieter patches tell the noise. */
static patch quiet_patch(patch *patches, int count) {
    const float lower_quartile = 0.7445F; /* of chi-squared with 16 degrees, over its mean */
    const float level = patches[count / 2].level;
    qsort(patches, count, sizeof *patches, by_variance);
    return (patch){level, fmaxf(patches[count / 4].variance / lower_quartile, 1e-14F)};
}

/* Least squares on the relative error, with neither term negative. */
static imf_noise fit_noise(const patch *points, int count) {
    double xx = 0, xy = 0, yy = 0, x1 = 0, y1 = 0;
    for (int i = 0; i < count; i++) {
        const double y = 1 / (double)points[i].variance, x = points[i].level * y;
        xx += x * x, xy += x * y, yy += y * y, x1 += x, y1 += y;
    }
    const double determinant = xx * yy - xy * xy;
    if (determinant > 0.01 * xx * yy) { /* the levels differ enough to tell the terms apart */
        const imf_noise both = {(x1 * yy - y1 * xy) / determinant,
                                (y1 * xx - x1 * xy) / determinant};
        if (both.shot >= 0)
            return both.read >= 0 ? both : (imf_noise){x1 / xx, 0};
    }
    return (imf_noise){0, y1 / yy};
}

imf_noise imf_measure_noise(const imf_raw_frame *frame) {
    const imf_raw_info *info = &frame->info;
    const cell_grid grid = grid_of(info->crop, PATCH_SIDE * IMF_MAX(info->pattern_width, 2),
                                   PATCH_SIDE * IMF_MAX(info->pattern_height, 2), PATCHES_A_SIDE);
    patch patches[PATCHES_A_SIDE * PATCHES_A_SIDE], points[NOISE_BINS];
    int count = 0;
    for (int i = 0; i < grid.columns * grid.rows; i++)
        count += measure_patch(frame, cell_at(&grid, i), &patches[count]);
    if (count == 0)
        return (imf_noise){0};
    qsort(patches, count, sizeof *patches, by_level);
    const int bins = IMF_CLAMP(count / 6, 1, NOISE_BINS);
    for (int bin = 0; bin < bins; bin++) {
        const int first = count * bin / bins, end = count * (bin + 1) / bins;
        points[bin] = quiet_patch(patches + first, end - first);
    }
    return fit_noise(points, bins);
}
