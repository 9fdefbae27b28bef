/* The CPU's fastest loop, for a plane model whose patches each span few bins. The bins under the
 * tile are staged as polynomials in the fraction. A patch then takes each term with one load and
 * one permutation. */
#ifndef IMF_KERNELS_SAR_STAGED_SIMD_H
#define IMF_KERNELS_SAR_STAGED_SIMD_H

#include "kernels/sar/backproject/tile_simd.h"

/* The most bins that a patch may span. Without a fast permutation the loop is not used. */
enum {
    WIDEST_WINDOW = IMF_LANES == 16 ? IMF_AVX512_PATCH_BINS
    : IMF_LANES == 8                ? IMF_AVX2_PATCH_BINS
                                    : 0,
    FIXED_ONE = 1 << 16
};

/* The first bin of each patch's window, in fixed point: a line in the patch's column and row. */
typedef struct {
    int first, across, down;
    int width;             /* bins that hold every patch's positions */
    const float *rounders; /* ROUNDER less each staged bin, counted from the centre bin */
} window_line;

/* `first_bin` is the first staged bin, counted from the centre bin as positions are. */
IMF_INLINE window_line window_line_of(const tile_work *work, const imf_plane_model *model,
                                      int first_bin) {
    const patch_layout *patches = &work->patches;
    const float i = work->tile->middle[0], j = work->tile->middle[1], *p = model->position;
    const float across = p[1] * (float)(patches->width - 1);
    const float down = p[4] * (float)(patches->height - 1);
    const float lowest = p[0] - i * p[1] - j * p[4] + IMF_MIN(across, 0) + IMF_MIN(down, 0) -
                         imf_position_bend(model, work->tile);
    const float width = imf_patch_bins(model, work->tile, patches->width, patches->height);
    if (!(width < WIDEST_WINDOW + 1))
        return (window_line){.width = WIDEST_WINDOW + 1};
    return (window_line){(int)((lowest - (float)first_bin) * FIXED_ONE),
                         (int)(p[1] * (float)patches->width * FIXED_ONE),
                         (int)(p[4] * (float)patches->height * FIXED_ONE), (int)width,
                         work->rounders + MOST_STAGED_BINS + first_bin};
}

/* The real and the imaginary parts of IMF_LANES bins. */
IMF_INLINE vcomplex load_parts(const imf_complex *bins) {
    const vfloat low = vf_load(&bins->re), high = vf_load(&bins[IMF_LANES / 2].re);
#if IMF_LANES == 16
    return (vcomplex){_mm512_permutex2var_ps(low, (__m512i)(2 * vi_lanes()), high),
                      _mm512_permutex2var_ps(low, (__m512i)(2 * vi_lanes() + 1), high)};
#elif IMF_LANES == 8
    return (vcomplex){
        (vfloat)_mm256_permute4x64_pd((__m256d)_mm256_shuffle_ps(low, high, 0x88), 0xD8),
        (vfloat)_mm256_permute4x64_pd((__m256d)_mm256_shuffle_ps(low, high, 0xDD), 0xD8)};
#else
    return (vcomplex){{low[0], low[2], high[0], high[2]}, {low[1], low[3], high[1], high[3]}};
#endif
}

/* One part of the bins from `bin` on, as polynomials in the fraction less a half. */
IMF_INLINE void stage_part(tile_work *work, int part, int bin, const vfloat taps[4], float weight,
                           bool cubic) {
    vfloat terms[4] = {(taps[0] + taps[1]) * (weight / 2), (taps[1] - taps[0]) * weight};
    if (cubic) {
        const vfloat outer = taps[0] + taps[3], inner = taps[1] + taps[2];
        const vfloat outer_rise = taps[3] - taps[0], inner_rise = taps[2] - taps[1];
        terms[0] = (outer + 23.0f * inner) * (weight * (1.0f / 48));
        terms[1] = (outer_rise + 5.0f * inner_rise) * (weight / 8);
        terms[2] = (outer - inner) * (weight / 4);
        terms[3] = (outer_rise - 3.0f * inner_rise) * (weight * (1.0f / 6));
    }
    for (int term = 0; term < (cubic ? 4 : 2); term++)
        vf_store(&work->staged[2 * term + part][bin], terms[term]);
}

IMF_INLINE void stage_bins(tile_work *work, const imf_complex *bins, int count, float weight,
                           bool cubic) {
    for (int bin = 0; bin < count; bin += IMF_LANES) {
        vfloat re[4] = {0}, im[4] = {0};
        for (int tap = 0; tap < (cubic ? 4 : 2); tap++) {
            const vcomplex parts = load_parts(bins + bin + tap);
            re[tap] = parts.re;
            im[tap] = parts.im;
        }
        stage_part(work, 0, bin, re, weight, cubic);
        stage_part(work, 1, bin, im, weight, cubic);
    }
}

IMF_INLINE vfloat pick(const float *window, vint index, bool wide) {
#if IMF_LANES == 16
    if (wide)
        return _mm512_permutex2var_ps(vf_load(window), (__m512i)index, vf_load(window + IMF_LANES));
#endif
    (void)wide;
    return vf_permute(vf_load(window), index);
}

/* What is fixed at compile time. */
typedef struct {
    bool fine, cubic, wide;
    imf_weighting weighting;
} staged_variant;

/* One addition of the window's rounder finds each lane's place in that window. */
IMF_INLINE vcomplex look_up_staged(const tile_work *work, window_line line, int first,
                                   vfloat position, staged_variant variant) {
    const vfloat rounded = position + line.rounders[first];
    const vfloat f = position - (rounded - line.rounders[first]);
    vfloat parts[2];
    for (int part = 0; part < 2; part++) {
        const int top = variant.cubic ? 3 : 1;
        parts[part] = pick(&work->staged[2 * top + part][first], (vint)rounded, variant.wide);
        for (int term = top - 1; term >= 0; term--)
            parts[part] = parts[part] * f +
                          pick(&work->staged[2 * term + part][first], (vint)rounded, variant.wide);
    }
    return (vcomplex){parts[0], parts[1]};
}

IMF_INLINE void add_staged_by(tile_work *work, const imf_plane_model *model, window_line line,
                              const profile_view *profile, staged_variant variant) {
    const rotor_terms terms = rotor_terms_of(1, false);
    const int across = work->patches.across, down = work->patches.down;
    const float width = (float)work->patches.width, height = (float)work->patches.height;
    const imf_plane_model own = *model;
    const float *cubic = variant.weighting == IMF_WEIGHTS_SMOOTH ? profile->cubic : own.phase;
    const vfloat *weights = profile->weights;
    vfloat i = work->patches.i;
    for (int column = 0, vector = 0; column < across; column++, i += width) {
        const vfloat phase[3] = IMF_CUBIC_IN_COLUMN(own.phase, i);
        const vfloat position[3] = IMF_CUBIC_IN_COLUMN(own.position, i);
        const vfloat weight[3] = IMF_CUBIC_IN_COLUMN(cubic, i);
        vfloat j = work->patches.j;
        int first = line.first + column * line.across;
        for (int row = 0; row < down; row++, vector++, first += line.down, j += height) {
            const vfloat bins = position[0] + j * (position[1] + j * position[2]);
            const vcomplex value =
                look_up_staged(work, line, IMF_MAX(first, 0) / FIXED_ONE, bins, variant);
            vcomplex turn = rotor(&terms,
                                  wrapped(variant.fine ? IMF_CUBIC_IN_ROW(phase, own.phase, j)
                                                       : own.phase[0] + bins * own.phase[1]),
                                  false);
            if (variant.weighting != IMF_WEIGHTS_EVEN) {
                const vfloat scale = variant.weighting == IMF_WEIGHTS_SMOOTH
                                         ? IMF_CUBIC_IN_ROW(weight, cubic, j)
                                         : weights[vector];
                turn = (vcomplex){turn.re * scale, turn.im * scale};
            }
            vcomplex *sum = &work->sums[vector];
            sum->re = sum->re + value.re * turn.re - value.im * turn.im;
            sum->im = sum->im + value.im * turn.re + value.re * turn.im;
        }
    }
}

/* Each of these fixes one more choice. */
IMF_INLINE void add_staged_weighted(tile_work *work, const imf_plane_model *model, window_line line,
                                    const profile_view *profile, bool fine, bool cubic, bool wide) {
    if (profile->cubic)
        add_staged_by(work, model, line, profile,
                      (staged_variant){fine, cubic, wide, IMF_WEIGHTS_SMOOTH});
    else if (profile->weights)
        add_staged_by(work, model, line, profile,
                      (staged_variant){fine, cubic, wide, IMF_WEIGHTS_POINTWISE});
    else
        add_staged_by(work, model, line, profile,
                      (staged_variant){fine, cubic, wide, IMF_WEIGHTS_EVEN});
}

IMF_INLINE void add_staged_windowed(tile_work *work, const imf_plane_model *model, window_line line,
                                    const profile_view *profile, bool fine, bool cubic) {
    if (WIDEST_WINDOW > IMF_LANES && line.width > IMF_LANES)
        add_staged_weighted(work, model, line, profile, fine, cubic, true);
    else
        add_staged_weighted(work, model, line, profile, fine, cubic, false);
}

/* Returns false, and adds nothing, if the pair does not suit this loop. */
static bool add_staged(tile_work *work, const imf_pair *pair, imf_plane_model model,
                       const profile_view *profile) {
    const imf_backprojection *constants = work->constants;
    const bool fine = constants->model == IMF_MODEL_FINE_PLANE;
    const int first = (pair->centre_tap + pair->lowest) & profile->wrap_mask;
    if (WIDEST_WINDOW == 0 || constants->fine_sine ||
        pair->count > MOST_STAGED_BINS - WIDEST_WINDOW || first + pair->count > constants->bins ||
        (size_t)first + (size_t)pair->count + IMF_LANES + 2 > profile->readable)
        return false;
    const window_line line = window_line_of(work, &model, pair->lowest);
    if (line.width > WIDEST_WINDOW)
        return false;
    model.position[0] -= 0.5f; /* so that rounding finds the bin below */
    if (!fine)
        model.phase[0] += 0.5f * model.phase[1];
    if (constants->lookup == IMF_LOOKUP_LINEAR) {
        stage_bins(work, profile->bins + first, pair->count, profile->weight, false);
        if (fine)
            add_staged_windowed(work, &model, line, profile, true, false);
        else
            add_staged_windowed(work, &model, line, profile, false, false);
    } else {
        stage_bins(work, profile->bins + first, pair->count, profile->weight, true);
        if (fine)
            add_staged_windowed(work, &model, line, profile, true, true);
        else
            add_staged_windowed(work, &model, line, profile, false, true);
    }
    return true;
}

static void prepare_staging(tile_work *work) {
    for (int i = 0; i < 2 * MOST_STAGED_BINS; i++)
        work->rounders[i] = ROUNDER - (float)(i - MOST_STAGED_BINS);
}

#endif
