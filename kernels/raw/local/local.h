/* Local tone: each pixel's colours are multiplied by a gain that depends on its place and on its
 * own brightness. The gains lie in a coarse grid over the whole frame (a bilateral grid, after
 * Chen, Paris and Durand, 2007), so the two sides of an edge get different gains with no halo. */
#ifndef IMF_KERNELS_RAW_LOCAL_LOCAL_H
#define IMF_KERNELS_RAW_LOCAL_LOCAL_H

#include "kernels/raw/gain/gain.h"

/* A node has a gain for each of so many levels of brightness. They divide each stop evenly, as a
 * float's first two bits of mantissa do: 1, 1.25, 1.5, 1.75, 2, 2.5 and so on. */
enum { IMF_LOCAL_LEVELS_A_STOP = 4, IMF_LOCAL_DARKEST_STOP = -13, IMF_LOCAL_LEVELS = 81 };

/* The only table holds the gains, as [row][column][level]. */
typedef struct {
    imf_node_grid grid;
} imf_local_constants;

/* What a pixel's brightness is made of. */
#define IMF_LOCAL_WEIGHTS {0.25F, 0.5F, 0.25F}

IMF_BEGIN_C
IMF_SIMD_DECLARE(imf_raw_cpu_fn, imf_local);
IMF_RAW_GPU_KERNEL(imf_local_gpu);
IMF_END_C

#endif
