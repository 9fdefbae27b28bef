#ifndef IMF_KERNELS_RAW_DENOISE_FORMULA_H
#define IMF_KERNELS_RAW_DENOISE_FORMULA_H

#include "kernels/raw/denoise/denoise.h"
#include "kernels/raw/pixel.h"

typedef struct {
    imf_planes fine, coarse, out;
    int level;
} imf_denoise_pass;

IMF_FORMULA vfloat imf_variance(const imf_denoise_constants *k, int plane, vfloat value) {
    return vf_fma(k->shot[plane], vf_max(value, vf_splat(0)), vf_splat(k->read[plane]));
}

/* Fills in the coarse planes at (x, y). */
IMF_FORMULA void imf_denoise_smooth(const imf_denoise_constants *k, const imf_denoise_pass *pass,
                                    int x, int y, int count) {
    const int step = 1 << pass->level;
    vfloat centre[4], scale[4], sum[4], weights = vf_splat(1);
    imf_load_pixel(&pass->fine, x, y, centre, count);
    vfloat left[4], right[4], up[4], down[4];
    imf_load_pixel(&pass->fine, x - step, y, left, count);
    imf_load_pixel(&pass->fine, x + step, y, right, count);
    imf_load_pixel(&pass->fine, x, y - step, up, count);
    imf_load_pixel(&pass->fine, x, y + step, down, count);
    IMF_UNROLL
    for (int c = 0; c < count; c++) {
        /* By its own value alone, a pixel that noise has darkened would pass for a clean speck. */
        const vfloat light = vf_max(centre[c], 0.25F * ((left[c] + right[c]) + (up[c] + down[c])));
        scale[c] = vf_divide(vf_splat(k->levels[pass->level].edge), imf_variance(k, c, light));
        sum[c] = vf_splat(0);
    }
    IMF_UNROLL
    for (int i = 0; i < 9; i++) {
        if (i == 4)
            continue;
        vfloat difference[4], likeness = vf_splat(1);
        imf_load_pixel(&pass->fine, x + (i % 3 - 1) * step, y + (i / 3 - 1) * step, difference,
                       count);
        IMF_UNROLL
        for (int c = 0; c < count; c++) {
            difference[c] -= centre[c];
            likeness -= difference[c] * difference[c] * scale[c];
        }
        likeness = vf_max(likeness, vf_splat(0));
        const vfloat weight = (i % 2 ? 0.5F : 0.25F) * likeness * likeness;
        weights += weight;
        IMF_UNROLL
        for (int c = 0; c < count; c++)
            sum[c] += weight * difference[c];
    }
    const vfloat share = vf_divide(vf_splat(1), weights);
    IMF_UNROLL
    for (int c = 0; c < count; c++)
        centre[c] += share * sum[c];
    imf_store_pixel(&pass->coarse, x, y, centre, count);
}

/* The share of a detail that is taken for noise. */
IMF_FORMULA vfloat imf_noise_share(vfloat strength) {
    const vfloat held = vf_min(strength, vf_splat(1e6F));
    return vf_divide(vf_splat(1), 1 + held * held);
}

/* Takes this level's noise out of the output, which at level 0 starts as the input. */
IMF_FORMULA void imf_denoise_shrink(const imf_denoise_constants *k, const imf_denoise_pass *pass,
                                    int x, int y, int count) {
    const imf_denoise_level *level = &k->levels[pass->level];
    vfloat detail[4], coarse[4], result[4], luma = vf_splat(0), variance = luma, colour = luma;
    imf_load_pixel(&pass->fine, x, y, detail, count);
    imf_load_pixel(&pass->coarse, x, y, coarse, count);
    imf_load_pixel(pass->level == 0 ? &pass->fine : &pass->out, x, y, result, count);
    IMF_UNROLL
    for (int c = 0; c < count; c++) {
        detail[c] -= coarse[c];
        luma += detail[c] * (1.0F / (float)count);
        variance += imf_variance(k, c, coarse[c]);
    }
    IMF_UNROLL
    for (int c = 0; c < count; c++) {
        detail[c] -= luma;
        colour += detail[c] * detail[c];
    }
    const vfloat scale = vf_divide(vf_splat(1), variance);
    luma *= imf_noise_share(level->luma * (float)count * luma * luma * scale);
    const vfloat chroma_share = imf_noise_share(level->chroma * colour * scale);
    IMF_UNROLL
    for (int c = 0; c < count; c++)
        result[c] -= luma + chroma_share * detail[c];
    imf_store_pixel(&pass->out, x, y, result, count);
}

IMF_INLINE imf_denoise_pass imf_denoise_pass_of(const imf_raw_call *call, int level) {
    const imf_denoise_pass pass = {imf_denoise_planes(call, level - 1),
                                   imf_denoise_planes(call, level), call->out, level};
    return pass;
}

#endif
