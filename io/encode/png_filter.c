/* The filters keep to 8-bit arithmetic without branches, so that they are vectorised. */
#include "io/encode/png_filter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of the three neighbours, the nearest to left + up - corner. */
IMF_INLINE uint8_t paeth(uint8_t left, uint8_t up, uint8_t corner) {
    const uint8_t low = IMF_MIN(left, up), high = IMF_MAX(left, up);
    const uint8_t raised = IMF_MAX(corner, low), lowered = IMF_MIN(corner, high);
    const uint8_t over_low = raised - low, under_high = high - lowered;
    const uint8_t half_over = over_low >> 1, half_under = under_high >> 1;
    const uint8_t otherwise = under_high <= half_over ? low : corner;
    return over_low <= half_under ? high : otherwise;
}

IMF_INLINE uint8_t predict(imf_png_filter filter, uint8_t left, uint8_t up, uint8_t corner) {
    switch (filter) {
    case IMF_FILTER_SUB:
        return left;
    case IMF_FILTER_UP:
        return up;
    case IMF_FILTER_AVERAGE:
        return (uint8_t)((left + up) >> 1);
    default:
        return paeth(left, up, corner);
    }
}

IMF_INLINE void subtract(imf_png_filter filter, const imf_png_row *row, uint8_t *restrict target) {
    const uint8_t *restrict bytes = row->bytes, *restrict above = row->above;
    const size_t size = row->size, step = row->pixel_size;
    for (size_t i = 0; i < step; i++)
        target[i] = bytes[i] - predict(filter, 0, above[i], 0);
#pragma omp simd
    for (size_t i = step; i < size; i++)
        target[i] = bytes[i] - predict(filter, bytes[i - step], above[i], above[i - step]);
}

void imf_png_filter_row(imf_png_filter filter, const imf_png_row *row, uint8_t *target) {
    if (filter == IMF_FILTER_NONE)
        memcpy(target, row->bytes, row->size);
    else if (filter == IMF_FILTER_SUB)
        subtract(IMF_FILTER_SUB, row, target);
    else if (filter == IMF_FILTER_UP)
        subtract(IMF_FILTER_UP, row, target);
    else if (filter == IMF_FILTER_AVERAGE)
        subtract(IMF_FILTER_AVERAGE, row, target);
    else
        subtract(IMF_FILTER_PAETH, row, target);
}

/* The sum of the bytes' distances from zero, modulo 256. */
static double magnitude_of(const uint8_t *differences, size_t size) {
    uint32_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += (uint32_t)abs((uint8_t)(differences[i] ^ 128) - 128);
    return sum;
}

static double entropy_of(const uint8_t *differences, size_t size) {
    uint32_t counts[256] = {0};
    for (size_t i = 0; i < size; i++)
        counts[differences[i]]++;
    double bits = 0;
    for (int byte = 0; byte < 256; byte++)
        if (counts[byte] > 0)
            bits += counts[byte] * log2((double)size / counts[byte]);
    /* Of rows that are about as cheap, those near zero are most like the others in their block. */
    return bits + magnitude_of(differences, size) / 64;
}

imf_png_filter imf_png_choose_filter(const imf_png_row *row, bool thorough, uint8_t *scratch) {
    imf_png_filter best = IMF_FILTER_NONE;
    double least = INFINITY;
    for (imf_png_filter filter = IMF_FILTER_NONE; filter <= IMF_FILTER_PAETH; filter++) {
        imf_png_filter_row(filter, row, scratch);
        const double cost = (thorough ? entropy_of : magnitude_of)(scratch, row->size);
        if (cost < least) {
            least = cost;
            best = filter;
        }
    }
    return best;
}
