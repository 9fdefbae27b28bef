/* Sixteen values from 0 to 1 in 16-bit integers, in which 1 is 2^15. From the tone curve on, that
 * is ample for an 8-bit picture, and an AVX2 instruction handles twice as many as of floats. */
#ifndef IMF_KERNELS_RAW_FIXED_H
#define IMF_KERNELS_RAW_FIXED_H

#include "kernels/raw/lanes.h"

#if IMF_LANES >= 8
#define IMF_HAS_FIXED 1

enum { IMF_FIXED_LANES = 16, IMF_FIXED_VECTORS = IMF_FIXED_LANES / IMF_LANES };

typedef __m256i vfixed;

IMF_INLINE vfixed vx_splat(float value) {
    return _mm256_set1_epi16((int16_t)IMF_MIN(value * 0x1p15F + 0.5F, INT16_MAX));
}

IMF_INLINE vfixed vx_load(const int16_t *source) {
    return _mm256_loadu_si256((const __m256i *)source);
}

IMF_INLINE void vx_store(int16_t *target, vfixed value) {
    _mm256_storeu_si256((__m256i *)target, value);
}

/* Rounds. */
IMF_INLINE vfixed vx_multiply(vfixed a, vfixed b) {
    return _mm256_mulhrs_epi16(a, b);
}

/* Clamps to 0..65535. */
IMF_INLINE __m256i vx_narrow(const vint wide[IMF_FIXED_VECTORS]) {
#if IMF_LANES == 16
    return _mm512_cvtusepi32_epi16(_mm512_max_epi32((__m512i)wide[0], _mm512_setzero_si512()));
#else
    return _mm256_permute4x64_epi64(_mm256_packus_epi32((__m256i)wide[0], (__m256i)wide[1]), 0xD8);
#endif
}

/* The floats lie in 0..1. */
IMF_INLINE vfixed vx_load_floats(const float *source) {
    vint wide[IMF_FIXED_VECTORS];
    for (int i = 0; i < IMF_FIXED_VECTORS; i++)
        wide[i] = (vint)IMF_X86(cvtps_epi32)(vf_load(source + i * IMF_LANES) * 0x1p15F);
    return _mm256_min_epu16(vx_narrow(wide), vx_splat(1));
}

IMF_INLINE void vx_store_floats(float *target, vfixed value) {
#if IMF_LANES == 16
    vf_store(target, vf_from_int((vint)_mm512_cvtepi16_epi32(value)) * 0x1p-15F);
#else
    const __m128i halves[2] = {_mm256_castsi256_si128(value), _mm256_extracti128_si256(value, 1)};
    for (int i = 0; i < 2; i++)
        vf_store(target + i * IMF_LANES,
                 vf_from_int((vint)_mm256_cvtepi16_epi32(halves[i])) * 0x1p-15F);
#endif
}

#endif

#endif
