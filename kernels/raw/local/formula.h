#ifndef IMF_KERNELS_RAW_LOCAL_FORMULA_H
#define IMF_KERNELS_RAW_LOCAL_FORMULA_H

#include "kernels/raw/gain/formula.h"
#include "kernels/raw/local/local.h"

/* Where a brightness lies among the levels. A float's bits count them as they are. */
IMF_FORMULA vfloat imf_local_level(vfloat brightness) {
    const int darkest = (127 + IMF_LOCAL_DARKEST_STOP) << 23;
    const vfloat positive = vf_max(brightness, vf_splat(0));
#ifdef __CUDACC__
    const vfloat bits = (float)(__float_as_int(positive) - darkest);
#else
    const vfloat bits = vf_from_int((vint)positive - darkest);
#endif
    return bits * (IMF_LOCAL_LEVELS_A_STOP * 0x1p-23F);
}

/* The whole stage, for the pixels from (x, y) on. */
IMF_FORMULA void imf_local_pixel(const imf_local_constants *k, const imf_raw_call *call, int x,
                                 int y) {
    const float weights[3] = IMF_LOCAL_WEIGHTS, *gains = (const float *)call->tables[0];
    vfloat rgb[3];
    imf_load_pixel(&call->in, x, y, rgb, 3);
    const vfloat brightness = weights[0] * rgb[0] + weights[1] * rgb[1] + weights[2] * rgb[2];
    const imf_interval level = imf_interval_at(imf_local_level(brightness), IMF_LOCAL_LEVELS - 1);
    const imf_grid_cell cell = imf_grid_cell_at(&k->grid, x, y);
    const vfloat gain = imf_between(level, imf_grid_value(&k->grid, gains, &cell, level.low),
                                    imf_grid_value(&k->grid, gains, &cell, level.high));
    IMF_UNROLL
    for (int c = 0; c < 3; c++)
        rgb[c] *= gain;
    imf_store_pixel(&call->out, x, y, rgb, 3);
}

#endif
