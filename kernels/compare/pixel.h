/* The basic measures of one pixel, in float64: the GPU's way, and the CPU's for values that floats
 * cannot square. */
#ifndef IMF_KERNELS_COMPARE_PIXEL_H
#define IMF_KERNELS_COMPARE_PIXEL_H

#include <float.h>
#include <math.h>

#include "kernels/compare/measure.h"

IMF_INLINE double imf_side_value(const imf_side *side, size_t x, size_t y, int channel) {
    const size_t at = y * side->row_step + x * side->pixel_step + (size_t)channel;
    switch (side->type) {
    case IMF_VALUE_U8:
        return side->scale * ((const uint8_t *)side->data)[at];
    case IMF_VALUE_U16:
        return side->scale * ((const uint16_t *)side->data)[at];
    case IMF_VALUE_F32:
        return side->scale * ((const float *)side->data)[at];
    default:
        return side->scale * ((const double *)side->data)[at];
    }
}

IMF_INLINE void imf_measures_add(imf_measures *sum, const imf_measures *part) {
    if (part->max_abs > sum->max_abs ||
        (part->max_abs == sum->max_abs && part->worst < sum->worst)) {
        sum->max_abs = part->max_abs;
        sum->worst = part->worst;
    }
    if (part->invalid && (!sum->invalid || part->first_invalid < sum->first_invalid))
        sum->first_invalid = part->first_invalid;
    sum->b_peak = IMF_MAX(sum->b_peak, part->b_peak);
    sum->delta_e_max = IMF_MAX(sum->delta_e_max, part->delta_e_max);
    sum->sum_abs += part->sum_abs;
    sum->error_energy += part->error_energy;
    sum->b_energy += part->b_energy;
    sum->differing += part->differing;
    sum->invalid += part->invalid;
    sum->ssim_loss += part->ssim_loss;
    sum->delta_e_sum += part->delta_e_sum;
    sum->a_energy += part->a_energy;
    sum->cross_re += part->cross_re;
    sum->cross_im += part->cross_im;
    sum->phase_energy += part->phase_energy;
    sum->phase_weight += part->phase_weight;
}

/* The largest difference over a pixel's channels, or the size of a complex one. It is infinite for
 * an invalid pixel. */
IMF_INLINE double imf_pixel_difference(const imf_pair *pair, size_t x, size_t y) {
    double largest = 0;
    for (int c = 0; c < pair->channels; c++) {
        const double a = imf_side_value(&pair->a, x, y, c), b = imf_side_value(&pair->b, x, y, c);
        const double size = a == b ? 0 : fabs(a - b);
        if (!(size <= DBL_MAX))
            return INFINITY;
        largest = pair->is_complex ? hypot(largest, size) : IMF_MAX(largest, size);
    }
    return largest;
}

IMF_INLINE void imf_measure_real(const imf_pair *pair, size_t x, size_t y, imf_measures *pixel) {
    for (int c = 0; c < pair->channels; c++) {
        const double a = imf_side_value(&pair->a, x, y, c), b = imf_side_value(&pair->b, x, y, c);
        if (fabs(b) > DBL_MAX)
            continue; /* the same infinity on both sides */
        const double size = a == b ? 0 : fabs(a - b);
        pixel->sum_abs += size;
        pixel->error_energy += size * size;
        pixel->b_energy += b * b;
        pixel->b_peak = IMF_MAX(pixel->b_peak, fabs(b));
    }
}

IMF_INLINE void imf_measure_complex(const imf_pair *pair, size_t x, size_t y, imf_measures *pixel) {
    const double ar = imf_side_value(&pair->a, x, y, 0), ai = imf_side_value(&pair->a, x, y, 1);
    const double br = imf_side_value(&pair->b, x, y, 0), bi = imf_side_value(&pair->b, x, y, 1);
    pixel->sum_abs = pixel->max_abs;
    pixel->error_energy = pixel->max_abs * pixel->max_abs;
    if (fabs(br) > DBL_MAX || fabs(bi) > DBL_MAX)
        return;
    pixel->a_energy = ar * ar + ai * ai;
    pixel->b_energy = br * br + bi * bi;
    pixel->b_peak = hypot(br, bi);
    pixel->cross_re = ar * br + ai * bi;
    pixel->cross_im = pixel->max_abs > 0 ? ai * br - ar * bi : 0;
    const double phase = atan2(pixel->cross_im, pixel->cross_re);
    pixel->phase_weight = hypot(pixel->cross_re, pixel->cross_im);
    pixel->phase_energy = pixel->phase_weight * phase * phase;
}

IMF_INLINE imf_measures imf_no_measures(void) {
#ifdef __cplusplus
    return imf_measures{};
#else
    return (imf_measures){0};
#endif
}

IMF_INLINE void imf_measure_pixel(const imf_pair *pair, size_t x, size_t y, imf_measures *sum) {
    imf_measures pixel = imf_no_measures();
    const double difference = imf_pixel_difference(pair, x, y);
    pixel.differing = difference > pair->threshold;
    if (difference > DBL_MAX) {
        pixel.invalid = 1;
        pixel.first_invalid = y * pair->width + x;
    } else {
        pixel.max_abs = difference;
        pixel.worst = y * pair->width + x;
        if (pair->is_complex)
            imf_measure_complex(pair, x, y, &pixel);
        else
            imf_measure_real(pair, x, y, &pixel);
    }
    imf_measures_add(sum, &pixel);
}

#endif
