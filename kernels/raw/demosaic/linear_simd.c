#include "kernels/raw/demosaic/linear.h"
#include "kernels/raw/demosaic/linear_formula.h"

IMF_INLINE vfloat pair_at(const float *centre, ptrdiff_t distance) {
    return vf_load(centre - distance) + vf_load(centre + distance);
}

/* Takes the lanes of the given parity from `chosen`. */
IMF_INLINE vfloat interleave(int parity, vfloat chosen, vfloat rest) {
#if IMF_LANES == 8
    return parity ? _mm256_blend_ps(rest, chosen, 0xAA) : _mm256_blend_ps(rest, chosen, 0x55);
#else
    return vf_select((vi_lanes() & 1) == parity, chosen, rest);
#endif
}

/* `parity` is 0 in a row of red and green, and 1 in a row of green and blue. */
IMF_INLINE void demosaic_row(const imf_raw_call *call, int y, int parity, bool malvar) {
    const imf_rect rect = call->out.rect;
    const ptrdiff_t stride = call->in.stride;
    const float *in = imf_planes_at(&call->in, 0, rect.x, y);
    float *own = imf_planes_at(&call->out, 2 * parity, rect.x, y);
    float *green = imf_planes_at(&call->out, 1, rect.x, y);
    float *other = imf_planes_at(&call->out, 2 - 2 * parity, rect.x, y);
    for (int i = 0; i < rect.width; i += IMF_LANES) {
        const float *site = in + i;
        const imf_bayer_sums sums = {.centre = vf_load(site),
                                     .row1 = pair_at(site, 1),
                                     .row2 = pair_at(site, 2),
                                     .column1 = pair_at(site, stride),
                                     .column2 = pair_at(site, 2 * stride),
                                     .diagonal =
                                         pair_at(site - 1, stride) + pair_at(site + 1, stride)};
        const imf_bayer_pixel at_chroma = imf_linear_at_chroma(sums, malvar);
        const imf_bayer_pixel at_green = imf_linear_at_green(sums, malvar);
        vf_store(own + i, interleave(parity, at_chroma.own, at_green.own));
        vf_store(green + i, interleave(parity, at_chroma.green, at_green.green));
        vf_store(other + i, interleave(parity, at_chroma.other, at_green.other));
    }
}

IMF_INLINE void demosaic(const imf_raw_call *call, bool malvar) {
    const imf_rect rect = call->out.rect;
    for (int y = rect.y; y < rect.y + rect.height; y += 2) {
        demosaic_row(call, y, 0, malvar);
        demosaic_row(call, y + 1, 1, malvar);
    }
}

void IMF_SIMD(imf_demosaic_bilinear)(const imf_raw_call *call) {
    demosaic(call, false);
}

void IMF_SIMD(imf_demosaic_malvar)(const imf_raw_call *call) {
    demosaic(call, true);
}
