/* The CPU's inner loop: interpolates a profile at a batch of places, turns, and adds. */
#ifndef IMF_KERNELS_SAR_LOOKUP_SIMD_H
#define IMF_KERNELS_SAR_LOOKUP_SIMD_H

#include "kernels/sar/backproject/exact.h"
#include "kernels/sar/vcomplex.h"

enum { BATCH_VECTORS = 32, BATCH_POINTS = BATCH_VECTORS * IMF_LANES };

/* As in imf_place. Places are found in one loop and used in another: the taps then come from memory
 * as scalars, which costs less than taking them out of a vector. */
typedef struct __attribute__((aligned(64))) {
    uint32_t taps[BATCH_POINTS];
    float fractions[BATCH_POINTS], turns[BATCH_POINTS];
} place_batch;

/* Bins `taps[lane]` and the next, for each lane. One 16-byte load a lane and a transposition beat
 * gathers threefold, and unlike a load and a permute they work for any look direction. */
IMF_INLINE void load_two_bins(const imf_complex *profile, const uint32_t *taps, vcomplex bins[2]) {
#ifdef IMF_X86
    vfloat rows[4];
    for (int row = 0; row < 4; row++) {
#define QUARTER(which) _mm_loadu_ps(&profile[taps[row + 4 * (which)]].re)
#if IMF_LANES == 16
        rows[row] = _mm512_broadcast_f32x4(QUARTER(0));
        rows[row] = _mm512_mask_broadcast_f32x4(rows[row], 0x00F0, QUARTER(1));
        rows[row] = _mm512_mask_broadcast_f32x4(rows[row], 0x0F00, QUARTER(2));
        rows[row] = _mm512_mask_broadcast_f32x4(rows[row], 0xF000, QUARTER(3));
#elif IMF_LANES == 8
        rows[row] = _mm256_insertf128_ps(_mm256_castps128_ps256(QUARTER(0)), QUARTER(1), 1);
#else
        rows[row] = QUARTER(0);
#endif
#undef QUARTER
    }
    const vfloat first01 = IMF_X86(shuffle_ps)(rows[0], rows[1], 0x44);
    const vfloat first23 = IMF_X86(shuffle_ps)(rows[2], rows[3], 0x44);
    const vfloat next01 = IMF_X86(shuffle_ps)(rows[0], rows[1], 0xEE);
    const vfloat next23 = IMF_X86(shuffle_ps)(rows[2], rows[3], 0xEE);
    bins[0].re = IMF_X86(shuffle_ps)(first01, first23, 0x88);
    bins[0].im = IMF_X86(shuffle_ps)(first01, first23, 0xDD);
    bins[1].re = IMF_X86(shuffle_ps)(next01, next23, 0x88);
    bins[1].im = IMF_X86(shuffle_ps)(next01, next23, 0xDD);
#elif defined(__aarch64__)
    vfloat rows[4];
    for (int row = 0; row < 4; row++)
        rows[row] = vf_load(&profile[taps[row]].re);
    vf_transpose(rows);
    bins[0] = (vcomplex){rows[0], rows[1]};
    bins[1] = (vcomplex){rows[2], rows[3]};
#else
    for (int bin = 0; bin < 2; bin++) {
        const imf_complex a = profile[taps[0] + bin], b = profile[taps[1] + bin];
        const imf_complex c = profile[taps[2] + bin], d = profile[taps[3] + bin];
        bins[bin] = (vcomplex){{a.re, b.re, c.re, d.re}, {a.im, b.im, c.im, d.im}};
    }
#endif
}

IMF_INLINE vcomplex interpolate(const imf_complex *profile, const uint32_t *taps, vfloat fraction,
                                bool cubic) {
    vcomplex bins[4];
    load_two_bins(profile, taps, bins);
    if (!cubic)
        return (vcomplex){bins[0].re + fraction * (bins[1].re - bins[0].re),
                          bins[0].im + fraction * (bins[1].im - bins[0].im)};
    load_two_bins(profile + 2, taps, bins + 2);
    const vfloat rest = 1.0f - fraction, weights[4] = IMF_SPLINE_WEIGHTS(fraction, rest);
    vcomplex value = {bins[0].re * weights[0], bins[0].im * weights[0]};
    for (int tap = 1; tap < 4; tap++) {
        value.re += bins[tap].re * weights[tap];
        value.im += bins[tap].im * weights[tap];
    }
    return value;
}

IMF_INLINE void add_places_with(const place_batch *places, int vectors, const imf_complex *profile,
                                float weight, const vfloat *weights, vcomplex *restrict sums,
                                bool cubic, bool fine) {
    const rotor_terms terms = rotor_terms_of(weight, fine);
    for (int vector = 0; vector < vectors; vector++) {
        const int at = vector * IMF_LANES;
        const vcomplex value =
            interpolate(profile, places->taps + at, vf_load(places->fractions + at), cubic);
        vcomplex turn = rotor(&terms, vf_load(places->turns + at), fine);
        if (weights)
            turn = (vcomplex){turn.re * weights[vector], turn.im * weights[vector]};
        sums[vector].re = sums[vector].re + value.re * turn.re - value.im * turn.im;
        sums[vector].im = sums[vector].im + value.im * turn.re + value.re * turn.im;
    }
}

/* `weights` is NULL, or has one more for each point. */
static __attribute__((noinline)) void add_places(const imf_backprojection *constants,
                                                 const place_batch *places, int vectors,
                                                 const imf_complex *profile, float weight,
                                                 const vfloat *weights, vcomplex *sums) {
    const bool cubic = constants->lookup != IMF_LOOKUP_LINEAR;
    if (cubic && constants->fine_sine)
        add_places_with(places, vectors, profile, weight, weights, sums, true, true);
    else if (cubic)
        add_places_with(places, vectors, profile, weight, weights, sums, true, false);
    else if (constants->fine_sine)
        add_places_with(places, vectors, profile, weight, weights, sums, false, true);
    else
        add_places_with(places, vectors, profile, weight, weights, sums, false, false);
}

#endif
