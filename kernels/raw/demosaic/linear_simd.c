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
IMF_INLINE void store_row(float *red, ptrdiff_t plane, imf_bayer_sums sums, int parity,
                          bool malvar) {
    const imf_bayer_pixel at_chroma = imf_linear_at_chroma(sums, malvar);
    const imf_bayer_pixel at_green = imf_linear_at_green(sums, malvar);
    vf_store(red + 2 * parity * plane, interleave(parity, at_chroma.own, at_green.own));
    vf_store(red + plane, interleave(parity, at_chroma.green, at_green.green));
    vf_store(red + 2 * !parity * plane, interleave(parity, at_chroma.other, at_green.other));
}

/* Two rows at a time, since they share most of their loads. */
IMF_INLINE void demosaic(const imf_raw_call *call, bool malvar) {
    const imf_planes in = call->in, out = call->out;
    for (int y = out.rect.y; y < out.rect.y + out.rect.height; y += 2) {
        const float *source = imf_planes_at(&in, 0, out.rect.x, y);
        float *target = imf_planes_at(&out, 0, out.rect.x, y);
        for (int i = 0; i < out.rect.width; i += IMF_LANES) {
            vfloat centres[6], beside[4];
            IMF_UNROLL
            for (int row = 0; row < 6; row++)
                centres[row] = vf_load(source + (row - 2) * in.stride + i);
            IMF_UNROLL
            for (int row = 0; row < 4; row++)
                beside[row] = pair_at(source + (row - 1) * in.stride + i, 1);
            IMF_UNROLL
            for (int row = 0; row < 2; row++) {
                const imf_bayer_sums sums = {.centre = centres[row + 2],
                                             .row1 = beside[row + 1],
                                             .row2 = pair_at(source + row * in.stride + i, 2),
                                             .column1 = centres[row + 1] + centres[row + 3],
                                             .column2 = centres[row] + centres[row + 4],
                                             .diagonal = beside[row] + beside[row + 2]};
                store_row(target + row * out.stride + i, out.plane_stride, sums, row, malvar);
            }
        }
    }
}

void IMF_SIMD(imf_demosaic_bilinear)(const imf_raw_call *call) {
    demosaic(call, false);
}

void IMF_SIMD(imf_demosaic_malvar)(const imf_raw_call *call) {
    demosaic(call, true);
}
