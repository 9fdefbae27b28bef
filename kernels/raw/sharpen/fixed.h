/* Sharpening with a reach of 1 in fixed point, for 8-bit pictures on the CPU. Rows are taken in one
 * by one, and from the third on, the row before the newest can be read out sharpened. */
#ifndef IMF_KERNELS_RAW_SHARPEN_FIXED_H
#define IMF_KERNELS_RAW_SHARPEN_FIXED_H

#include "kernels/raw/fixed.h"
#include "kernels/raw/sharpen/formula.h"

#ifdef IMF_HAS_FIXED

enum { IMF_FIXED_SCRATCH_ROWS = 5 }; /* of floats, which hold ten of these integers */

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
    const vfixed step = vx_subtract(IMF_X86(avg_epu16)(before, after), centre);
    return IMF_X86(add_epi16)(centre, vx_multiply(step, rows->side_taps));
}

/* Takes in the newest row's pixels from number `i` on. */
IMF_INLINE void imf_fixed_take(const imf_fixed_rows *rows, int i, const vfixed rgb[3]) {
    static const float weights[3] = IMF_LUMA_WEIGHTS;
    vfixed luma = vx_splat(0);
    IMF_UNROLL
    for (int plane = 0; plane < 3; plane++) {
        vx_store(rows->newest + plane * rows->stride + i, rgb[plane]);
        const vfixed share = vx_multiply(rgb[plane], vx_splat(weights[plane]));
        luma = plane ? vx_add(luma, share) : share;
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
    const vfixed detail = vx_subtract(vx_load(rows->luma[1] + i + 1), blurred);
    const vfixed spared = IMF_X86(min_epi16)(
        vx_max(detail, vx_subtract(vx_splat(0), rows->threshold)), rows->threshold);
    const vfixed half = vx_multiply(vx_subtract(detail, spared), rows->half_amount);
    const vfixed boost = vx_add(half, half);
    IMF_UNROLL
    for (int plane = 0; plane < 3; plane++)
        rgb[plane] = vx_add(vx_load(rows->middle + plane * rows->stride + i + 1), boost);
}

#endif

#endif
