/* From balanced camera colours to the linear RGB of the output's space. */
#ifndef IMF_KERNELS_RAW_COLOR_COLOR_H
#define IMF_KERNELS_RAW_COLOR_COLOR_H

#include "kernels/raw/kernel.h"

/* Where each camera colour clips; see highlights.h. */
typedef struct {
    bool pending; /* they clip at different levels, and no stage has yet rebuilt them */
    float levels[4], reciprocals[4];
} imf_highlights;

typedef struct {
    imf_highlights highlights;
    float matrix[3][4]; /* exposure included; a column for each of the 1, 3 or 4 input planes */
} imf_color_constants;

IMF_BEGIN_C
IMF_SIMD_DECLARE(imf_raw_cpu_fn, imf_color);
IMF_RAW_GPU_KERNEL(imf_color_gpu);
IMF_END_C

#endif
