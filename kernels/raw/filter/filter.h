/* The user's own filter: the same table of taps on each plane. */
#ifndef IMF_KERNELS_RAW_FILTER_FILTER_H
#define IMF_KERNELS_RAW_FILTER_FILTER_H

#include "kernels/raw/kernel.h"

enum { IMF_FILTER_MAX_REACH = 7, IMF_FILTER_MAX_SIDE = 2 * IMF_FILTER_MAX_REACH + 1 };

typedef struct {
    /* taps[j][i] weighs the pixel at (x + i - reach_x, y + j - reach_y). The last column is unused,
     * and aligns the rows. */
    float taps[IMF_FILTER_MAX_SIDE][IMF_FILTER_MAX_SIDE + 1];
    int reach_x, reach_y;
} imf_filter_constants;

IMF_BEGIN_C
IMF_SIMD_DECLARE(imf_raw_cpu_fn, imf_filter);
IMF_RAW_GPU_KERNEL(imf_filter_gpu);
IMF_END_C

#endif
