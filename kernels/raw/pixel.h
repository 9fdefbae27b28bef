/* Loading and storing all the planes of a vector of pixels, on either device. */
#ifndef IMF_KERNELS_RAW_PIXEL_H
#define IMF_KERNELS_RAW_PIXEL_H

#include "kernels/raw/kernel.h"
#include "kernels/raw/lanes.h"

IMF_FORMULA void imf_load_pixel(const imf_planes *planes, int x, int y, vfloat *pixel, int count) {
    IMF_UNROLL
    for (int plane = 0; plane < count; plane++)
        pixel[plane] = vf_load(imf_planes_at(planes, plane, x, y));
}

IMF_FORMULA void imf_store_pixel(const imf_planes *planes, int x, int y, const vfloat *pixel,
                                 int count) {
    IMF_UNROLL
    for (int plane = 0; plane < count; plane++)
        vf_store(imf_planes_at(planes, plane, x, y), pixel[plane]);
}

#endif
