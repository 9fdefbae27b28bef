/* Sharpening with a reach of 1 in fixed point, for 8-bit pictures on the CPU. Rows are taken in one
 * by one, and from the third on, the row before the newest can be read out sharpened. */
#ifndef IMF_KERNELS_RAW_SHARPEN_FIXED_H
#define IMF_KERNELS_RAW_SHARPEN_FIXED_H

#include "kernels/raw/fixed.h"
#include "kernels/raw/sharpen/formula.h"

#ifdef IMF_HAS_FIXED

/* The rows in flight, in the scratch. */
typedef struct {
    int16_t *newest, *middle; /* each red, green and blue */
    int16_t *luma[3];         /* the newest last */
    int16_t *blurred;         /* the middle luma, down the columns */
    ptrdiff_t stride;
    vfixed side_taps, half_amount, threshold;
} imf_fixed_rows;

IMF_INLINE imf_fixed_rows imf_fixed_rows_at(const imf_sharpen_constants *k,
                                            const imf_planes *scratch, int row) {
    int16_t *first = (int16_t *)scratch->data;
    const ptrdiff_t stride = scratch->stride;
    return (imf_fixed_rows){first + row % 2 * 3 * stride,
                            first + (row + 1) % 2 * 3 * stride,
                            {first + (6 + (row + 1) % 3) * stride,
                             first + (6 + (row + 2) % 3) * stride, first + (6 + row % 3) * stride},
                            first + 9 * stride,
                            stride,
                            vx_splat(2 * k->taps[1]),
                            vx_splat(k->amount / 2),
                            vx_splat(k->threshold)};
}

IMF_INLINE vfixed imf_fixed_blur(const imf_fixed_rows *rows, vfixed before, vfixed centre,
                                 vfixed after) {
    const vfixed step = _mm256_sub_epi16(_mm256_avg_epu16(before, after), centre);
    return _mm256_add_epi16(centre, vx_multiply(step, rows->side_taps));
}

/* Takes in the newest row's pixels from number `i` on. */
IMF_INLINE void imf_fixed_take(const imf_fixed_rows *rows, int i, const vfixed rgb[3]) {
    static const float weights[3] = IMF_LUMA_WEIGHTS;
    vfixed luma = _mm256_setzero_si256();
    IMF_UNROLL
    for (int plane = 0; plane < 3; plane++) {
        vx_store(rows->newest + plane * rows->stride + i, rgb[plane]);
        luma = _mm256_adds_epi16(luma, vx_multiply(rgb[plane], vx_splat(weights[plane])));
    }
    vx_store(rows->luma[2] + i, luma);
    vx_store(rows->blurred + i,
             imf_fixed_blur(rows, vx_load(rows->luma[0] + i), vx_load(rows->luma[1] + i), luma));
}

/* The middle row's pixels from number i + 1 on. */
IMF_INLINE void imf_fixed_sharpened(const imf_fixed_rows *rows, int i, vfixed rgb[3]) {
    const int16_t *columns = rows->blurred + i;
    const vfixed blurred =
        imf_fixed_blur(rows, vx_load(columns), vx_load(columns + 1), vx_load(columns + 2));
    const vfixed detail = _mm256_sub_epi16(vx_load(rows->luma[1] + i + 1), blurred);
    const vfixed passed = _mm256_subs_epu16(_mm256_abs_epi16(detail), rows->threshold);
    const vfixed half = _mm256_sign_epi16(vx_multiply(passed, rows->half_amount), detail);
    const vfixed boost = _mm256_adds_epi16(half, half);
    IMF_UNROLL
    for (int plane = 0; plane < 3; plane++)
        rgb[plane] = _mm256_adds_epi16(vx_load(rows->middle + plane * rows->stride + i + 1), boost);
}

#endif

#endif
