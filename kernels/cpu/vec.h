/* Vectors as wide as the instruction set that the including *_simd.c file is compiled for.
 * Arithmetic and comparison use C's operators; a comparison gives a vint of 0 or -1. */
#ifndef IMF_KERNELS_CPU_VEC_H
#define IMF_KERNELS_CPU_VEC_H

#include <string.h>

#include "kernels/cpu/isa.h"

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(__AVX512F__)
#define IMF_LANES 16
#define IMF_X86(operation) _mm512_##operation
#elif defined(__AVX2__)
#define IMF_LANES 8
#define IMF_X86(operation) _mm256_##operation
#elif defined(__x86_64__)
#define IMF_LANES 4
#define IMF_X86(operation) _mm_##operation
#else
#define IMF_LANES 4
#endif

typedef float vfloat __attribute__((vector_size(4 * IMF_LANES)));
typedef int32_t vint __attribute__((vector_size(4 * IMF_LANES)));

IMF_INLINE vfloat vf_splat(float value) {
    return value - (vfloat){0};
}

IMF_INLINE vint vi_splat(int32_t value) {
    return value + (vint){0};
}

/* 0, 1, 2, ... */
IMF_INLINE vint vi_lanes(void) {
    static const int32_t counting[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    vint lanes;
    memcpy(&lanes, counting, sizeof lanes);
    return lanes;
}

/* Loads and stores need no alignment. */
IMF_INLINE vfloat vf_load(const float *source) {
    typedef float unaligned __attribute__((vector_size(sizeof(vfloat)), aligned(4)));
    return *(const unaligned *)source;
}

IMF_INLINE void vf_store(float *target, vfloat value) {
    typedef float unaligned __attribute__((vector_size(sizeof(vfloat)), aligned(4)));
    *(unaligned *)target = value;
}

IMF_INLINE vfloat vf_from_int(vint value) {
    return __builtin_convertvector(value, vfloat);
}

/* Rounds towards zero. */
IMF_INLINE vint vi_from_float(vfloat value) {
    return __builtin_convertvector(value, vint);
}

IMF_INLINE vfloat vf_select(vint mask, vfloat yes, vfloat no) {
#if IMF_LANES == 8
    return _mm256_blendv_ps(no, yes, (vfloat)mask);
#else
    return (vfloat)((mask & (vint)yes) | (~mask & (vint)no));
#endif
}

/* vf_min and vf_max give `b` if either is NaN. */
IMF_INLINE vfloat vf_min(vfloat a, vfloat b) {
#ifdef IMF_X86
    return IMF_X86(min_ps)(a, b);
#else
    return vf_select(a < b, a, b);
#endif
}

IMF_INLINE vfloat vf_max(vfloat a, vfloat b) {
#ifdef IMF_X86
    return IMF_X86(max_ps)(a, b);
#else
    return vf_select(a > b, a, b);
#endif
}

IMF_INLINE vfloat vf_abs(vfloat value) {
    return (vfloat)((vint)value & INT32_MAX);
}

IMF_INLINE vfloat vf_sqrt(vfloat value) {
#ifdef IMF_X86
    return IMF_X86(sqrt_ps)(value);
#elif defined(__aarch64__)
    return vsqrtq_f32(value);
#else
    for (int lane = 0; lane < IMF_LANES; lane++)
        value[lane] = __builtin_sqrtf(value[lane]);
    return value;
#endif
}

#ifdef __aarch64__
/* Exchanges the rows and columns of a square. */
IMF_INLINE void vf_transpose(vfloat rows[4]) {
    const float32x4x2_t even = vzipq_f32(rows[0], rows[2]), odd = vzipq_f32(rows[1], rows[3]);
    rows[0] = vzip1q_f32(even.val[0], odd.val[0]);
    rows[1] = vzip2q_f32(even.val[0], odd.val[0]);
    rows[2] = vzip1q_f32(even.val[1], odd.val[1]);
    rows[3] = vzip2q_f32(even.val[1], odd.val[1]);
}
#endif

/* table[index], lane by lane. */
IMF_INLINE vfloat vf_gather(const float *table, vint index) {
#if IMF_LANES == 16
    return _mm512_i32gather_ps((__m512i)index, table, 4);
#elif IMF_LANES == 8
    return _mm256_i32gather_ps(table, (__m256i)index, 4);
#else
    return (vfloat){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
#endif
}

/* values[index % IMF_LANES], lane by lane. */
IMF_INLINE vfloat vf_permute(vfloat values, vint index) {
#if IMF_LANES == 16
    return _mm512_permutexvar_ps((__m512i)index, values);
#elif IMF_LANES == 8
    return _mm256_permutevar8x32_ps(values, (__m256i)index);
#else
    index &= 3;
    return (vfloat){values[index[0]], values[index[1]], values[index[2]], values[index[3]]};
#endif
}

#endif
