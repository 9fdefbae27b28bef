/* Vectors of complex numbers, for *_simd.c files. */
#ifndef IMF_KERNELS_SAR_VCOMPLEX_H
#define IMF_KERNELS_SAR_VCOMPLEX_H

#include "kernels/cpu/vec.h"

typedef struct {
    vfloat re, im;
} vcomplex;

IMF_INLINE vcomplex vc_add(vcomplex a, vcomplex b) {
    return (vcomplex){a.re + b.re, a.im + b.im};
}

IMF_INLINE vcomplex vc_subtract(vcomplex a, vcomplex b) {
    return (vcomplex){a.re - b.re, a.im - b.im};
}

IMF_INLINE vcomplex vc_scale(vcomplex a, imf_complex b) {
    return (vcomplex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

IMF_INLINE void vc_store(imf_complex *restrict target, vcomplex value) {
    float re[IMF_LANES], im[IMF_LANES], *parts = &target->re;
    vf_store(re, value.re);
    vf_store(im, value.im);
#pragma omp simd
    for (int lane = 0; lane < IMF_LANES; lane++) {
        parts[2 * lane] = re[lane];
        parts[2 * lane + 1] = im[lane];
    }
}

#endif
