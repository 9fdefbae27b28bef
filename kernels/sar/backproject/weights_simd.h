/* The CPU's weights and coverage, where each point has its own aperture. */
#ifndef IMF_KERNELS_SAR_WEIGHTS_SIMD_H
#define IMF_KERNELS_SAR_WEIGHTS_SIMD_H

#include "kernels/sar/backproject/tile_simd.h"

static __attribute__((noinline, cold)) void settle_doubts(tile_work *work, const imf_look *look,
                                                          int vector, const vint *doubted) {
    const imf_apertures *apertures = &work->constants->apertures;
    for (int lane = 0; lane < IMF_LANES; lane++) {
        if (!(*doubted)[lane])
            continue;
        double at[3];
        imf_cell_point(work->constants, work->tile, cell_in(work, vector * IMF_LANES + lane), at);
        work->weights[vector][lane] =
            (float)imf_weigh_exactly(apertures, look, imf_times_at(apertures, at), at);
    }
}

IMF_INLINE bool any_lane(vint mask) {
#if IMF_LANES == 16
    return _mm512_movepi32_mask((__m512i)mask) != 0;
#elif defined(IMF_X86)
    return IMF_X86(movemask_ps)((vfloat)mask) != 0;
#else
    return (mask[0] | mask[1] | mask[2] | mask[3]) != 0;
#endif
}

/* Where 1 is added to less than 0.01, a series gives the reciprocal root to the last bit. */
IMF_INLINE vfloat inverse_root(vfloat radicand, bool near_one) {
    const vfloat more = radicand - 1.0f;
    return near_one ? 1.0f + more * (-0.5f + more * (0.375f - more * 0.3125f))
                    : 1.0f / vf_sqrt(radicand);
}

IMF_INLINE void weigh_pointwise_by(tile_work *work, const imf_look *look, imf_weight_model model,
                                   bool tapered) {
    const imf_tile *tile = work->tile;
    float most_added = model.square * tile->radius * tile->radius;
    for (int axis = 0; axis < 3; axis++)
        most_added += fabsf(model.growth[axis]) * tile->half[axis];
    for (int vector = 0; vector < work->vectors; vector++) {
        const offset_vector at = work->offsets[vector];
        const vfloat inverse =
            inverse_root(IMF_WEIGHT_RADICAND(model, at.x, at.y, at.z, at.n), most_added < 0.01f);
        const vfloat change = IMF_WEIGHT_CHANGE(model, at.x, at.y, at.z, inverse);
        const vfloat size = vf_abs(model.place + change);
        const vint doubted = (size > model.inside) & (size < model.outside);
        work->weights[vector] = vf_select(size > model.inside, vf_splat(0),
                                          tapered ? IMF_TAPER_AT(model, change) : vf_splat(1));
        if (__builtin_expect(any_lane(doubted), false))
            settle_doubts(work, look, vector, &doubted);
    }
}

static void weigh_smoothly(tile_work *work, imf_weight_model model) {
    const float slopes[3] = {imf_weight_slope(&model, 0), imf_weight_slope(&model, 1),
                             imf_weight_slope(&model, 2)};
    for (int vector = 0; vector < work->vectors; vector++) {
        const offset_vector *at = &work->offsets[vector];
        const vfloat change = at->x * slopes[0] + at->y * slopes[1] + at->z * slopes[2];
        work->weights[vector] = IMF_CUBIC_AT(model.taper, change);
    }
}

/* Sets work->weights for a fast pair whose weighting is not even, and adds them to the coverage. */
static void weigh_points(tile_work *work, const imf_look *look, const imf_pair *pair) {
    if (pair->weighting == IMF_WEIGHTS_SMOOTH)
        weigh_smoothly(work, pair->weights);
    else if (work->constants->apertures.taper.count > 1)
        weigh_pointwise_by(work, look, pair->weights, true);
    else
        weigh_pointwise_by(work, look, pair->weights, false);
    if (!work->has_run_coverage)
        memset(work->run_coverage, 0, (size_t)work->vectors * sizeof(vfloat));
    work->has_run_coverage = true;
    const float weight = (float)look->coverage;
    for (int vector = 0; vector < work->vectors; vector++)
        work->run_coverage[vector] += weight * work->weights[vector];
}

/* Moves what the tile has gathered to the image's coverage. */
static void add_coverage(tile_work *work, double *coverage) {
    const double *common = work->common_coverage;
    for (int slot = 0; slot < work->vectors * IMF_LANES; slot++) {
        const imf_cell cell = cell_in(work, slot);
        if (!cell.real)
            continue;
        const double i = cell.at[0] - work->tile->middle[0], j = cell.at[1] - work->tile->middle[1];
        const double column[3] = IMF_CUBIC_IN_COLUMN(common, i);
        double sum = IMF_CUBIC_IN_ROW(column, common, j);
        if (work->has_run_coverage)
            sum += work->run_coverage[slot / IMF_LANES][slot % IMF_LANES];
        if (work->has_positions) {
            sum += work->coverage[slot];
            work->coverage[slot] = 0;
        }
        coverage[imf_cell_index(work->constants, work->tile, cell)] += sum;
    }
    memset(work->common_coverage, 0, sizeof work->common_coverage);
    work->has_run_coverage = false;
}

#endif
