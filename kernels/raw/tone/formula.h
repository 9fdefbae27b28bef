#ifndef IMF_KERNELS_RAW_TONE_FORMULA_H
#define IMF_KERNELS_RAW_TONE_FORMULA_H

#include "kernels/raw/tone/transfer.h"

/* An S-curve from 0..1 to 0..1 in linear light: it lifts mid-tones by a stop, deepens the darkest
 * shadows and rolls highlights off. */
IMF_FORMULA vfloat imf_tone_look(vfloat linear) {
    return vf_divide(linear * (linear + 0.035F),
                     vf_fma(0.81F, linear, vf_splat(0.172F)) * linear + 0.053F);
}

/* `look` repeats k->look, so that a caller can test it outside its loops. */
IMF_FORMULA void imf_tone_pixel(const imf_tone_constants *k, vfloat rgb[3], bool look) {
    IMF_UNROLL
    for (int plane = 0; plane < 3; plane++) {
        const vfloat linear = vf_saturate(rgb[plane]);
        rgb[plane] = imf_transfer_encode(&k->transfer, look ? imf_tone_look(linear) : linear);
    }
}

#endif
