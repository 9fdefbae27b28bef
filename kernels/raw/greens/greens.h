/* Evens out the two greens of a Bayer sensor. Where those in red rows and those in blue rows
 * differ, demosaicing draws a grid or a maze.
 *
 * Each kind is averaged over 9 x 9 sites, and a green moves by half of their difference. The filter
 * is 1 4 8 12 14 12 8 4 1 along each axis, whose even and odd taps agree on any smooth picture and
 * on detail four sites long. Only lines one site wide look like a split, so the move is limited. */
#ifndef IMF_KERNELS_RAW_GREENS_GREENS_H
#define IMF_KERNELS_RAW_GREENS_GREENS_H

#include "kernels/raw/kernel.h"

enum { IMF_GREENS_HALO = 4 };

typedef struct {
    int parity;  /* of x + y at a green site */
    float limit; /* the largest move, as a share of the level. It fades out by three times that. */
} imf_greens_constants;

IMF_BEGIN_C
/* Both need one plane of scratch. */
IMF_SIMD_DECLARE(imf_raw_cpu_fn, imf_greens);
IMF_RAW_GPU_KERNEL(imf_greens_gpu);
IMF_END_C

#endif
