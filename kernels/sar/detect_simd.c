#include <math.h>

#include "kernels/sar/detect.h"

enum { STRETCH = 512 };

void IMF_SIMD(imf_detect_row)(const imf_detection *d, size_t row) {
    for (size_t first = 0; first < d->width; first += STRETCH) {
        const size_t count = IMF_MIN(d->width - first, STRETCH), place = row * d->width + first;
        const imf_complex *source = imf_detect_source(d, row) + first * d->looks_x;
        float powers[STRETCH];
        if (d->looks_x * d->looks_y == 1)
            for (size_t x = 0; x < count; x++)
                powers[x] = imf_power_of(source[x]);
        else
            for (size_t x = 0; x < count; x++)
                powers[x] = imf_mean_power(d, source + x * d->looks_x);
        for (size_t x = 0; d->levels && x < count; x++)
            d->levels[place + x] = imf_level_of(powers[x]);
        for (size_t x = 0; d->magnitudes && x < count; x++)
            d->magnitudes[place + x] = sqrtf(powers[x]);
    }
}
