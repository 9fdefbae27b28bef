/* Several rows are made at once, so that each load serves several taps. */
#include "kernels/raw/filter/filter.h"
#include "kernels/raw/lanes.h"

enum { ROWS = 4, VECTORS = 2 };

/* The taps, with rows of zeros above and below. */
typedef float padded_taps[IMF_FILTER_MAX_SIDE + 2 * (ROWS - 1)][IMF_FILTER_MAX_SIDE + 1];

/* `source` is the first pixel under the first tap. Makes `rows` rows, ROWS at most. */
IMF_INLINE void filter_block(const imf_filter_constants *k, padded_taps taps, const float *source,
                             ptrdiff_t source_stride, float *target, ptrdiff_t target_stride,
                             int rows) {
    vfloat sums[ROWS][VECTORS] = {{{0}}};
    for (int y = 0; y < rows + 2 * k->reach_y; y++, source += source_stride) {
        for (int x = 0; x <= 2 * k->reach_x; x++) {
            IMF_UNROLL
            for (int i = 0; i < ROWS * VECTORS; i++) {
                const int row = i / VECTORS, part = i % VECTORS;
                sums[row][part] = vf_fma(taps[y - row + ROWS - 1][x],
                                         vf_load(source + x + part * IMF_LANES), sums[row][part]);
            }
        }
    }
    IMF_UNROLL
    for (int i = 0; i < ROWS * VECTORS; i++)
        if (i / VECTORS < rows)
            vf_store(target + i / VECTORS * target_stride + i % VECTORS * IMF_LANES,
                     sums[i / VECTORS][i % VECTORS]);
}

void IMF_SIMD(imf_filter)(const imf_raw_call *call) {
    const imf_filter_constants *k = call->constants;
    const imf_planes in = call->in, out = call->out;
    const int right = out.rect.x + out.rect.width, bottom = out.rect.y + out.rect.height;
    padded_taps taps = {{0}};
    memcpy(taps + ROWS - 1, k->taps, sizeof k->taps);
    for (int plane = 0; plane < out.count; plane++)
        for (int y = out.rect.y; y < bottom; y += ROWS)
            for (int x = out.rect.x; x < right; x += VECTORS * IMF_LANES)
                filter_block(k, taps, imf_planes_at(&in, plane, x - k->reach_x, y - k->reach_y),
                             in.stride, imf_planes_at(&out, plane, x, y), out.stride,
                             IMF_MIN(ROWS, bottom - y));
}
