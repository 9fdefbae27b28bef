/* The CPU's short cut for 8-bit pictures: the whole curve, look and transfer function together, as
 * a cubic in each of eight octaves. A float's exponent picks the cubic, and its mantissa is the
 * argument. */
#ifndef IMF_KERNELS_RAW_TONE_SEGMENTS_H
#define IMF_KERNELS_RAW_TONE_SEGMENTS_H

#include "kernels/raw/fixed.h"
#include "kernels/raw/tone/tone.h"

#ifdef IMF_HAS_FIXED

IMF_INLINE vfixed imf_segment_term(const imf_segment_constants *k, int term, __m256i bytes) {
    const __m128i terms = _mm_loadu_si128((const __m128i *)k->terms[term]);
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(terms), bytes);
}

/* Three bits of octave and 13 of mantissa; narrowing will clamp them to the curve's ends. */
IMF_INLINE vint imf_segments_place(const imf_segment_constants *k, vfloat linear) {
    return ((vint)vf_fma(k->scale, linear, vf_splat(k->offset)) >> 10) - (0x3F800000 >> 10);
}

IMF_INLINE vfixed imf_segments_at(const imf_segment_constants *k, __m256i place) {
    const __m256i bytes =
        _mm256_mullo_epi16(_mm256_srli_epi16(place, 13), _mm256_set1_epi16(0x0202)) |
        _mm256_set1_epi16(0x0100);
    const vfixed argument = _mm256_slli_epi16(place, 3) ^ _mm256_set1_epi16(INT16_MIN); /* -1..1 */
    vfixed sum = imf_segment_term(k, IMF_SEGMENT_TERMS - 1, bytes);
    IMF_UNROLL
    for (int term = IMF_SEGMENT_TERMS - 2; term >= 0; term--)
        sum = _mm256_adds_epi16(vx_multiply(sum, argument), imf_segment_term(k, term, bytes));
    return _mm256_max_epi16(sum, _mm256_setzero_si256());
}

#endif

#endif
