/* The tables from which the CPU evaluates curves. */
#include <math.h>

#include "kernels/raw/tone/formula.h"
#include "kernels/raw/tone/segments.h"

/* Turns the values at `count` nodes into the polynomial through them, lowest power first. */
static void interpolate(const double *nodes, double *terms, int count) {
    for (int order = 1; order < count; order++) /* Newton's divided differences */
        for (int i = count - 1; i >= order; i--)
            terms[i] = (terms[i] - terms[i - 1]) / (nodes[i] - nodes[i - order]);
    for (int node = count - 2; node >= 0; node--) /* multiplied out */
        for (int i = node; i < count - 1; i++)
            terms[i] -= nodes[node] * terms[i + 1];
}

void imf_transfer_tabulate(imf_transfer_constants *transfer) {
    for (int i = 0; i < IMF_POWER_OCTAVES; i++)
        transfer->octaves[i] = (float)exp2((i + 1.0 - IMF_POWER_OCTAVES) * transfer->exponent);
    double nodes[IMF_POWER_TERMS], terms[IMF_POWER_TERMS];
    for (int i = 0; i < IMF_POWER_TERMS; i++) { /* Chebyshev's, which leave an error near 1e-6 */
        nodes[i] = 1.5 + 0.5 * cos(IMF_PI * (i + 0.5) / IMF_POWER_TERMS);
        terms[i] = transfer->scale * pow(nodes[i], transfer->exponent);
    }
    interpolate(nodes, terms, IMF_POWER_TERMS);
    for (int i = 0; i < IMF_POWER_TERMS; i++)
        transfer->terms[i] = (float)terms[i];
}

static double tone_at_root(const imf_tone_constants *k, double root) {
    const vfloat grey = vf_splat((float)(root * root));
    vfloat rgb[3] = {grey, grey, grey};
    imf_tone_pixel(k, rgb, k->look);
    return rgb[1][0];
}

/* The first segment ends at the transfer function's knee, if the octaves allow. */
static void place_segments(imf_tone_constants *k) {
    const double least = 2, most = 31.98, top = k->look ? 1 / k->curve.scale : 1, end = sqrt(top);
    double low = 0.03, high = end * least / (most - least);
    for (int i = 0; i < 20; i++) {
        const double middle = (low + high) / 2;
        *(tone_at_root(k, middle) < k->transfer.slope * k->transfer.knee ? &low : &high) = middle;
    }
    const double scale = (most - 2 * least) / (end - low);
    k->segments = (imf_segment_constants){
        .top = (float)top, .scale = (float)scale, .offset = (float)fmax(most - scale * end, least)};
}

static void fit_segment(imf_tone_constants *k, int segment) {
    imf_segment_constants *fit = &k->segments;
    const double low = fmaxf(((float)(2 << segment) - fit->offset) / fit->scale, 0);
    const double high = fminf(((float)(4 << segment) - fit->offset) / fit->scale, sqrtf(fit->top));
    double nodes[IMF_SEGMENT_TERMS], terms[IMF_SEGMENT_TERMS];
    for (int i = 0; i < IMF_SEGMENT_TERMS; i++) { /* with both ends, so that the segments join */
        nodes[i] = low + (high - low) * (1 - cos(IMF_PI * i / (IMF_SEGMENT_TERMS - 1))) / 2;
        terms[i] = tone_at_root(k, nodes[i]);
    }
    interpolate(nodes, terms, IMF_SEGMENT_TERMS);
    for (int i = 0; i < IMF_SEGMENT_TERMS; i++)
        fit->terms[i][segment] = (float)terms[i];
}

/* Over colours of all kinds, some of them out of range. */
static float largest_error(const imf_tone_constants *k) {
    enum { STEPS = 1024 };
    const imf_segments segments = imf_segments_load(k);
    vfloat largest = vf_splat(0);
    for (int i = 0; i < STEPS; i += IMF_LANES) {
        vfloat linear[3], exact[3];
        for (int plane = 0; plane < 3; plane++) {
            const vint step = (vi_lanes() + i) * (1 + 202 * plane) & (STEPS - 1);
            const vfloat root = vf_from_int(step) * (1.6F / STEPS) - 0.1F;
            linear[plane] = exact[plane] = root * vf_abs(root);
        }
        imf_tone_pixel(k, exact, k->look);
        for (int plane = 0; plane < 3; plane++)
            largest =
                vf_max(largest, vf_abs(imf_segments_at(&segments, linear[plane]) - exact[plane]));
    }
    float result = 0;
    for (int lane = 0; lane < IMF_LANES; lane++)
        result = fmaxf(result, largest[lane]);
    return result;
}

void imf_tone_fit_segments(imf_tone_constants *k) {
    place_segments(k);
    for (int segment = 0; segment < IMF_SEGMENTS; segment++)
        fit_segment(k, segment);
    k->segments.usable = largest_error(k) <= 0.1F / 255;
}
