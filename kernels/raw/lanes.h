/* Lets a formula be written once for both devices: a vfloat is a vector of neighbouring pixels in a
 * *_simd.c file, and one float in a .cu file. */
#ifndef IMF_KERNELS_RAW_LANES_H
#define IMF_KERNELS_RAW_LANES_H

#include "base/types.h"

#ifdef __CUDACC__

#define IMF_FORMULA static __device__ __forceinline__
#define IMF_UNROLL _Pragma("unroll")
#define IMF_UNROLL_BY_FOUR _Pragma("unroll 4")
#define IMF_NO_UNROLL _Pragma("unroll 1")

typedef float vfloat;
typedef bool vint;

IMF_FORMULA vfloat vf_splat(float value) {
    return value;
}

IMF_FORMULA vfloat vf_load(const float *source) {
    return *source;
}

IMF_FORMULA void vf_store(float *target, vfloat value) {
    *target = value;
}

IMF_FORMULA vfloat vf_select(vint mask, vfloat yes, vfloat no) {
    return mask ? yes : no;
}

IMF_FORMULA vfloat vf_min(vfloat a, vfloat b) {
    return fminf(a, b);
}

IMF_FORMULA vfloat vf_max(vfloat a, vfloat b) {
    return fmaxf(a, b);
}

IMF_FORMULA vfloat vf_abs(vfloat value) {
    return fabsf(value);
}

IMF_FORMULA vfloat vf_saturate(vfloat value) {
    return __saturatef(value);
}

/* Within two units in the last place, for a divisor in the normal range. */
IMF_FORMULA vfloat vf_divide(vfloat a, vfloat b) {
    float reciprocal;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(b));
    return __fmul_rn(a, reciprocal);
}

/* a * b + c. Spelt out where a compiler might otherwise pair the operations differently in a fused
 * and an unfused kernel, which would change the last bit. */
IMF_FORMULA vfloat vf_fma(float a, vfloat b, vfloat c) {
    return fmaf(a, b, c);
}

/* The same, where `a` too differs from lane to lane. */
IMF_FORMULA vfloat vf_mad(vfloat a, vfloat b, vfloat c) {
    return fmaf(a, b, c);
}

IMF_FORMULA bool vi_any(vint mask) {
    return mask;
}

#else

#include "kernels/raw/shuffle.h"

#define IMF_FORMULA IMF_INLINE
#define IMF_UNROLL _Pragma("GCC unroll 32")
#define IMF_UNROLL_BY_FOUR _Pragma("GCC unroll 4")
#define IMF_NO_UNROLL _Pragma("GCC unroll 1")

/* Clamps to 0..1; NaN gives 0. */
IMF_FORMULA vfloat vf_saturate(vfloat value) {
    return vf_min(vf_max(value, vf_splat(0)), vf_splat(1));
}

IMF_FORMULA vfloat vf_divide(vfloat a, vfloat b) {
    return a / b;
}

IMF_FORMULA vfloat vf_mad(vfloat a, vfloat b, vfloat c) {
#ifdef __FMA__
    return IMF_X86(fmadd_ps)(a, b, c);
#else
    return a * b + c;
#endif
}

IMF_FORMULA vfloat vf_fma(float a, vfloat b, vfloat c) {
    return vf_mad(vf_splat(a), b, c);
}

#endif

#endif
