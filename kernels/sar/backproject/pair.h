/* A tile as one pulse sees it: which bins lie under it, and whether the float32 model may be used.
 */
#ifndef IMF_KERNELS_SAR_PAIR_H
#define IMF_KERNELS_SAR_PAIR_H

#include "kernels/sar/backproject/weights.h"

typedef enum {
    IMF_PAIR_UNSEEN, /* outside the aperture, or of no weight */
    IMF_PAIR_EMPTY,  /* evenly weighted, but outside the profile */
    IMF_PAIR_FAST,
    IMF_PAIR_EXACT
} imf_pair_kind;

/* Only what must be is float64, since most GPUs are 64 times slower in that. */
typedef struct {
    imf_pair_kind kind;
    imf_weighting weighting;
    imf_leg legs[2]; /* to the tile's centre */
    /* The rest is set for a fast pair. */
    double turns, turns_per_m; /* the phase at the centre, wrapped, and its slope there */
    double bins_per_m;
    double fraction;   /* the centre's position less the bin below it, the "centre bin" */
    int centre_tap;    /* the first tap for the centre bin */
    int lowest, count; /* the bins below the tile's positions, counted from the centre bin */
    imf_weight_model weights;
} imf_pair;

/* Bounds in metres on what a model loses: in the phase's range, and in the envelope's. */
typedef struct {
    float phase, envelope;
    float rounded; /* the largest range that it rounds to float32 */
} imf_model_loss;

/* `ratio` is the tile's radius over the distance to the nearer antenna, at most a half. The series
 * of a distance in that ratio has Gegenbauer polynomials as coefficients: those of orders 2, 3 and
 * 4 are at most 1/2, 0.193 and 1/8. */
IMF_INLINE imf_model_loss imf_model_loss_of(imf_range_model model, const imf_tile *tile,
                                            float ratio, float distance, const imf_chart *chart) {
    const float radius = tile->radius, cubed = radius * ratio * ratio * ratio;
    imf_model_loss loss = {0, 0, radius};
    if (imf_is_plane_model(model)) {
        const float sag = imf_chart_sag(chart),
                    rows = tile->middle[1] *
                           (fabsf(chart->axes[0].step[1]) + fabsf(chart->axes[1].step[1]) +
                            fabsf(chart->axes[2].step[1]));
        loss.phase = loss.envelope = cubed / 8 / (1 - ratio) + 1.5f * sag * ratio;
        /* The envelope leaves out the cube of the row, less the line that fits it best. */
        if (model != IMF_MODEL_SPLIT_PLANE)
            loss.envelope += 0.193f / 4 * rows * (rows / distance) * (rows / distance);
        if (model == IMF_MODEL_PLANE)
            loss.phase = loss.envelope;
    } else if (model == IMF_MODEL_SERIES) {
        const float grown = (1 + ratio / 2) * (1 + ratio / 2);
        loss.phase = loss.envelope = 0.625f * cubed * grown * grown / (1 - ratio) / (1 - ratio);
    } else if (model == IMF_MODEL_ROOT) {
        loss.rounded = distance + radius;
    } else {
        loss.rounded = 1.5f * radius;
    }
    return loss;
}

/* The relative error of a pair's float32 model. Truncation counts at the worst point of the tile.
 * Rounding, which differs from point to point and from pulse to pulse, counts by its root mean
 * square there. `drift` is how far the coupling moves the envelope across the tile, in metres. */
IMF_INLINE float imf_pair_error(const imf_backprojection *constants, imf_range_model model,
                                const imf_tile *tile, const imf_chart *chart, const imf_pair *pair,
                                float drift) {
    const float distance = IMF_MIN((float)pair->legs[0].length, (float)pair->legs[1].length);
    const float radius = tile->radius, turn = (float)(2 * IMF_PI), unit_rounding = 0x1p-24f;
    if (!(radius < distance / 2))
        return INFINITY;
    const float ratio = radius / distance;
    const float per_phase_m = turn * fabsf((float)pair->turns_per_m);
    const float per_envelope_m = constants->bin_slope * fabsf((float)pair->bins_per_m);
    const float video = turn * fabsf((float)constants->turns_per_m2) * radius * radius;
    const imf_model_loss loss = imf_model_loss_of(model, tile, ratio, distance, chart);
    float truncation = loss.phase * per_phase_m + (loss.envelope + drift) * per_envelope_m;
    float phase_size = 1.1f * (loss.rounded * per_phase_m + turn);
    float envelope_size = 1.1f * (loss.rounded * per_envelope_m + 1);
    const float curved = radius * ratio / 2 + imf_chart_sag(chart); /* metres of range */
    if (model == IMF_MODEL_SPLIT_PLANE) {
        phase_size = turn + 2 * (per_phase_m * curved + video);
        envelope_size = constants->bin_slope + 2 * per_envelope_m * curved;
        truncation += 1.5f * video * ratio;
    } else if (model == IMF_MODEL_FINE_PLANE) { /* whole turns from pixel to pixel are left out */
        const float pixels = (IMF_PLANE_WIDTH + IMF_PLANE_GPU_ROWS) / 2.0f;
        phase_size = 0.7f * pixels * turn / 2 + 1.5f * (per_phase_m * curved + video);
        envelope_size = 0.7f * constants->bin_slope * (float)pair->count / 2;
        truncation += 1.5f * video * ratio;
    } else if (model != IMF_MODEL_LEGS) {
        truncation += video;
    }
    /* In these the phase follows from the position, which may reach a whole bin. */
    if (model == IMF_MODEL_PLANE || model == IMF_MODEL_SERIES)
        phase_size += 1.1f * per_phase_m / fabsf((float)pair->bins_per_m);
    const float rounding_squared =
        (phase_size * phase_size + envelope_size * envelope_size) * (unit_rounding * unit_rounding);
    return sqrtf(truncation * truncation + rounding_squared);
}

/* How much nearer and farther than the centre the tile's points can be, in metres. */
IMF_INLINE void imf_pair_extent(const imf_pair *pair, const imf_tile *tile, float *nearer,
                                float *farther) {
    const imf_leg *legs = pair->legs;
    float along = 0;
    for (int axis = 0; axis < 3; axis++)
        along +=
            fabsf((float)legs[0].unit[axis] + (float)legs[1].unit[axis]) / 2 * tile->half[axis];
    const float radius = tile->radius;
    const float bulge = radius * radius * ((float)legs[0].inverse + (float)legs[1].inverse) / 4;
    *nearer = IMF_MIN(along, radius);
    *farther = IMF_MIN(along + bulge, radius);
}

/* Finds the bins under the tile. `drift` as for imf_pair_error. */
IMF_INLINE imf_pair_kind imf_pair_window(const imf_backprojection *constants, const imf_tile *tile,
                                         double range, double shift, float drift, imf_pair *pair) {
    const double position = (range + shift) * pair->bins_per_m, centre = floor(position);
    const float bins_per_m = (float)pair->bins_per_m;
    /* In bins; far more than a model within its budget is out by, and this function's rounding. */
    const float margin = 0.25f + 1e-6f * tile->radius * fabsf(bins_per_m);
    float nearer, farther;
    imf_pair_extent(pair, tile, &nearer, &farther);
    pair->fraction = position - centre;
    const float near_end = (float)pair->fraction - (nearer + drift) * bins_per_m;
    const float far_end = (float)pair->fraction + (farther + drift) * bins_per_m;
    const float low = IMF_MIN(near_end, far_end) - margin,
                high = IMF_MAX(near_end, far_end) + margin;
    if (!constants->periodic) {
        const float first = (float)-centre, last = (float)(constants->bins - 1 - centre);
        const float room = (float)(constants->max_range - range);
        if (high < first || low > last || (room + nearer) * bins_per_m < -margin)
            return IMF_PAIR_EMPTY;
        if (low < first || high >= last || (room - farther) * bins_per_m < margin)
            return IMF_PAIR_EXACT;
    }
    if (!(floorf(high) - floorf(low) < (float)constants->most_bins))
        return IMF_PAIR_EXACT;
    pair->lowest = (int)floorf(low);
    pair->count = (int)floorf(high) - pair->lowest + 1;
    const unsigned tap = imf_low_bits(centre) - (unsigned)imf_taps_before(constants->lookup);
    pair->centre_tap = (int)(constants->periodic ? tap & ((unsigned)constants->bins - 1) : tap);
    return IMF_PAIR_FAST;
}

/* Classes the pair by its ranges alone, and gives the error of its model. `middle` is the leg from
 * the middle of the antennas, if the pulse has a coupling. */
IMF_INLINE float imf_pair_place(const imf_backprojection *constants, imf_range_model model,
                                const imf_tile *tile, const imf_chart *chart, const imf_look *look,
                                const imf_leg *middle, imf_pair *pair) {
    const double *slope = look->coupling.slope;
    double shift = 0;
    float drift = 0;
    if (look->coupled) {
        const float gap = (float)middle->length - tile->radius;
        shift = -imf_dot3(slope, middle->unit) - look->coupling.offset;
        drift = (float)(fabs(slope[0]) + fabs(slope[1]) + fabs(slope[2])) *
                (gap > tile->radius / 2 ? tile->radius / gap : 2);
    }
    const double range = (pair->legs[0].length + pair->legs[1].length) / 2 - look->pulse.ref;
    pair->turns = imf_wrap_turns(range * (look->turns_per_m + range * constants->turns_per_m2));
    pair->turns_per_m = look->turns_per_m + 2 * range * constants->turns_per_m2;
    pair->bins_per_m = look->bins_per_m;
    pair->kind = imf_pair_window(constants, tile, range, shift, drift, pair);
    if (pair->kind != IMF_PAIR_FAST)
        return 0;
    const float error = model == IMF_MODEL_EXACT
                            ? INFINITY
                            : imf_pair_error(constants, model, tile, chart, pair, drift);
    if (!(error <= constants->budget))
        pair->kind = IMF_PAIR_EXACT;
    return error;
}

/* `model` repeats constants->model, so that a caller can fix it at compile time. */
IMF_INLINE void imf_pair_find(const imf_backprojection *constants, imf_range_model model,
                              const imf_tile *tile, const imf_chart *chart, const imf_look *look,
                              imf_pair *pair) {
    const imf_apertures *apertures = &constants->apertures;
    const bool directed = look->coupled || (look->limited && !apertures->dwells);
    imf_place_bounds bounds = {0, 0, 0};
    imf_leg middle = {0, 0, {0, 0, 0}};
    pair->kind = IMF_PAIR_UNSEEN;
    pair->weighting = IMF_WEIGHTS_EVEN;
    if (look->pulse.weight == 0)
        return;
    if (directed)
        middle = constants->bistatic ? imf_middle_leg(&look->pulse, tile->centre)
                                     : imf_leg_to(look->pulse.tx, tile->centre);
    if (look->limited) {
        bounds = imf_model_place(&pair->weights, apertures, &look->beam, &middle, tile, chart);
        if (!look->merged && fabsf(pair->weights.place) - bounds.swing > 1)
            return;
    }
    pair->legs[0] =
        directed && !constants->bistatic ? middle : imf_leg_to(look->pulse.tx, tile->centre);
    pair->legs[1] = constants->bistatic ? imf_leg_to(look->pulse.rx, tile->centre) : pair->legs[0];
    const float error = imf_pair_place(constants, model, tile, chart, look, &middle, pair);
    if (!look->limited)
        return;
    /* One is an error of phase and the other of size, so their energies add. */
    const float left = sqrtf(IMF_MAX(constants->budget * constants->budget - error * error, 0));
    pair->weighting = imf_choose_weighting(&pair->weights, apertures, look, bounds, chart, left);
    /* An empty pair still counts towards the coverage, point by point unless that is even. */
    if (pair->weighting == IMF_WEIGHTS_EXACT ||
        (pair->kind == IMF_PAIR_EMPTY && pair->weighting != IMF_WEIGHTS_EVEN))
        pair->kind = IMF_PAIR_EXACT;
}

#endif
