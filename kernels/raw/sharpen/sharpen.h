/* An unsharp mask on luma. All three colours move by the same amount, so edges get no fringes. */
#ifndef IMF_KERNELS_RAW_SHARPEN_SHARPEN_H
#define IMF_KERNELS_RAW_SHARPEN_SHARPEN_H

#include "kernels/raw/kernel.h"

enum { IMF_SHARPEN_MAX_REACH = 12, IMF_SHARPEN_CPU_SCRATCH_ROWS = 2 * IMF_SHARPEN_MAX_REACH + 2 };

typedef struct {
    float amount;
    float threshold; /* so much of any detail is left as it is */
    bool fixed; /* the CPU may use fixed.h: the reach is 1, the amount under 2 and the input in 0..1
                 */
    int reach;
    float taps[IMF_SHARPEN_MAX_REACH + 1]; /* of the blur along each axis, from the centre out */
} imf_sharpen_constants;

IMF_BEGIN_C
IMF_SIMD_DECLARE(imf_raw_cpu_fn, imf_sharpen);
/* Needs one plane of scratch. */
IMF_RAW_GPU_KERNEL(imf_sharpen_gpu);
IMF_END_C

#endif
