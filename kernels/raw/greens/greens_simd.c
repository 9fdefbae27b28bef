#include "kernels/raw/greens/formula.h"

void IMF_SIMD(imf_greens)(const imf_raw_call *call) {
    const imf_greens_constants k = *(const imf_greens_constants *)call->constants;
    const imf_rect rect = call->out.rect;
    const ptrdiff_t stride = call->scratch.stride;
    for (int y = rect.y - IMF_GREENS_HALO; y < rect.y + rect.height + IMF_GREENS_HALO; y++) {
        const vint green = ((vi_lanes() + rect.x + y) & 1) == k.parity;
        const float *sites = imf_planes_at(&call->in, 0, rect.x, y);
        float *along = imf_planes_at(&call->scratch, 0, rect.x, y);
        for (int i = 0; i < rect.width; i += IMF_LANES)
            vf_store(along + i, imf_green_along_row(sites + i, green));
    }
    for (int y = rect.y; y < rect.y + rect.height; y++) {
        const vint green = ((vi_lanes() + rect.x + y) & 1) == k.parity;
        const float *sites = imf_planes_at(&call->in, 0, rect.x, y);
        const float *along = imf_planes_at(&call->scratch, 0, rect.x, y);
        float *out = imf_planes_at(&call->out, 0, rect.x, y);
        for (int i = 0; i < rect.width; i += IMF_LANES) {
            const vfloat value = vf_load(sites + i);
            vf_store(out + i,
                     vf_select(green, imf_even_green(value, along + i, stride, k.limit), value));
        }
    }
}
