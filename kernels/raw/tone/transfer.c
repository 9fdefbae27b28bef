#include <math.h>

#include "kernels/raw/tone/tone.h"

/* Interpolates at Chebyshev nodes, which leaves an error near 1e-6. */
static void fit_mantissa(imf_transfer_constants *transfer) {
    enum { N = IMF_POWER_TERMS };
    double nodes[N], terms[N];
    for (int i = 0; i < N; i++) {
        nodes[i] = 1.5 + 0.5 * cos(IMF_PI * (i + 0.5) / N);
        terms[i] = transfer->scale * pow(nodes[i], transfer->exponent);
    }
    for (int order = 1; order < N; order++) /* Newton's divided differences */
        for (int i = N - 1; i >= order; i--)
            terms[i] = (terms[i] - terms[i - 1]) / (nodes[i] - nodes[i - order]);
    for (int node = N - 2; node >= 0; node--) /* multiplied out */
        for (int i = node; i < N - 1; i++)
            terms[i] -= nodes[node] * terms[i + 1];
    for (int i = 0; i < N; i++)
        transfer->terms[i] = (float)terms[i];
}

void imf_transfer_tabulate(imf_transfer_constants *transfer) {
    for (int i = 0; i < IMF_POWER_OCTAVES; i++)
        transfer->octaves[i] = (float)exp2((i + 1.0 - IMF_POWER_OCTAVES) * transfer->exponent);
    fit_mantissa(transfer);
}
