#ifndef IMF_KERNELS_RAW_TONE_FORMULA_H
#define IMF_KERNELS_RAW_TONE_FORMULA_H

#include "kernels/raw/tone/transfer.h"

/* An S-curve in linear light, onto 0..1: it lifts mid-tones and rolls highlights off. */
IMF_FORMULA vfloat imf_tone_look(const imf_look_constants *k, vfloat linear) {
    const vfloat u = vf_saturate(k->scale * linear);
    return vf_divide(u * (u + k->toe), vf_mad(vf_fma(k->a, u, vf_splat(k->b)), u, vf_splat(k->c)));
}

/* `look` repeats k->look, so that a caller can test it outside its loops. */
IMF_FORMULA void imf_tone_pixel(const imf_tone_constants *k, vfloat rgb[3], bool look) {
    IMF_UNROLL
    for (int plane = 0; plane < 3; plane++) {
        const vfloat linear = look ? imf_tone_look(&k->curve, rgb[plane]) : vf_saturate(rgb[plane]);
        rgb[plane] = imf_transfer_encode(&k->transfer, linear);
    }
}

#endif
