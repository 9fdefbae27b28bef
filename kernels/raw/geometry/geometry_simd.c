#include "kernels/raw/geometry/formula.h"

IMF_INLINE void rebuild(const imf_raw_call *call, int count) {
    const imf_geometry_constants k = *(const imf_geometry_constants *)call->constants;
    const imf_raw_call held = *call;
    const imf_rect rect = held.in.rect;
    for (int y = rect.y; y < rect.y + rect.height; y++)
        for (int x = rect.x; x < rect.x + rect.width; x += IMF_LANES)
            imf_rebuild_at(&k, &held, x, y, count);
}

/* Lanes past the window's end repeat its last column, and so read nothing outside the input. */
IMF_INLINE vfloat columns_from(int x, imf_rect rect) {
    return vf_min(imf_columns_from(x), vf_splat((float)(rect.x + rect.width - 1)));
}

IMF_INLINE void resample_row(const imf_geometry_constants *k, const imf_planes *in,
                             const imf_planes *out, int plane, int y, bool least) {
    const imf_rect rect = out->rect;
    float *target = imf_planes_at(out, plane, rect.x, y);
    for (int i = 0; i < rect.width; i += IMF_LANES)
        vf_store(target + i, imf_resample(k, in, plane, columns_from(rect.x + i, rect),
                                          vf_splat((float)y), least));
}

/* Filters down the columns, into a row as wide as the input. */
static void shrink_columns(const imf_geometry_constants *k, const imf_planes *in, int plane, int y,
                           float *row) {
    const vfloat place = imf_axis_place(&k->y, vf_splat((float)y));
    const int width = in->rect.width;
    float total = 0;
    for (int i = 0; i < k->y.taps; i++)
        total += imf_tap_of(k, &k->y, place, i, 0).weight[0];
    memset(row, 0, IMF_ROUND_UP(width, IMF_LANES) * sizeof *row);
    for (int i = 0; i < k->y.taps; i++) {
        const imf_tap tap = imf_tap_of(k, &k->y, place, i, 0);
        const float *source = imf_planes_at(in, plane, in->rect.x, (int)tap.index[0]);
        const float weight = tap.weight[0] / total;
        for (int x = 0; x < width; x += IMF_LANES)
            vf_store(row + x, vf_fma(weight, vf_load(source + x), vf_load(row + x)));
    }
}

static void shrink_row(const imf_geometry_constants *k, const imf_planes *in, const imf_planes *out,
                       int plane, int y, float *row) {
    const imf_rect rect = out->rect;
    float *target = imf_planes_at(out, plane, rect.x, y);
    shrink_columns(k, in, plane, y, row);
    for (int i = 0; i < rect.width; i += IMF_LANES)
        vf_store(target + i,
                 imf_resample_line(k, &k->x, row, 1, in->rect.x, columns_from(rect.x + i, rect)));
}

void IMF_SIMD(imf_geometry)(const imf_raw_call *call) {
    const imf_geometry_constants k = *(const imf_geometry_constants *)call->constants;
    const imf_planes in = k.highlights.pending ? call->scratch : call->in, out = call->out;
    if (k.highlights.pending && out.count == 3)
        rebuild(call, 3);
    else if (k.highlights.pending)
        rebuild(call, 4);
    for (int plane = 0; plane < out.count; plane++) {
        for (int y = out.rect.y; y < out.rect.y + out.rect.height; y++) {
            if (k.separable)
                shrink_row(&k, &in, &out, plane, y,
                           call->scratch.data +
                               (call->scratch.count - 1) * call->scratch.plane_stride);
            else if (k.x.taps == 4 && k.y.taps == 4)
                resample_row(&k, &in, &out, plane, y, true);
            else
                resample_row(&k, &in, &out, plane, y, false);
        }
    }
}
