/* One pulse's range compression on the CPU, with a branch in each lane. */
#include "kernels/sar/compress/compress.h"
#include "kernels/sar/vcomplex.h"

/* The sums of a stretch of inputs stay in the first-level cache. */
enum { GROUP = IMF_FEWEST_BINS, STRETCH = 64 };

IMF_INLINE vcomplex load_row(const float *rows, size_t row) {
    return (vcomplex){vf_load(rows + row * 2 * GROUP), vf_load(rows + (row * 2 + 1) * GROUP)};
}

IMF_INLINE void weigh(const imf_range_compression *constants, const imf_complex *samples, int first,
                      int count, imf_complex *restrict weighted) {
    const float *parts = &samples[first].re, *gains = constants->gains;
    if (!gains) {
        memcpy(weighted, parts, (size_t)count * sizeof *weighted);
        return;
    }
#pragma omp simd
    for (int i = 0; i < count; i++) {
        weighted[i].re = parts[2 * i] * gains[first + i];
        weighted[i].im = parts[2 * i + 1] * gains[first + i];
    }
}

/* Samples a transform's length apart fall on one input. Their phase ramps differ only by a root
 * that is the same for all inputs, so they are added up first. */
static void load_stretch(const imf_range_compression *constants, const imf_complex *samples,
                         int branch, int length, int first, vcomplex *values) {
    const int inputs = imf_compress_inputs(constants), count = IMF_MIN(inputs - first, STRETCH);
    const float *ramps = constants->cpu_table +
                         ((size_t)(branch / GROUP) * inputs + first) * 2 * GROUP + branch % GROUP;
    const float *fold_roots =
        constants->cpu_table + imf_compress_ramps_size(constants) + branch % GROUP;
    const int shift = first - constants->centre_sample;
    imf_complex weighted[STRETCH];
    weigh(constants, samples, first, count, weighted);
    if (constants->samples <= length) {
        for (int i = 0; i < count; i++)
            values[(shift + i) & (length - 1)] = vc_scale(load_row(ramps, i), weighted[i]);
        return;
    }
    vcomplex sums[STRETCH];
    for (int i = 0; i < count; i++)
        sums[i] = (vcomplex){vf_splat(weighted[i].re), vf_splat(weighted[i].im)};
    for (int fold = 1, start = first + length; start < constants->samples;
         fold++, start += length) {
        const int now = IMF_MIN(constants->samples - start, count);
        const vcomplex root = load_row(fold_roots, fold % GROUP);
        weigh(constants, samples, start, now, weighted);
        for (int i = 0; i < now; i++)
            sums[i] = (vcomplex){sums[i].re + root.re * weighted[i].re - root.im * weighted[i].im,
                                 sums[i].im + root.re * weighted[i].im + root.im * weighted[i].re};
    }
    for (int i = 0; i < count; i++) {
        const vcomplex ramp = load_row(ramps, i);
        values[(shift + i) & (length - 1)] =
            (vcomplex){sums[i].re * ramp.re - sums[i].im * ramp.im,
                       sums[i].re * ramp.im + sums[i].im * ramp.re};
    }
}

/* Weights the samples for the branches from `branch` on. */
static void load_branches(const imf_range_compression *constants, const imf_complex *samples,
                          int branch, int length, vcomplex *values) {
    const int inputs = imf_compress_inputs(constants);
    for (int first = 0; first < inputs; first += STRETCH)
        load_stretch(constants, samples, branch, length, first, values);
    for (int input = inputs; input < length; input++)
        values[(input - constants->centre_sample) & (length - 1)] =
            (vcomplex){vf_splat(0), vf_splat(0)};
}

static void halve(vcomplex *values, int half, const imf_complex *roots) {
    for (int i = 0; i < half; i++) {
        const vcomplex a = values[i], b = values[i + half];
        values[i] = vc_add(a, b);
        values[i + half] = vc_scale(vc_subtract(a, b), roots[i]);
    }
}

/* Two halvings in one pass. `roots` are `step` apart. */
IMF_INLINE void quarter(vcomplex *values, int size, const imf_complex *roots, int step) {
    for (int i = 0; i < size; i++) {
        vcomplex *v = values + i;
        const vcomplex even = vc_add(v[0], v[2 * size]), odd = vc_add(v[size], v[3 * size]);
        const vcomplex near = vc_subtract(v[0], v[2 * size]);
        const vcomplex far = {v[3 * size].im - v[size].im, v[size].re - v[3 * size].re};
        v[0] = vc_add(even, odd);
        v[size] = vc_subtract(even, odd);
        v[2 * size] = vc_add(near, far);
        v[3 * size] = vc_subtract(near, far);
        if (size > 1) {
            v[size] = vc_scale(v[size], roots[2 * i * step]);
            v[2 * size] = vc_scale(v[2 * size], roots[i * step]);
            v[3 * size] = vc_scale(v[3 * size], roots[3 * i * step]);
        }
    }
}

/* Decimation in frequency, depth first so that the small passes stay in the first-level cache.
 * `length` is a power of 4; the result is in bit-reversed order. */
static void transform(vcomplex *values, int length, const imf_complex *roots, int step) {
    if (length <= 16) {
        if (length == 16)
            quarter(values, 4, roots, step);
        for (int start = 0; start + 4 <= length; start += 4)
            quarter(values + start, 1, roots, 0);
        return;
    }
    quarter(values, length / 4, roots, step);
    for (int part = 0; part < 4; part++)
        transform(values + part * (length / 4), length / 4, roots, 4 * step);
}

static void store_branches(const vcomplex *values, int length, int branches, imf_complex *first) {
    for (int i = 0, reversed = 0; i < length; i++) {
        vc_store(first + (size_t)i * branches, values[reversed]);
        reversed ^= length - (length >> (__builtin_ctz((unsigned)i + 1) + 1));
    }
}

void IMF_SIMD(imf_compress_pulse)(const imf_range_compression *constants,
                                  const imf_complex *samples, imf_complex *profile,
                                  float *scratch) {
    const int length = imf_branch_length(constants, GROUP), branches = constants->bins / length;
    const imf_complex *roots =
        (const imf_complex *)(constants->cpu_table + imf_compress_ramps_size(constants) +
                              IMF_FOLD_ROOTS_SIZE);
    vcomplex *values = (vcomplex *)scratch;
    for (int branch = 0; branch < branches; branch += IMF_LANES) {
        load_branches(constants, samples, branch, length, values);
        if (__builtin_ctz((unsigned)length) % 2 == 0) {
            transform(values, length, roots, 1);
        } else {
            halve(values, length / 2, roots);
            transform(values, length / 2, roots, 2);
            transform(values + length / 2, length / 2, roots, 2);
        }
        store_branches(values, length, branches, profile + branch);
    }
    memcpy(profile + constants->bins, profile, IMF_PROFILE_PADDING * sizeof *profile);
}
