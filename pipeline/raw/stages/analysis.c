#include "pipeline/raw/stages/analysis.h"

#include <math.h>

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
