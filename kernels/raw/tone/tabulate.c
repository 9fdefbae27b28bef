/* The tables from which the CPU evaluates curves. */
#include <math.h>

#include "base/interpolate.h"
#include "kernels/raw/tone/transfer.h"

void imf_transfer_tabulate(imf_transfer_constants *transfer) {
    for (int i = 0; i < IMF_POWER_OCTAVES; i++)
        transfer->octaves[i] = (float)exp2((i + 1.0 - IMF_POWER_OCTAVES) * transfer->exponent);
    double nodes[IMF_POWER_TERMS], terms[IMF_POWER_TERMS];
    for (int i = 0; i < IMF_POWER_TERMS; i++) { /* Chebyshev's, which leave an error near 1e-6 */
        nodes[i] = 1.5 + 0.5 * cos(IMF_PI * (i + 0.5) / IMF_POWER_TERMS);
        terms[i] = transfer->scale * pow(nodes[i], transfer->exponent);
    }
    imf_interpolate(nodes, IMF_POWER_TERMS, terms, 1);
    for (int i = 0; i < IMF_POWER_TERMS; i++)
        transfer->terms[i] = (float)terms[i];
}

static double tone_at(const imf_tone_constants *k, double linear) {
    return imf_transfer_encode(&k->transfer, vf_saturate(vf_splat((float)linear)))[0];
}

/* The last segment ends at white, and the first at the transfer function's knee if it can. */
static void place_segments(imf_tone_constants *k) {
    const double end = 1 << IMF_SEGMENTS;
    const double scale = (end - 2) / (1 - IMF_CLAMP(k->transfer.knee, 1e-4, 1 / (end - 1)));
    k->segments = (imf_segment_constants){.scale = (float)scale, .offset = (float)(end - scale)};
}

/* A segment's argument runs from -1 to 1. */
static double tone_in_segment(const imf_tone_constants *k, int segment, double argument) {
    return tone_at(k,
                   (ldexp(1.5 + argument / 2, segment) - k->segments.offset) / k->segments.scale);
}

/* Returns the largest error. */
static double fit_segment(imf_tone_constants *k, int segment) {
    enum { TERMS = IMF_SEGMENT_TERMS, CHECKS = 32 };
    const double first = segment ? -1 : 2 * k->segments.offset - 3; /* black */
    double nodes[TERMS], terms[TERMS], largest = 0;
    for (int i = 0; i < TERMS; i++) { /* with both ends, so that the segments join */
        nodes[i] = first + (1 - first) * (1 - cos(IMF_PI * i / (TERMS - 1))) / 2;
        terms[i] = tone_in_segment(k, segment, nodes[i]);
    }
    imf_interpolate(nodes, TERMS, terms, 1);
    for (int i = 0; i < TERMS; i++) {
        terms[i] = round(IMF_CLAMP(terms[i] * 0x1p15, INT16_MIN, INT16_MAX));
        const uint16_t bits = (uint16_t)(int)terms[i];
        k->segments.terms[i][0][segment] = bits & 0xFF;
        k->segments.terms[i][1][segment] = bits >> 8;
    }
    for (int check = 0; check <= CHECKS; check++) {
        const double argument = 2.0 * check / CHECKS - 1;
        double sum = 0;
        for (int i = TERMS - 1; i >= 0; i--)
            sum = sum * argument + terms[i] * 0x1p-15;
        largest = fmax(largest, fabs(fmax(sum, 0) - tone_in_segment(k, segment, argument)));
    }
    return largest;
}

void imf_tone_fit_segments(imf_tone_constants *k) {
    double largest = 0;
    place_segments(k);
    for (int segment = 0; segment < IMF_SEGMENTS; segment++)
        largest = fmax(largest, fit_segment(k, segment));
    k->segments.usable = largest <= 0.05 / 255;
}
