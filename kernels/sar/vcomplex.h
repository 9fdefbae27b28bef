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

/* Adding this rounds a float32 below 2^22 to a whole number, which its low bits then hold. */
#define ROUNDER 0x1.8p23f
#define ROUNDER_BITS 0x4B400000

/* `turns` less the nearest whole number. */
IMF_INLINE vfloat wrapped(vfloat turns) {
#if IMF_LANES == 16
    return _mm512_reduce_ps(turns, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
#else
    return turns - (turns + ROUNDER - ROUNDER);
#endif
}

enum { MOST_SINE_TERMS = 6 };

/* Minimax polynomials in t^2 for sin(2 pi t) / t and cos(2 pi t), |t| <= 1/2, times a weight. The
 * coarse ones are within 4.1e-5, and the fine ones within 1e-7. */
typedef struct {
    vfloat sine[MOST_SINE_TERMS], cosine[MOST_SINE_TERMS + 1];
} rotor_terms;

IMF_INLINE rotor_terms rotor_terms_of(float weight, bool fine) {
    static const float sines[2][MOST_SINE_TERMS] = {
        {6.28305578f, -41.3312133f, 81.3667976f, -74.4778958f, 32.7811818f},
        {6.28318282f, -41.3414214f, 81.5961832f, -76.5800939f, 41.2053652f, -12.2712146f}};
    static const float cosines[2][MOST_SINE_TERMS + 1] = {
        {0.999959792f, -19.7310409f, 64.6734093f, -82.4033814f, 45.6461615f},
        {0.999999989f, -19.7392045f, 64.939119f, -85.4501652f, 60.1678285f, -25.9683005f,
         6.5295915f}};
    rotor_terms terms;
    for (int term = 0; term < MOST_SINE_TERMS; term++)
        terms.sine[term] = vf_splat(weight * sines[fine][term]);
    for (int term = 0; term <= MOST_SINE_TERMS; term++)
        terms.cosine[term] = vf_splat(weight * cosines[fine][term]);
    return terms;
}

IMF_INLINE vcomplex rotor(const rotor_terms *terms, vfloat turns, bool fine) {
    const int count = fine ? MOST_SINE_TERMS : 5;
    const vfloat squared = turns * turns;
    vfloat sine = terms->sine[count - 1];
    vfloat cosine = terms->cosine[count - 1];
    if (fine)
        cosine += terms->cosine[count] * squared;
    for (int term = count - 2; term >= 0; term--) {
        sine = sine * squared + terms->sine[term];
        cosine = cosine * squared + terms->cosine[term];
    }
    return (vcomplex){cosine, sine * turns};
}

#endif
