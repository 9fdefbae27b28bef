/* Highlight reconstruction, pixel by pixel, on white-balanced camera colours.
 *
 * White balance leaves each colour clipped at a level of its own, the lowest of which is 1. A
 * colour that has clipped is raised to the mean of the others, which still hold detail. Once two
 * have clipped the hue is unknown, and the pixel fades to white. Both steps set in gradually, since
 * demosaicing blurs the clipped level. A pixel with no colour above 1 never changes. */
#ifndef IMF_KERNELS_RAW_COLOR_HIGHLIGHTS_H
#define IMF_KERNELS_RAW_COLOR_HIGHLIGHTS_H

#include "kernels/raw/color/color.h"
#include "kernels/raw/lanes.h"

/* 0 up to `from`, rising to 1 at `to`. */
IMF_FORMULA vfloat imf_ramp(vfloat value, float from, float to) {
    return vf_saturate(vf_fma(1 / (to - from), value, vf_splat(-from / (to - from))));
}

IMF_FORMULA vfloat imf_highest(const vfloat *values, int count) {
    vfloat highest = values[0];
    IMF_UNROLL
    for (int i = 1; i < count; i++)
        highest = vf_max(highest, values[i]);
    return highest;
}

/* `count` is 3 or 4. */
IMF_FORMULA void imf_highlight_rebuild(const imf_highlights *k, vfloat *pixel, int count) {
    vfloat sum = pixel[0], fullest = vf_splat(0), second = fullest;
    IMF_UNROLL
    for (int c = 1; c < count; c++)
        sum += pixel[c];
    IMF_UNROLL
    for (int c = 0; c < count; c++) {
        const vfloat fill = k->reciprocals[c] * pixel[c];
        const vfloat lack = vf_fma(1.0F / (float)(count - 1), sum - pixel[c],
                                   -vf_max(pixel[c], vf_splat(k->levels[c])));
        second = vf_max(second, vf_min(fullest, fill));
        fullest = vf_max(fullest, fill);
        pixel[c] = vf_mad(imf_ramp(fill, 0.65F, 0.95F), vf_max(lack, vf_splat(0)), pixel[c]);
    }
    const vfloat one = vf_splat(1), top = vf_max(imf_highest(pixel, count), one);
    const vfloat fade = imf_ramp(second, 0.75F, 0.97F);
    IMF_UNROLL
    for (int c = 0; c < count; c++)
        pixel[c] = vf_mad(fade, top - vf_max(pixel[c], one), pixel[c]);
}

/* The same, but quick where nothing is bright. */
IMF_FORMULA void imf_highlight_pixel(const imf_highlights *k, vfloat *pixel, int count) {
    if (count > 1 && k->pending && __builtin_expect(vi_any(imf_highest(pixel, count) > 1), 0))
        imf_highlight_rebuild(k, pixel, count);
}

#endif
