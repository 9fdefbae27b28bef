#include "kernels/compare/draw.h"

#include <string.h>

#include "kernels/compare/pixel.h"

/* Skips the tiles in which nothing differs. */
static double worst_in_block(const imf_drawing *drawing, size_t left, size_t top) {
    const imf_pair *pair = drawing->pair;
    const size_t right = IMF_MIN(left + drawing->step, pair->width);
    const size_t across = imf_measure_tiles_across(pair);
    double worst = 0;
    for (size_t y = top; y < IMF_MIN(top + drawing->step, pair->height); y++) {
        const imf_measures *tiles = drawing->tiles + y / IMF_MEASURE_TILE_HEIGHT * across;
        for (size_t x = left; x < right; x++) {
            const imf_measures *tile = &tiles[x / IMF_MEASURE_TILE_WIDTH];
            if (tile->invalid || (tile->differing && tile->max_abs > worst)) {
                const double difference = imf_pixel_difference(pair, x, y);
                worst = IMF_MAX(worst, difference);
            }
        }
    }
    return worst;
}

/* `heat` runs from 0 to 1, and the colour grows brighter with it. */
static void paint_heat(uint8_t *rgb, double heat) {
    static const double stops[3][3] = {{30, 50, 200}, {240, 60, 70}, {255, 240, 90}};
    const int stop = heat > 0.5;
    const double mix = fmin(2 * heat - stop, 1);
    for (int c = 0; c < 3; c++)
        rgb[c] = (uint8_t)(stops[stop][c] + mix * (stops[stop + 1][c] - stops[stop][c]));
}

void imf_draw_difference(const imf_drawing *drawing, size_t first_row, const imf_picture *band) {
#pragma omp parallel for num_threads(drawing->threads) schedule(dynamic, 4)
    for (int y = 0; y < band->height; y++) {
        uint8_t *rgb = imf_picture_row(band, y);
        for (size_t x = 0; x < (size_t)band->width; x++, rgb += 3) {
            const double worst =
                worst_in_block(drawing, x * drawing->step, (first_row + (size_t)y) * drawing->step);
            if (worst > drawing->pair->threshold && worst <= DBL_MAX)
                paint_heat(rgb, sqrt(worst / drawing->total.max_abs));
            else
                memset(rgb, worst > DBL_MAX ? 255 : 0, 3);
        }
    }
}

/* The mean of up to 3 by 3 pixels spread over a block; for data, of their power. */
static double sample_block(const imf_drawing *drawing, const imf_side *side, size_t left,
                           size_t top, int channel) {
    const imf_pair *pair = drawing->pair;
    const size_t stride = IMF_DIV_UP(drawing->step, 3);
    double sum = 0, count = 0;
    for (size_t y = top; y < IMF_MIN(top + drawing->step, pair->height); y += stride)
        for (size_t x = left; x < IMF_MIN(left + drawing->step, pair->width); x += stride) {
            const double value = imf_side_value(side, x, y, channel);
            const double imaginary = pair->is_complex ? imf_side_value(side, x, y, 1) : 0;
            sum += drawing->is_picture ? value : value * value + imaginary * imaginary;
            count++;
        }
    return sum / count;
}

void imf_draw_side(const imf_drawing *drawing, const imf_side *side, const imf_picture *picture) {
    const double range_db = 50, peak_power = drawing->total.b_peak * drawing->total.b_peak;
    const int colours = drawing->pair->channels >= 3 ? 3 : 1;
#pragma omp parallel for num_threads(drawing->threads)
    for (int y = 0; y < picture->height; y++) {
        uint8_t *rgb = imf_picture_row(picture, y);
        for (size_t x = 0; x < (size_t)picture->width; x++, rgb += 3)
            for (int c = 0; c < colours; c++) {
                const double mean =
                    sample_block(drawing, side, x * drawing->step, (size_t)y * drawing->step, c);
                const double level = drawing->is_picture
                                         ? mean / drawing->pair->full_scale
                                         : 1 + 10 * log10(mean / peak_power) / range_db;
                memset(rgb + c, (int)(255 * IMF_CLAMP(level, 0, 1) + 0.5), (size_t)(3 - c));
            }
    }
}
