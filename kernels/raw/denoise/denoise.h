/* Denoising with edge-avoiding a-trous wavelets (Dammertz and others, 2010).
 *
 * Each level smooths the one before with a 3 x 3 filter whose taps lie twice as far apart, and
 * which leaves out neighbours that differ by more than noise would. What smoothing took away is
 * split into luma and chroma, and each is put back as far as it stands above the noise. */
#ifndef IMF_KERNELS_RAW_DENOISE_DENOISE_H
#define IMF_KERNELS_RAW_DENOISE_DENOISE_H

#include "kernels/raw/kernel.h"

enum { IMF_DENOISE_LEVELS = 4, IMF_DENOISE_HALO = (1 << IMF_DENOISE_LEVELS) - 1 };

/* Factors on squared differences, in units of the input's variance. */
typedef struct {
    float edge;         /* a neighbour is left out when this makes its distance 1 */
    float luma, chroma; /* half of a detail is kept when these make it 1 */
} imf_denoise_level;

typedef struct {
    float shot[4], read[4]; /* a plane's variance is shot * value + read; read is above 0 */
    imf_denoise_level levels[IMF_DENOISE_LEVELS];
} imf_denoise_constants;

/* Scratch holds two sets of planes, which the levels use in turn. Level -1 is the input. */
IMF_INLINE imf_planes imf_denoise_planes(const imf_raw_call *call, int level) {
    if (level < 0)
        return call->in;
    imf_planes planes = imf_planes_view(
        &call->scratch, imf_rect_grow(call->out.rect, IMF_DENOISE_HALO + 1 - (2 << level)));
    planes.data += level % 2 * call->in.count * planes.plane_stride;
    return planes;
}

IMF_BEGIN_C
IMF_SIMD_DECLARE(imf_raw_cpu_fn, imf_denoise);
IMF_RAW_GPU_KERNEL(imf_denoise_gpu);
IMF_END_C

#endif
