/* The CPU's short cut for 8-bit pictures: the whole curve, look and transfer function together, as
 * four quartics in the square root of the linear value.  It costs half as much as the formula. */
#ifndef IMF_KERNELS_RAW_TONE_SEGMENTS_H
#define IMF_KERNELS_RAW_TONE_SEGMENTS_H

#include "kernels/raw/lanes.h"
#include "kernels/raw/tone/tone.h"

/* Each vector holds one term of the four segments, again and again. */
typedef struct {
    vfloat terms[IMF_SEGMENT_TERMS];
    float top, scale, offset;
} imf_segments;

/* Without a permute instruction the formula is faster. */
IMF_INLINE bool imf_segments_pay(const imf_tone_constants *k) {
    return k->segments.usable && IMF_LANES >= 8;
}

IMF_INLINE imf_segments imf_segments_load(const imf_tone_constants *k) {
    imf_segments segments = {
        .top = k->segments.top, .scale = k->segments.scale, .offset = k->segments.offset};
    for (int term = 0; term < IMF_SEGMENT_TERMS; term++) {
        segments.terms[term] = vf_gather(k->segments.terms[term], vi_lanes() & (IMF_SEGMENTS - 1));
#if IMF_LANES == 8
        const __m256i by_byte = (__m256i)(0x0C080400 + (vi_lanes() & 3) * 0x01010101);
        segments.terms[term] = (vfloat)_mm256_shuffle_epi8((__m256i)segments.terms[term], by_byte);
#endif
    }
    return segments;
}

/* With AVX2 the terms are stored and picked byte by byte, because some processors permute floats on
 * the units that multiply. */
IMF_INLINE vint imf_segment_of(const imf_segments *segments, vfloat root) {
    const vint exponent =
        (vint)vf_fma(segments->scale, root, vf_splat(segments->offset)) >> 23; /* from 128 */
#if IMF_LANES == 8
    const __m256i low_bytes = (__m256i)((vi_lanes() & 3) * 0x04040404);
    return (vint)_mm256_shuffle_epi8((__m256i)exponent, low_bytes) ^ (int32_t)0x8C888480;
#else
    return exponent;
#endif
}

IMF_INLINE vfloat imf_segment_term(vfloat terms, vint segment) {
#if IMF_LANES == 16
    return _mm512_permutevar_ps(terms, (__m512i)segment);
#elif IMF_LANES == 8
    return (vfloat)_mm256_shuffle_epi8((__m256i)terms, (__m256i)segment);
#else
    return vf_permute(terms, segment);
#endif
}

/* The two halves of imf_segments_at, for loops that take roots a step ahead of needing them. */
IMF_INLINE vfloat imf_segments_root(const imf_segments *segments, vfloat linear) {
    const vfloat value = vf_min(vf_max(linear, vf_splat(1e-30F)), vf_splat(segments->top));
#if IMF_LANES == 16
    return value * _mm512_rsqrt14_ps(value);
#else
    return vf_sqrt(value);
#endif
}

IMF_INLINE vfloat imf_segments_at_root(const imf_segments *segments, vfloat root) {
    const vint segment = imf_segment_of(segments, root);
    vfloat sum = imf_segment_term(segments->terms[IMF_SEGMENT_TERMS - 1], segment);
    IMF_UNROLL
    for (int term = IMF_SEGMENT_TERMS - 2; term >= 0; term--)
        sum = sum * root + imf_segment_term(segments->terms[term], segment);
    return sum;
}

IMF_INLINE vfloat imf_segments_at(const imf_segments *segments, vfloat linear) {
    return imf_segments_at_root(segments, imf_segments_root(segments, linear));
}

#endif
