/* The CPU's short cut for 8-bit pictures. The look's factors are found in floats, and the rest is
 * done in fixed point. The transfer function is a cubic in each of eight octaves: a float's
 * exponent picks the cubic, and its mantissa is the argument. */
#ifndef IMF_KERNELS_RAW_TONE_SEGMENTS_H
#define IMF_KERNELS_RAW_TONE_SEGMENTS_H

#include "kernels/raw/fixed.h"
#include "kernels/raw/tone/formula.h"

#ifdef IMF_HAS_FIXED

/* A fixed-point vector's worth of pixels in linear light. */
typedef struct {
    vfloat rgb[IMF_FIXED_VECTORS][3];
    imf_extremes extremes[IMF_FIXED_VECTORS];
    vfloat gain[IMF_FIXED_VECTORS]; /* the look's first factor, times the segments' scale */
} imf_linear_pixels;

/* Fills in the gains from the extremes, and returns 1 less the look's second factor. */
IMF_INLINE vfixed imf_segments_look(const imf_tone_constants *k, imf_linear_pixels *pixels) {
    const float scale = k->segments.scale;
    vint fade[IMF_FIXED_VECTORS];
    IMF_UNROLL
    for (int part = 0; part < IMF_FIXED_VECTORS; part++) {
        const imf_look_fractions look = imf_look_of(&k->curve, pixels->extremes[part]);
        const vfloat gain = vf_divide_roughly(look.gain.above, look.gain.below);
        const vfloat chroma = vf_divide_roughly(look.chroma.above, look.chroma.below);
        pixels->gain[part] = vf_fma(scale, gain, vf_splat(scale * k->curve.line));
        fade[part] = vi_from_float(vf_fma(-0x1p15F, chroma, vf_splat(0x1p15F)));
    }
    return vx_narrow_signed(fade);
}

/* Three bits of octave and 13 of mantissa, clamped to the ends of the transfer function. */
IMF_INLINE vfixed imf_segments_place(const imf_segment_constants *k,
                                     const imf_linear_pixels *pixels, int plane) {
    vint places[IMF_FIXED_VECTORS];
    IMF_UNROLL
    for (int part = 0; part < IMF_FIXED_VECTORS; part++) {
        const vfloat scaled =
            vf_mad(pixels->gain[part], pixels->rgb[part][plane], vf_splat(k->offset));
        places[part] = ((vint)scaled >> 10) - (0x3F800000 >> 10);
    }
    return vx_narrow(places);
}

IMF_INLINE vfixed imf_segments_at(const imf_segment_constants *k, vfixed place) {
    const __m128i low_twice = _mm_setr_epi8(0, 0, 2, 2, 4, 4, 6, 6, 8, 8, 10, 10, 12, 12, 14, 14);
    const vfixed bytes =
        IMF_X86(shuffle_epi8)(IMF_X86(srli_epi16)(place, 13), vx_repeat(low_twice)) |
        IMF_X86(set1_epi16)(IMF_SEGMENTS << 8);
    const vfixed argument =
        IMF_X86(slli_epi16)(place, 3) ^ IMF_X86(set1_epi16)(INT16_MIN); /* -1..1 */
    vfixed sum = {0};
    IMF_UNROLL
    for (int term = IMF_SEGMENT_TERMS - 1; term >= 0; term--) {
        const __m128i terms = _mm_loadu_si128((const __m128i *)k->terms[term]);
        const vfixed own = IMF_X86(shuffle_epi8)(vx_repeat(terms), bytes);
        sum = term == IMF_SEGMENT_TERMS - 1 ? own : vx_add(vx_multiply(sum, argument), own);
    }
    return vx_max(sum, vx_splat(0));
}

/* Moves encoded colours towards the highest of them. */
IMF_INLINE void imf_segments_fade(vfixed rgb[3], vfixed fade) {
    const vfixed high = vx_max(vx_max(rgb[0], rgb[1]), rgb[2]);
    IMF_UNROLL
    for (int plane = 0; plane < 3; plane++)
        rgb[plane] = vx_add(rgb[plane], vx_multiply(vx_subtract(high, rgb[plane]), fade));
}

#endif

#endif
