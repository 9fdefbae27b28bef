/* Polynomials in two variables, for what changes slowly over a scene. */
#ifndef IMF_BASE_POLYNOMIAL_H
#define IMF_BASE_POLYNOMIAL_H

#include "base/types.h"

enum { IMF_POLYNOMIAL_TERMS = 6 };

/* The sum of terms[m][n] x^m y^n. */
typedef struct {
    double terms[IMF_POLYNOMIAL_TERMS][IMF_POLYNOMIAL_TERMS];
} imf_polynomial;

/* The start of a Taylor series: the factors of 1, dx, dy, dx^2, dx dy and dy^2. */
typedef struct {
    double value, x, y, xx, xy, yy;
} imf_quadratic;

IMF_INLINE imf_quadratic imf_polynomial_near(const imf_polynomial *polynomial, double x, double y) {
    imf_quadratic near = {0, 0, 0, 0, 0, 0};
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int m = IMF_POLYNOMIAL_TERMS - 1; m >= 0; m--) {
        double value = 0, slope = 0, curve = 0;
        for (int n = IMF_POLYNOMIAL_TERMS - 1; n >= 0; n--) {
            curve = curve * y + slope;
            slope = slope * y + value;
            value = value * y + polynomial->terms[m][n];
        }
        near.xx = near.xx * x + near.x;
        near.x = near.x * x + near.value;
        near.value = near.value * x + value;
        near.xy = near.xy * x + near.y;
        near.y = near.y * x + slope;
        near.yy = near.yy * x + curve;
    }
    return near;
}

IMF_INLINE double imf_polynomial_at(const imf_polynomial *polynomial, double x, double y) {
    return imf_polynomial_near(polynomial, x, y).value;
}

IMF_BEGIN_C

/* Interpolates a smooth function at Chebyshev's points of the smallest box around the origin that
 * holds `low` and `high`. A box far from the origin would make the terms cancel. */
imf_polynomial imf_polynomial_fit(double (*function)(const void *context, double x, double y),
                                  const void *context, const double low[2], const double high[2]);

IMF_END_C

#endif
