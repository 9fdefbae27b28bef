/* Moving pixels between the lanes of CPU vectors. */
#ifndef IMF_KERNELS_RAW_SHUFFLE_H
#define IMF_KERNELS_RAW_SHUFFLE_H

#include "kernels/cpu/vec.h"

/* The even and the odd of 2 * IMF_LANES floats. */
IMF_INLINE void vf_load_split(const float *source, vfloat *even, vfloat *odd) {
    const vfloat a = vf_load(source), b = vf_load(source + IMF_LANES);
#if IMF_LANES == 16
    *even = _mm512_permutex2var_ps(a, (__m512i)(2 * vi_lanes()), b);
    *odd = _mm512_permutex2var_ps(a, (__m512i)(2 * vi_lanes() + 1), b);
#elif IMF_LANES == 8
    const vfloat low = _mm256_permute2f128_ps(a, b, 0x20),
                 high = _mm256_permute2f128_ps(a, b, 0x31);
    *even = _mm256_shuffle_ps(low, high, 0x88);
    *odd = _mm256_shuffle_ps(low, high, 0xDD);
#else
    *even = (vfloat){a[0], a[2], b[0], b[2]};
    *odd = (vfloat){a[1], a[3], b[1], b[3]};
#endif
}

/* The reverse of vf_load_split. */
IMF_INLINE void vf_store_merged(float *target, vfloat even, vfloat odd) {
#if IMF_LANES == 16
    const vint order = (vi_lanes() >> 1) + ((vi_lanes() & 1) << 4);
    vf_store(target, _mm512_permutex2var_ps(even, (__m512i)order, odd));
    vf_store(target + IMF_LANES, _mm512_permutex2var_ps(even, (__m512i)(order + 8), odd));
#elif IMF_LANES == 8
    const vfloat low = _mm256_unpacklo_ps(even, odd), high = _mm256_unpackhi_ps(even, odd);
    vf_store(target, _mm256_permute2f128_ps(low, high, 0x20));
    vf_store(target + IMF_LANES, _mm256_permute2f128_ps(low, high, 0x31));
#else
    vf_store(target, (vfloat){even[0], odd[0], even[1], odd[1]});
    vf_store(target + IMF_LANES, (vfloat){even[2], odd[2], even[3], odd[3]});
#endif
}

IMF_INLINE vfloat vf_load_u16(const uint16_t *source) {
#if IMF_LANES == 16
    return vf_from_int((vint)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)source)));
#elif IMF_LANES == 8
    return vf_from_int((vint)_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)source)));
#elif defined(__x86_64__)
    const __m128i packed = _mm_loadl_epi64((const __m128i *)source);
    return vf_from_int((vint)_mm_unpacklo_epi16(packed, _mm_setzero_si128()));
#elif defined(__aarch64__)
    return vcvtq_f32_u32(vmovl_u16(vld1_u16(source)));
#else
    return vf_from_int((vint){source[0], source[1], source[2], source[3]});
#endif
}

/* Whether any lane of a comparison holds. */
IMF_INLINE bool vi_any(vint mask) {
#if IMF_LANES == 16
    return _mm512_movepi32_mask((__m512i)mask) != 0;
#elif defined(IMF_X86)
    return IMF_X86(movemask_ps)((vfloat)mask) != 0;
#elif defined(__aarch64__)
    return vmaxvq_u32((uint32x4_t)mask) != 0;
#else
    return (mask[0] | mask[1] | mask[2] | mask[3]) != 0;
#endif
}

#endif
