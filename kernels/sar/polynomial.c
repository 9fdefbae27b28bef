#include "base/polynomial.h"

#include <math.h>

#include "base/interpolate.h"

enum { TERMS = IMF_POLYNOMIAL_TERMS };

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
        imf_interpolate(nodes[1], TERMS, values + m * TERMS, 1);
    }
    imf_polynomial polynomial;
    for (int n = 0; n < TERMS; n++) {
        imf_interpolate(nodes[0], TERMS, values + n, TERMS);
        for (int m = 0; m < TERMS; m++)
            polynomial.terms[m][n] = values[m * TERMS + n];
    }
    return polynomial;
}
