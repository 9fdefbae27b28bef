/* Scratch row 0 holds luma blurred down the columns, and the rest are a ring of rows of luma. A row
 * is changed only after its luma is taken, so the output may lie over the input. */
#include "kernels/raw/sharpen/fixed.h"

/* `luma` points to the middle of 2 * reach + 1 rows, and the last of them is filled in here. */
IMF_INLINE void take_row(const imf_planes *in, int y, const imf_sharpen_constants *k, int reach,
                         float *const *luma, float *blurred) {
    const float *red = imf_planes_at(in, 0, in->rect.x, y);
    const float *green = red + in->plane_stride, *blue = green + in->plane_stride;
    for (int i = 0, width = in->rect.width; i < width; i += IMF_LANES) {
        vf_store(luma[reach] + i,
                 imf_luma(vf_load(red + i), vf_load(green + i), vf_load(blue + i)));
        if (!blurred)
            continue;
        vfloat sum = k->taps[0] * vf_load(luma[0] + i);
        for (int d = 1; d <= reach; d++)
            sum = vf_fma(k->taps[d], vf_load(luma[-d] + i) + vf_load(luma[d] + i), sum);
        vf_store(blurred + i, sum);
    }
}

IMF_INLINE void sharpen_row(const imf_planes *in, const imf_planes *out, int y,
                            const imf_sharpen_constants *k, int reach, const float *luma,
                            const float *blurred) {
    const float *source = imf_planes_at(in, 0, out->rect.x, y);
    float *target = imf_planes_at(out, 0, out->rect.x, y);
    for (int i = 0; i < out->rect.width; i += IMF_LANES) {
        vfloat sum = k->taps[0] * vf_load(blurred + i);
        for (int d = 1; d <= reach; d++)
            sum = vf_fma(k->taps[d], vf_load(blurred + i - d) + vf_load(blurred + i + d), sum);
        const vfloat detail = imf_sharpen_detail(k, vf_load(luma + i), sum);
        IMF_UNROLL
        for (int plane = 0; plane < 3; plane++)
            vf_store(target + plane * out->plane_stride + i,
                     vf_fma(k->amount, detail, vf_load(source + plane * in->plane_stride + i)));
    }
}

IMF_INLINE void sharpen(const imf_raw_call *call, int reach) {
    const imf_sharpen_constants k = *(const imf_sharpen_constants *)call->constants;
    const imf_planes in = call->in, out = call->out;
    const int length = 2 * reach + 1;
    float *blurred = call->scratch.data, *ring[2 * IMF_SHARPEN_MAX_REACH + 1];
    for (int row = 0; row < in.rect.height; row++) {
        for (int i = 0; i < length; i++)
            ring[i] = blurred + (1 + (row + i) % length) * call->scratch.stride;
        const int y = in.rect.y + row;
        if (row < 2 * reach) {
            take_row(&in, y, &k, reach, ring + reach, NULL);
            continue;
        }
        take_row(&in, y, &k, reach, ring + reach, blurred);
        sharpen_row(&in, &out, y - reach, &k, reach, ring[reach] + reach, blurred + reach);
    }
}

#ifdef IMF_HAS_FIXED
static void sharpen_fixed(const imf_raw_call *call) {
    const imf_planes in = call->in, out = call->out;
    vfixed rgb[3];
    for (int row = 0; row < in.rect.height; row++) {
        const imf_fixed_rows rows = imf_fixed_rows_at(call->constants, &call->scratch, row);
        const int y = in.rect.y + row;
        for (int i = 0; i < in.rect.width; i += IMF_FIXED_LANES) {
            for (int plane = 0; plane < 3; plane++)
                rgb[plane] = vx_load_floats(imf_planes_at(&in, plane, in.rect.x + i, y));
            imf_fixed_take(&rows, i, rgb);
        }
        for (int i = 0; i < out.rect.width && row >= 2; i += IMF_FIXED_LANES) {
            imf_fixed_sharpened(&rows, i, rgb);
            for (int plane = 0; plane < 3; plane++)
                vx_store_floats(imf_planes_at(&out, plane, out.rect.x + i, y - 1), rgb[plane]);
        }
    }
}
#endif

void IMF_SIMD(imf_sharpen)(const imf_raw_call *call) {
#ifdef IMF_HAS_FIXED
    if (((const imf_sharpen_constants *)call->constants)->fixed) {
        sharpen_fixed(call);
        return;
    }
#endif
    const int reach = ((const imf_sharpen_constants *)call->constants)->reach;
    if (reach == 1)
        sharpen(call, 1);
    else if (reach > 1)
        sharpen(call, reach);
}
