#include "kernels/compare/draw.h"

#include <string.h>

#include "kernels/compare/pixel.h"

/* Colours grow brighter with the heat. */
static void mix_palette(uint8_t palette[256][3]) {
    static const int stops[3][3] = {{30, 50, 200}, {240, 60, 70}, {255, 240, 90}};
    const int half = IMF_HEAT_MOST / 2;
    for (int heat = 1; heat <= IMF_HEAT_MOST; heat++)
        for (int c = 0, stop = heat > half; c < 3; c++)
            palette[heat][c] = (uint8_t)(stops[stop][c] + (stops[stop + 1][c] - stops[stop][c]) *
                                                              (heat - stop * half) / half);
    memset(palette[0], 0, 3);
    memset(palette[IMF_HEAT_INVALID], 255, 3);
}

/* Raises each block's heat to that of its pixels in row `y`. */
static void gather_heat(const imf_drawing *drawing, size_t y, uint8_t *blocks) {
    static imf_heat_fn *const versions[] = IMF_SIMD_TABLE(imf_heat_of_row);
    const imf_pair *pair = drawing->pair;
    const size_t step = drawing->step;
    const imf_measures *tile =
        drawing->tiles + y / IMF_MEASURE_TILE_HEIGHT * imf_measure_tiles_across(pair);
    for (size_t left = 0; left < pair->width; left += IMF_MEASURE_TILE_WIDTH, tile++) {
        if (!tile->differing)
            continue;
        uint8_t heat[IMF_MEASURE_TILE_WIDTH];
        versions[drawing->isa](pair, left, y, drawing->total.max_abs,
                               step == 1 ? blocks + left : heat);
        const size_t end = IMF_MIN(left + IMF_MEASURE_TILE_WIDTH, pair->width);
        for (size_t x = left, block = left / step; step > 1 && x < end; block++) {
            uint8_t hottest = blocks[block];
            for (; x < IMF_MIN((block + 1) * step, end); x++)
                hottest = IMF_MAX(hottest, heat[x - left]);
            blocks[block] = hottest;
        }
    }
}

void imf_draw_difference(const imf_drawing *drawing, size_t first_row, const imf_picture *band) {
    uint8_t palette[256][3];
    mix_palette(palette);
#pragma omp parallel for num_threads(drawing->threads) schedule(dynamic, 4)
    for (int y = 0; y < band->height; y++) {
        /* The row holds the heats first, and is then coloured from its end. */
        uint8_t *row = memset(imf_picture_row(band, y), 0, (size_t)band->width);
        const size_t top = (first_row + (size_t)y) * drawing->step;
        for (size_t source = top; source < IMF_MIN(top + drawing->step, drawing->pair->height);
             source++)
            gather_heat(drawing, source, row);
        for (size_t x = (size_t)band->width; x-- > 0;)
            memcpy(row + 3 * x, palette[row[x]], 3);
    }
}

static uint8_t to_byte(double level) {
    return (uint8_t)(255 * IMF_CLAMP(level, 0, 1) + 0.5);
}

/* From four pixels spread over a block. */
IMF_INLINE void paint_block(const imf_drawing *drawing, const imf_side *side, size_t left,
                            size_t top, uint8_t *rgb) {
    const imf_pair *pair = drawing->pair;
    const size_t right = IMF_MIN(left + drawing->step / 2, pair->width - 1);
    const size_t bottom = IMF_MIN(top + drawing->step / 2, pair->height - 1);
    double sums[3] = {0}, power = 0;
    for (int corner = 0; corner < 4; corner++)
        for (int c = 0; c < IMF_MIN(pair->channels, 3); c++) {
            const double value =
                imf_side_value(side, corner & 1 ? right : left, corner & 2 ? bottom : top, c);
            sums[c] += value;
            power += value * value;
        }
    if (drawing->is_picture) {
        const double unit = 0.25 / pair->full_scale;
        for (int c = 0; c < 3; c++)
            rgb[c] = to_byte(unit * sums[pair->channels >= 3 ? c : 0]);
    } else {
        const double range_db = 50, peak = drawing->total.b_peak;
        memset(rgb, to_byte(1 + 10 * log10(power / (4 * peak * peak)) / range_db), 3);
    }
}

void imf_draw_side(const imf_drawing *drawing, const imf_side *side, const imf_picture *picture) {
#pragma omp parallel for num_threads(drawing->threads)
    for (int y = 0; y < picture->height; y++)
        for (size_t x = 0; x < (size_t)picture->width; x++)
            paint_block(drawing, side, x * drawing->step, (size_t)y * drawing->step,
                        (uint8_t *)imf_picture_row(picture, y) + 3 * x);
}
