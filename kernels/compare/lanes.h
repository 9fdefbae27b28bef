/* Lets a formula written on kernels/cpu/vec.h serve the GPU too, where a thread is one lane. A
 * comparison's result may only be combined with & and |, and given to vf_select. */
#ifndef IMF_KERNELS_COMPARE_LANES_H
#define IMF_KERNELS_COMPARE_LANES_H

#ifdef __CUDACC__

#define IMF_LANE_FN static __device__ __forceinline__

typedef float vfloat;
typedef int vint;

/* clang-format off */
IMF_LANE_FN vfloat vf_splat(float value) { return value; }
IMF_LANE_FN vfloat vf_from_int(vint value) { return (float)value; }
IMF_LANE_FN vint vi_from_float(vfloat value) { return (int)value; }
IMF_LANE_FN vfloat vf_select(vint mask, vfloat yes, vfloat no) { return mask ? yes : no; }
IMF_LANE_FN vfloat vf_min(vfloat a, vfloat b) { return fminf(a, b); }
IMF_LANE_FN vfloat vf_max(vfloat a, vfloat b) { return fmaxf(a, b); }
IMF_LANE_FN vfloat vf_sqrt(vfloat value) { return sqrtf(value); }
IMF_LANE_FN vfloat vf_gather(const float *table, vint index) { return table[index]; }
IMF_LANE_FN vint vi_bits(vfloat value) { return __float_as_int(value); }
IMF_LANE_FN vfloat vf_from_bits(vint bits) { return __int_as_float(bits); }
/* clang-format on */

#else

#include "kernels/cpu/vec.h"

#define IMF_LANE_FN IMF_INLINE

IMF_LANE_FN vint vi_bits(vfloat value) {
    return (vint)value;
}

IMF_LANE_FN vfloat vf_from_bits(vint bits) {
    return (vfloat)bits;
}

#endif

#endif
