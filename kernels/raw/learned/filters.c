#include <string.h>

#include "kernels/raw/learned/network.h"

/* For finite values. */
static float from_half(uint16_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float size = (float)(exponent ? (fraction + 1024) / 2.0 * (1U << exponent) : fraction);
    return (bits >> 15 ? -size : size) * 0x1p-24F;
}

static void transform_taps(const float taps[3], float terms[4]) {
    terms[0] = taps[0];
    terms[1] = (taps[0] + taps[1] + taps[2]) / 2;
    terms[2] = (taps[0] - taps[1] + taps[2]) / 2;
    terms[3] = taps[2];
}

/* The nine taps lie `step` apart. */
static void transform_filter(const uint16_t *weights, int step, float terms[4][4]) {
    float rows[3][4];
    for (int y = 0; y < 3; y++) {
        float taps[3];
        for (int x = 0; x < 3; x++)
            taps[x] = from_half(weights[(3 * y + x) * step]);
        transform_taps(taps, rows[y]);
    }
    for (int x = 0; x < 4; x++)
        transform_taps((const float[]){rows[0][x], rows[1][x], rows[2][x]}, terms[x]);
}

void imf_net_make_filters(const uint16_t weights[IMF_NET_WEIGHTS], imf_net_filters *filters) {
    memset(filters, 0, sizeof *filters);
    for (int layer = 0; layer < IMF_NET_LAYERS; layer++) {
        const int inputs = layer == 0 ? IMF_NET_FEATURES : IMF_NET_WIDTH;
        const int outputs = layer == IMF_NET_LAYERS - 1 ? IMF_NET_OUTPUTS : IMF_NET_WIDTH;
        for (int i = 0; i < inputs * outputs; i++) {
            const int in = i / outputs, out = i % outputs;
            float terms[4][4]; /* [x][y] */
            transform_filter(&weights[imf_net_weights_before(layer) + 9 * inputs * out + in],
                             inputs, terms);
            for (int term = 0; term < 16; term++)
                filters->values[layer][term][in][out] = terms[term % 4][term / 4];
        }
    }
}
