#ifndef IMF_KERNELS_RAW_COLOR_FORMULA_H
#define IMF_KERNELS_RAW_COLOR_FORMULA_H

#include "kernels/raw/color/highlights.h"

IMF_FORMULA void imf_color_mix(const imf_color_constants *k, vfloat *pixel, int count) {
    vfloat rgb[3];
    IMF_UNROLL
    for (int out = 0; out < 3; out++) {
        rgb[out] = k->matrix[out][0] * pixel[0];
        IMF_UNROLL
        for (int in = 1; in < count; in++)
            rgb[out] = vf_fma(k->matrix[out][in], pixel[in], rgb[out]);
    }
    IMF_UNROLL
    for (int out = 0; out < 3; out++)
        pixel[out] = rgb[out];
}

/* Replaces a pixel's `count` camera colours by red, green and blue. */
IMF_FORMULA void imf_color_pixel(const imf_color_constants *k, vfloat *pixel, int count) {
    imf_highlight_pixel(&k->highlights, pixel, count);
    imf_color_mix(k, pixel, count);
}

#endif
