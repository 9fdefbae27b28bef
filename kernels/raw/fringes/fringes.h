/* Moves a Bayer mosaic's reds and blues back onto its greens, against lateral chromatic aberration.
 *
 * Red and blue have too few sites to be resampled alone. Their differences from green are smooth,
 * so those are resampled, and green gives back the fine detail. There are three passes: green at
 * every site, then each red or blue less the green of the same thing, then the result. */
#ifndef IMF_KERNELS_RAW_FRINGES_FRINGES_H
#define IMF_KERNELS_RAW_FRINGES_FRINGES_H

#include "kernels/raw/kernel.h"

enum { IMF_FRINGES_MAX_SHIFT = 10, IMF_FRINGES_GREEN_HALO = 3 };

/* What green shows at an offset p from the centre, red shows at p (1 + scale[0][0] + scale[0][1]
 * |p|^2) + offset[0], and blue likewise with index 1. Output windows start at a red site. */
typedef struct {
    float centre_x, centre_y;
    float scale[2][2], offset[2][2];
    int shift;   /* no sample moves farther along an axis */
    float white; /* the highest value of a sample */
} imf_fringes_constants;

/* How far each of the last two passes reads around a site. It is even. */
IMF_INLINE int imf_fringes_reach(const imf_fringes_constants *k) {
    return IMF_ROUND_UP(k->shift + 2, 2);
}

IMF_BEGIN_C
/* Both need two planes of scratch. */
IMF_SIMD_DECLARE(imf_raw_cpu_fn, imf_fringes);
IMF_RAW_GPU_KERNEL(imf_fringes_gpu);
IMF_END_C

#endif
