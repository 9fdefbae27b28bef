#include "base/polynomial.h"

#include <math.h>

enum { TERMS = IMF_POLYNOMIAL_TERMS };

/* Turns values at the nodes into the terms of the polynomial through them, by Newton's form. */
static void interpolate(const double nodes[TERMS], double *values, int stride) {
    for (int order = 1; order < TERMS; order++)
        for (int i = TERMS - 1; i >= order; i--)
            values[i * stride] =
                (values[i * stride] - values[(i - 1) * stride]) / (nodes[i] - nodes[i - order]);
    for (int node = TERMS - 2; node >= 0; node--)
        for (int i = node; i < TERMS - 1; i++)
            values[i * stride] -= nodes[node] * values[(i + 1) * stride];
}

imf_polynomial imf_polynomial_fit(double (*function)(const void *context, double x, double y),
                                  const void *context, const double low[2], const double high[2]) {
    double nodes[2][TERMS], values[TERMS * TERMS];
    for (int axis = 0; axis < 2; axis++) {
        const double reach = fmax(fmax(fabs(low[axis]), fabs(high[axis])), 1);
        for (int i = 0; i < TERMS; i++)
            nodes[axis][i] = reach * cos(IMF_PI * (i + 0.5) / TERMS);
    }
    for (int m = 0; m < TERMS; m++) {
        for (int n = 0; n < TERMS; n++)
            values[m * TERMS + n] = function(context, nodes[0][m], nodes[1][n]);
        interpolate(nodes[1], values + m * TERMS, 1);
    }
    imf_polynomial polynomial;
    for (int n = 0; n < TERMS; n++) {
        interpolate(nodes[0], values + n, TERMS);
        for (int m = 0; m < TERMS; m++)
            polynomial.terms[m][n] = values[m * TERMS + n];
    }
    return polynomial;
}
