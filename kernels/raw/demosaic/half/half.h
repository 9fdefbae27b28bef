/* A Bayer mosaic at half size: each 2 x 2 sites become one pixel, and nothing is interpolated.
 * The input window has twice the sides of the output's. */
#ifndef IMF_KERNELS_RAW_DEMOSAIC_HALF_HALF_H
#define IMF_KERNELS_RAW_DEMOSAIC_HALF_HALF_H

#include "kernels/raw/kernel.h"

typedef struct {
    int red_x, red_y; /* among a pixel's four sites */
} imf_half_constants;

IMF_BEGIN_C
IMF_SIMD_DECLARE(imf_raw_cpu_fn, imf_demosaic_half);
IMF_RAW_GPU_KERNEL(imf_demosaic_half_gpu);
IMF_END_C

#endif
