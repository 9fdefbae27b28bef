/* Detection: complex pixels become magnitudes, and levels on a fixed decibel scale. */
#ifndef IMF_KERNELS_SAR_DETECT_H
#define IMF_KERNELS_SAR_DETECT_H

#include <string.h>

#include "kernels/cpu/isa.h"
#include "kernels/cuda/gpu.h"

/* A level is IMF_LEVEL_OF_ONE + IMF_LEVELS_PER_DB * dB. Level 0 stands for zero and for NaN. */
enum { IMF_LEVELS_PER_DB = 64, IMF_LEVEL_OF_ONE = 32768, IMF_LEVEL_COUNT = 65536 };

/* Each result is the mean power of looks_x by looks_y pixels. Left-over pixels are dropped. */
typedef struct {
    const imf_complex *image; /* [layer][image_height][image_width] */
    size_t image_width, image_height;
    int looks_x, looks_y;
    size_t width, height, layers; /* of the results */
    uint16_t *levels;             /* Either may be NULL. */
    float *magnitudes;
} imf_detection;

/* The first pixel that adds to a row of the results. Rows are counted through all layers. */
IMF_INLINE const imf_complex *imf_detect_source(const imf_detection *d, size_t row) {
    return d->image +
           (row / d->height * d->image_height + row % d->height * d->looks_y) * d->image_width;
}

IMF_INLINE float imf_power_of(imf_complex pixel) {
    return pixel.re * pixel.re + pixel.im * pixel.im;
}

IMF_INLINE float imf_mean_power(const imf_detection *d, const imf_complex *corner) {
    float sum = 0;
    for (int y = 0; y < d->looks_y; y++)
        for (int x = 0; x < d->looks_x; x++)
            sum += imf_power_of(corner[y * d->image_width + x]);
    return sum / (float)(d->looks_x * d->looks_y);
}

/* The logarithm is the exponent plus two terms of the series of atanh, good to 0.0004 dB. */
IMF_INLINE float imf_decibels_of(float power) {
    const int32_t root_half = 0x3F3504F3;
    int32_t bits;
    memcpy(&bits, &power, sizeof bits);
    bits &= INT32_MAX;
    const int32_t exponent = (bits - root_half) >> 23;
    const int32_t rest = bits - exponent * (1 << 23);
    float mantissa; /* from the root of a half to the root of two */
    memcpy(&mantissa, &rest, sizeof mantissa);
    const float t = (mantissa - 1) / (mantissa + 1);
    return 3.01029996f * (float)exponent + 8.68588964f * t * (1 + t * t * (1.0f / 3));
}

IMF_INLINE uint16_t imf_level_of(float power) {
    const float db = imf_decibels_of(power);
    const int32_t level = (int32_t)(db * IMF_LEVELS_PER_DB + (IMF_LEVEL_OF_ONE + 0.5f));
    return (uint16_t)(power > 0 ? level : 0);
}

typedef void imf_detect_row_fn(const imf_detection *detection, size_t row);

IMF_BEGIN_C
IMF_SIMD_DECLARE(imf_detect_row_fn, imf_detect_row);
IMF_CUDA_FUNCTION(imf_status imf_detect_gpu(const imf_gpu_stream *stream,
                                            const imf_detection *detection, imf_error *error));
IMF_END_C

#endif
