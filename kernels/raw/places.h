/* Places that differ from pixel to pixel, and reading at them, on either device. */
#ifndef IMF_KERNELS_RAW_PLACES_H
#define IMF_KERNELS_RAW_PLACES_H

#include "kernels/raw/lanes.h"

#ifdef __CUDACC__

/* The columns of the pixels in a vector that starts at column `x`. */
IMF_FORMULA float imf_columns_from(int x) {
    return (float)x;
}

IMF_FORMULA float imf_floor(float value) {
    return floorf(value);
}

/* data[row * stride + column], for whole numbers. */
IMF_FORMULA float imf_fetch(const float *data, int stride, float column, float row) {
    return data[(int)row * stride + (int)column];
}

#else

IMF_FORMULA vfloat imf_columns_from(int x) {
    return vf_from_int(vi_lanes() + x);
}

IMF_FORMULA vfloat imf_floor(vfloat value) {
    const vfloat cut = vf_from_int(vi_from_float(value));
    return cut + vf_from_int(cut > value);
}

/* A mild warp mostly reads neighbours, and a load costs far less than a gather. */
IMF_FORMULA vfloat imf_fetch(const float *data, int stride, vfloat column, vfloat row) {
    const vint index = vi_from_float(row) * stride + vi_from_float(column);
    if (vi_any(index != index[0] + vi_lanes()))
        return vf_gather(data, index);
    return vf_load(data + index[0]);
}

#endif

IMF_FORMULA vfloat imf_within(vfloat value, float low, float high) {
    return vf_min(vf_max(value, vf_splat(low)), vf_splat(high));
}

#endif
