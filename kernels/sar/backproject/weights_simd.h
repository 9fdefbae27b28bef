/* The CPU's weights and coverage, where each point has its own aperture. */
#ifndef IMF_KERNELS_SAR_WEIGHTS_SIMD_H
#define IMF_KERNELS_SAR_WEIGHTS_SIMD_H

#include "kernels/sar/backproject/tile_simd.h"

/* A point's weight, without the pulse's own. */
static double weigh_slot_exactly(const tile_work *work, const imf_look *look, int slot) {
    const imf_apertures *apertures = &work->constants->apertures;
    double at[3];
    imf_cell_point(work->constants, work->tile, cell_in(work, slot), at);
    return imf_weigh_exactly(apertures, look, imf_times_at(apertures, at), at);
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

static void weigh_pointwise(tile_work *work, const imf_look *look, imf_weight_model model) {
    const bool tapered = work->constants->apertures.taper.count > 1;
    for (int vector = 0; vector < work->vectors; vector++) {
        const offset_vector at = work->offsets[vector];
        const vfloat root = vf_sqrt(IMF_WEIGHT_RADICAND(model, at.x, at.y, at.z, at.n));
        const vfloat change = IMF_WEIGHT_CHANGE(model, at.x, at.y, at.z, 1.0f / root);
        const vfloat size = vf_abs(model.place + change);
        const vint doubted = (size > model.inside) & (size < model.outside);
        work->weights[vector] = vf_select(size > model.inside, vf_splat(0),
                                          tapered ? IMF_TAPER_AT(model, change) : vf_splat(1));
        for (int lane = 0; lane < IMF_LANES && any_lane(doubted); lane++)
            if (doubted[lane])
                work->weights[vector][lane] =
                    (float)weigh_slot_exactly(work, look, vector * IMF_LANES + lane);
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
    else
        weigh_pointwise(work, look, pair->weights);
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
