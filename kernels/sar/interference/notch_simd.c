/* One round of notching on the CPU. */
#include <string.h>

#include "kernels/sar/interference/notch.h"

static float highest_power(const imf_complex *spectrum, int first, int end) {
    const float *parts = &spectrum->re;
    float highest = 0;
#pragma omp simd reduction(max : highest)
    for (int bin = first; bin < end; bin++) {
        const float power =
            parts[2 * bin] * parts[2 * bin] + parts[2 * bin + 1] * parts[2 * bin + 1];
        highest = IMF_MAX(highest, power);
    }
    return highest;
}

static float find_level(const imf_notching *constants, const imf_complex *spectrum) {
    const int bins = constants->bins;
    float highest[IMF_NOTCH_SEGMENTS];
    for (int segment = 0; segment < IMF_NOTCH_SEGMENTS; segment++) {
        const int first = imf_segment_start(constants, segment);
        const int end = imf_segment_start(constants, segment + 1);
        const float before_wrap = highest_power(spectrum, first, IMF_MIN(end, bins));
        const float after_wrap = highest_power(spectrum, IMF_MAX(first - bins, 0), end - bins);
        highest[segment] = IMF_MAX(before_wrap, after_wrap);
    }
    return imf_echo_level(highest);
}

static int strongest_bin(const imf_complex *spectrum, int bins) {
    int strongest = 0;
    float highest = 0;
    for (int bin = 0; bin < bins; bin++) {
        if (imf_bin_power(spectrum[bin]) > highest) {
            highest = imf_bin_power(spectrum[bin]);
            strongest = bin;
        }
    }
    return strongest;
}

static imf_complex project(const float *envelope, const float *re, const float *im, int count) {
    float sum_re = 0, sum_im = 0;
#pragma omp simd reduction(+ : sum_re, sum_im)
    for (int n = 0; n < count; n++) {
        sum_re += envelope[n] * re[n];
        sum_im += envelope[n] * im[n];
    }
    return (imf_complex){sum_re, sum_im};
}

static void subtract_tone(const imf_notching *constants, int bin, float spared,
                          imf_complex *samples, float *scratch) {
    const int count = constants->samples;
    float *restrict re = scratch, *restrict im = scratch + count;
    for (int n = 0; n < count; n++) {
        const imf_complex value = imf_complex_product(samples[n], imf_tone_root(constants, bin, n));
        re[n] = value.re;
        im[n] = value.im;
    }
    imf_complex parts[IMF_NOTCH_TERMS];
    for (int term = 0; term < constants->terms; term++)
        parts[term] = imf_interfering_part(
            constants, project(constants->envelopes + (size_t)term * count, re, im, count), spared);
    memset(scratch, 0, 2 * (size_t)count * sizeof *scratch);
    for (int term = 0; term < constants->terms; term++) {
        const float *envelope = constants->envelopes + (size_t)term * count;
#pragma omp simd
        for (int n = 0; n < count; n++) {
            re[n] += parts[term].re * envelope[n];
            im[n] += parts[term].im * envelope[n];
        }
    }
    for (int n = 0; n < count; n++) {
        const imf_complex root = imf_tone_root(constants, bin, n);
        samples[n].re -= re[n] * root.re + im[n] * root.im;
        samples[n].im -= im[n] * root.re - re[n] * root.im;
    }
}

bool IMF_SIMD(imf_notch_pulse)(const imf_notching *constants, int round,
                               const imf_complex *spectrum, imf_complex *samples, float *scratch) {
    const float level = find_level(constants, spectrum);
    const float peak = highest_power(spectrum, 0, constants->bins);
    if (!imf_is_disturbed(peak, level, round))
        return false;
    if (constants->terms > 0) {
        subtract_tone(constants, strongest_bin(spectrum, constants->bins),
                      imf_spared_power(peak, level), samples, scratch);
        return true;
    }
    for (int k = 0; k < constants->samples; k++)
        if (imf_bin_power(samples[k]) > IMF_NOTCH_SKIRT * level)
            samples[k] = (imf_complex){0, 0};
    return false;
}
