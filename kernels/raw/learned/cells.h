/* The two ends of the network, for one cell on either device. (x, y) is the cell's red site. */
#ifndef IMF_KERNELS_RAW_LEARNED_CELLS_H
#define IMF_KERNELS_RAW_LEARNED_CELLS_H

#include <math.h>

#include "kernels/raw/lanes.h"
#include "kernels/raw/learned/network.h"

IMF_FORMULA float imf_net_root(const imf_net_constants *k, float light) {
    const float lifted = light + k->pedestal;
    return copysignf(sqrtf(fabsf(lifted)), lifted);
}

IMF_FORMULA float imf_net_light(const imf_net_constants *k, float root) {
    return root * fabsf(root) - k->pedestal;
}

IMF_FORMULA float imf_net_between(float a, float b, float share) {
    return a + share * (b - a);
}

IMF_FORMULA float imf_net_gain_at(const imf_net_gains *gains, const imf_net_constants *k, int x,
                                  int y, int colour) {
    const float last = IMF_NET_GAIN_NODES - 1.001F;
    const float u = IMF_CLAMP((float)x * k->nodes_a_column, 0.0F, last);
    const float v = IMF_CLAMP((float)y * k->nodes_a_row, 0.0F, last);
    const int column = (int)u, row = (int)v;
    float rows[2];
    for (int i = 0; i < 2; i++)
        rows[i] = imf_net_between(gains->values[row + i][column][colour],
                                  gains->values[row + i][column + 1][colour], u - (float)column);
    return imf_net_between(rows[0], rows[1], v - (float)row);
}

/* What the 3 x 3 cells around one hold. */
typedef struct {
    float sites[4];
    float right[4], below[4]; /* how much brighter those cells' sites are */
    float levels[3];          /* each colour's mean */
    float activity;           /* about the mean size of a difference; zero in a flat colour */
} imf_net_surroundings;

IMF_FORMULA imf_net_surroundings imf_net_survey(const imf_planes *roots, int x, int y) {
    const float *red = imf_planes_at(roots, 0, x, y);
    imf_net_surroundings near;
    float means[4], sizes[4];
    IMF_UNROLL
    for (int site = 0; site < 4; site++) {
        const float *centre = red + site / 2 * roots->stride + site % 2;
        float steps[9], sum = 0, size = 0;
        IMF_UNROLL
        for (int i = 0; i < 9; i++) {
            steps[i] = centre[(i / 3 * 2 - 2) * roots->stride + (i % 3 * 2 - 2)] - *centre;
            sum += steps[i];
            size += fabsf(steps[i]);
        }
        near.sites[site] = *centre, near.right[site] = steps[5], near.below[site] = steps[7];
        means[site] = *centre + sum * (1.0F / 9), sizes[site] = size;
    }
    near.levels[0] = means[0], near.levels[2] = means[3];
    near.levels[1] = (means[1] + means[2]) / 2;
    near.activity =
        (sizes[0] + sizes[1] + sizes[2] + sizes[3]) / 32 + fabsf(near.sites[1] - near.sites[2]) / 8;
    return near;
}

/* Colour and noise are given only as far as there is activity, so that a flat colour has none. */
IMF_FORMULA void imf_net_features(const imf_planes *roots, const imf_net_constants *k,
                                  const imf_net_gains *gains, int x, int y,
                                  float features[IMF_NET_FEATURES]) {
    const imf_net_surroundings near = imf_net_survey(roots, x, y);
    const float total = fabsf(near.levels[0]) + fabsf(near.levels[1]) + fabsf(near.levels[2]);
    const float gate = near.activity / (near.activity + total / 32 + 1e-12F);
    const float green = (near.sites[1] + near.sites[2]) / 2;
    IMF_UNROLL
    for (int site = 0; site < 4; site++)
        features[site] = near.right[site], features[4 + site] = near.below[site];
    features[8] = near.sites[1] - near.sites[2];
    features[9] = near.activity;
    features[10] = gate * (near.sites[0] - green) / 2;
    features[11] = gate * (near.sites[3] - green) / 2;
    features[12] = gate * green / 4;
    IMF_UNROLL
    for (int colour = 0; colour < 3; colour++) {
        const float gain = gains ? imf_net_gain_at(gains, k, x, y, colour) : 1;
        const float level = imf_net_light(k, near.levels[colour]), light = IMF_MAX(level, 0.0F);
        const float variance = gain * (k->shot[colour] * light + gain * k->read[colour]);
        const float noise = sqrtf(variance / (light + k->pedestal)) / 2;
        features[13 + colour] = 2 * IMF_MIN(noise, 4 * near.activity);
    }
    const float most = 256; /* with this, no layer overflows a 16-bit float */
    IMF_UNROLL
    for (int i = 0; i < IMF_NET_FEATURES; i++) {
        const float scaled = IMF_MIN(IMF_NET_SCALE * features[i], most);
        features[i] = IMF_MAX(scaled, -most);
    }
}

/* Turns one colour's corrections at the four sites into its light there. */
IMF_FORMULA void imf_net_correct(const imf_planes *mosaic, const imf_net_constants *k, int x, int y,
                                 int colour, float values[4]) {
    const float *red = imf_planes_at(mosaic, 0, x, y);
    const float upper = red[colour == 2 ? mosaic->stride + 1 : colour];
    const float lower = colour == 1 ? red[mosaic->stride] : upper;
    const float first = imf_net_root(k, upper), second = imf_net_root(k, lower);
    IMF_UNROLL
    for (int site = 0; site < 4; site++) {
        const float nearest = site == 1 ? first : site == 2 ? second : (first + second) / 2;
        const bool kept = !k->denoises && site / 2 + site % 2 == colour;
        const float found = imf_net_light(k, nearest + values[site] / IMF_NET_SCALE);
        values[site] = !kept ? found : site == 2 ? lower : upper;
    }
}

/* The grain of a site, whose own colour the network has found to be `found`. */
IMF_FORMULA float imf_net_grain(const imf_planes *mosaic, const imf_net_constants *k, int x, int y,
                                int site, float found) {
    return k->grain * (*imf_planes_at(mosaic, 0, x + site % 2, y + site / 2) - found);
}

#endif
