/* The standard look keeps hue, as the encoded values show it, in two steps. In linear light, all
 * three colours are multiplied by the gain that takes the highest along the curve. Once they are
 * encoded, their distances below the highest are multiplied by a second factor, which is a little
 * over 1 for most colours and falls towards 0 as they get brighter. */
#ifndef IMF_KERNELS_RAW_TONE_FORMULA_H
#define IMF_KERNELS_RAW_TONE_FORMULA_H

#include "kernels/raw/tone/transfer.h"

/* What a grey's distances gain, and how much the highest colour counts towards fading. */
#define IMF_LOOK_VIVIDNESS 0.25F
#define IMF_LOOK_FADING 0.35F

typedef struct {
    vfloat above, below;
} imf_fraction;

/* The two factors, not yet divided out. The gain is the first plus imf_look_constants.line. */
typedef struct {
    imf_fraction gain, chroma;
} imf_look_fractions;

/* A pixel's highest colour, which is above 0, and its lowest, which is at least 0. */
typedef struct {
    vfloat high, low;
} imf_extremes;

IMF_FORMULA imf_extremes imf_extremes_of(const vfloat rgb[3]) {
    const imf_extremes extremes = {vf_max(vf_max(vf_max(rgb[0], rgb[1]), rgb[2]), vf_splat(1e-12F)),
                                   vf_max(vf_min(vf_min(rgb[0], rgb[1]), rgb[2]), vf_splat(0))};
    return extremes;
}

IMF_FORMULA imf_look_fractions imf_look_of(const imf_look_constants *k, imf_extremes extremes) {
    const vfloat high = extremes.high, low = extremes.low;
    const vfloat glare = vf_fma(IMF_LOOK_FADING, high, low);
    const imf_look_fractions look = {
        {vf_fma(k->a, high, vf_splat(k->b)), vf_mad(high + k->c, high, vf_splat(k->d))},
        {vf_fma(IMF_LOOK_VIVIDNESS, low, high), vf_mad(glare * glare, glare, high)}};
    return look;
}

IMF_FORMULA void imf_encode_with_look(const imf_tone_constants *k, vfloat rgb[3]) {
    const imf_look_fractions look = imf_look_of(&k->curve, imf_extremes_of(rgb));
    const vfloat gain = vf_divide(look.gain.above, look.gain.below) + k->curve.line;
    const vfloat chroma = vf_divide(look.chroma.above, look.chroma.below);
    IMF_UNROLL
    for (int plane = 0; plane < 3; plane++)
        rgb[plane] = imf_transfer_encode(&k->transfer, vf_saturate(gain * rgb[plane]));
    const vfloat high = vf_max(vf_max(rgb[0], rgb[1]), rgb[2]);
    const vfloat grey = vf_mad(-chroma, high, high);
    IMF_UNROLL
    for (int plane = 0; plane < 3; plane++)
        rgb[plane] = vf_mad(chroma, rgb[plane], grey);
}

/* `look` repeats k->look, so that a caller can test it outside its loops. */
IMF_FORMULA void imf_tone_pixel(const imf_tone_constants *k, vfloat rgb[3], bool look) {
    if (look) {
        imf_encode_with_look(k, rgb);
        return;
    }
    IMF_UNROLL
    for (int plane = 0; plane < 3; plane++)
        rgb[plane] = imf_transfer_encode(&k->transfer, vf_saturate(rgb[plane]));
}

#endif
