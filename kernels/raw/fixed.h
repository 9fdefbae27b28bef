/* Vectors of values from 0 to 1 in 16-bit integers, in which 1 is 2^15. From the transfer function
 * on, that is ample for an 8-bit picture, and an instruction handles twice as many as of floats. */
#ifndef IMF_KERNELS_RAW_FIXED_H
#define IMF_KERNELS_RAW_FIXED_H

#include "kernels/raw/lanes.h"

#if IMF_LANES >= 8
#define IMF_HAS_FIXED 1

enum { IMF_FIXED_VECTORS = 2, IMF_FIXED_LANES = IMF_FIXED_VECTORS * IMF_LANES };

#if IMF_LANES == 16
typedef __m512i vfixed;
#else
typedef __m256i vfixed;
#endif

IMF_INLINE vfixed vx_splat(float value) {
    return IMF_X86(set1_epi16)((int16_t)IMF_MIN(value * 0x1p15F + 0.5F, INT16_MAX));
}

IMF_INLINE vfixed vx_load(const int16_t *source) {
    vfixed value;
    memcpy(&value, source, sizeof value);
    return value;
}

IMF_INLINE void vx_store(int16_t *target, vfixed value) {
    memcpy(target, &value, sizeof value);
}

/* Rounds. */
IMF_INLINE vfixed vx_multiply(vfixed a, vfixed b) {
    return IMF_X86(mulhrs_epi16)(a, b);
}

/* Saturates. */
IMF_INLINE vfixed vx_add(vfixed a, vfixed b) {
    return IMF_X86(adds_epi16)(a, b);
}

IMF_INLINE vfixed vx_subtract(vfixed a, vfixed b) {
    return IMF_X86(sub_epi16)(a, b);
}

IMF_INLINE vfixed vx_max(vfixed a, vfixed b) {
    return IMF_X86(max_epi16)(a, b);
}

/* The same 16 bytes in every part of a vector. A byte shuffle works within such parts. */
IMF_INLINE vfixed vx_repeat(__m128i bytes) {
#if IMF_LANES == 16
    return _mm512_broadcast_i32x4(bytes);
#else
    return _mm256_broadcastsi128_si256(bytes);
#endif
}

/* Packing two vectors alternates between them, four values at a time. This undoes that. */
IMF_INLINE vfixed vx_in_order(vfixed packed) {
#if IMF_LANES == 16
    return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), packed);
#else
    return _mm256_permute4x64_epi64(packed, 0xD8);
#endif
}

/* Clamps to 0..65535. */
IMF_INLINE vfixed vx_narrow(const vint wide[IMF_FIXED_VECTORS]) {
    return vx_in_order(IMF_X86(packus_epi32)((vfixed)wide[0], (vfixed)wide[1]));
}

/* Clamps to -32768..32767. */
IMF_INLINE vfixed vx_narrow_signed(const vint wide[IMF_FIXED_VECTORS]) {
    return vx_in_order(IMF_X86(packs_epi32)((vfixed)wide[0], (vfixed)wide[1]));
}

/* To 14 bits or more. Dividing 16 lanes exactly is slow. */
IMF_INLINE vfloat vf_divide_roughly(vfloat a, vfloat b) {
#if IMF_LANES == 16
    return a * _mm512_rcp14_ps(b);
#else
    return a / b;
#endif
}

/* The floats lie in 0..1. */
IMF_INLINE vfixed vx_load_floats(const float *source) {
    vint wide[IMF_FIXED_VECTORS];
    for (int i = 0; i < IMF_FIXED_VECTORS; i++)
        wide[i] = (vint)IMF_X86(cvtps_epi32)(vf_load(source + i * IMF_LANES) * 0x1p15F);
    return vx_narrow_signed(wide);
}

IMF_INLINE void vx_store_floats(float *target, vfixed value) {
#if IMF_LANES == 16
    const __m256i halves[2] = {_mm512_castsi512_si256(value), _mm512_extracti64x4_epi64(value, 1)};
#else
    const __m128i halves[2] = {_mm256_castsi256_si128(value), _mm256_extracti128_si256(value, 1)};
#endif
    for (int i = 0; i < 2; i++)
        vf_store(target + i * IMF_LANES,
                 vf_from_int((vint)IMF_X86(cvtepi16_epi32)(halves[i])) * 0x1p-15F);
}

#endif

#endif
