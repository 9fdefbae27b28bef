/* A tile as one pulse sees it: which bins lie under it, and whether the float32 model may be used.
 */
#ifndef IMF_KERNELS_SAR_PAIR_H
#define IMF_KERNELS_SAR_PAIR_H

#include "kernels/sar/backproject/exact.h"

typedef enum {
    IMF_PAIR_UNSEEN, /* outside the beam, or of no weight */
    IMF_PAIR_EMPTY,  /* inside the beam, but outside the profile */
    IMF_PAIR_FAST,
    IMF_PAIR_EXACT
} imf_pair_kind;

/* From one antenna to the tile's centre. */
typedef struct {
    double length, inverse, unit[3];
} imf_leg;

typedef struct {
    imf_pair_kind kind;
    imf_leg legs[2];
    /* The rest is set for a fast pair. */
    double turns, turns_per_m; /* the phase at the centre, wrapped, and its slope there */
    double bins_per_m;
    double fraction;   /* the centre's position less the bin below it, the "centre bin" */
    int centre_tap;    /* the first tap for the centre bin */
    int lowest, count; /* the bins below the tile's positions, counted from the centre bin */
} imf_pair;

IMF_INLINE imf_leg imf_leg_to(const double antenna[3], const double centre[3]) {
    imf_leg leg;
    leg.length = imf_distance(antenna, centre[0], centre[1], centre[2]);
    leg.inverse = 1 / (leg.length + 1e-300);
    for (int axis = 0; axis < 3; axis++)
        leg.unit[axis] = (centre[axis] - antenna[axis]) * leg.inverse;
    return leg;
}

/* Bounds in metres on what a model loses: in the phase's range, and in the envelope's. */
typedef struct {
    float phase, envelope;
    float rounded; /* the largest range that it rounds to float32 */
} imf_model_loss;

/* `ratio` is the tile's radius over the distance to the nearer antenna, at most a half. The series
 * of a distance in that ratio has Gegenbauer polynomials as coefficients: those of orders 2, 3 and
 * 4 are at most 1/2, 0.193 and 1/8. */
IMF_INLINE imf_model_loss imf_model_loss_of(imf_range_model model, const imf_tile *tile,
                                            float ratio, float distance) {
    const float radius = tile->radius, cubed = radius * ratio * ratio * ratio;
    imf_model_loss loss = {0, 0, radius};
    if (imf_is_plane_model(model)) {
        /* The envelope leaves out the cube of the row, less the line that fits it best. */
        const float rows = tile->half[1] / distance;
        loss.phase = cubed / 8 / (1 - ratio);
        loss.envelope = loss.phase + 0.193f / 4 * tile->half[1] * rows * rows;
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
                                const imf_tile *tile, const imf_pair *pair, float drift) {
    const float distance = (float)IMF_MIN(pair->legs[0].length, pair->legs[1].length);
    const float radius = tile->radius, turn = (float)(2 * IMF_PI), unit_rounding = 0x1p-24f;
    if (!(radius < distance / 2))
        return INFINITY;
    const float ratio = radius / distance;
    const float per_phase_m = turn * fabsf((float)pair->turns_per_m);
    const float per_envelope_m = constants->bin_slope * fabsf((float)pair->bins_per_m);
    const float video = turn * fabsf((float)constants->turns_per_m2) * radius * radius;
    const imf_model_loss loss = imf_model_loss_of(model, tile, ratio, distance);
    float truncation = loss.phase * per_phase_m + (loss.envelope + drift) * per_envelope_m;
    float phase_size = 1.1f * (loss.rounded * per_phase_m + turn);
    float envelope_size = 1.1f * (loss.rounded * per_envelope_m + 1);
    if (model == IMF_MODEL_FINE_PLANE) { /* whole turns from pixel to pixel are left out */
        const float pixels = (IMF_PLANE_WIDTH + IMF_PLANE_GPU_ROWS) / 2.0f;
        phase_size = 0.7f * (pixels * turn / 2 + per_phase_m * radius * ratio / 2 + video);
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

/* How far the cosine to the beam's axis can differ in a tile from that at its centre: its slope
 * over the box, and its curvature, which is at most 2 / sqrt(3) over the distance squared. */
IMF_INLINE double imf_cosine_swing(const imf_look *look, const imf_bearing *bearing,
                                   const imf_tile *tile) {
    const double inverse = 1 / bearing->distance;
    double over_box = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double antenna = (look->pulse.tx[axis] + look->pulse.rx[axis]) / 2;
        const double unit = (tile->centre[axis] - antenna) * inverse;
        over_box += fabs(look->beam.axis[axis] - bearing->cosine * unit) * tile->half[axis];
    }
    const double angle = tile->radius / (bearing->distance - tile->radius);
    const double rounding = 1 + 1e-6; /* of the box to float32 */
    return IMF_MIN(over_box, tile->radius) * rounding * inverse + 0.58 * angle * angle;
}

/* FAST if the whole tile is inside the beam, EXACT if an edge may cross it. */
IMF_INLINE imf_pair_kind imf_beam_covers(const imf_look *look, const imf_bearing *bearing,
                                         const imf_tile *tile) {
    if (tile->radius >= bearing->distance)
        return IMF_PAIR_EXACT;
    const imf_beam *beam = &look->beam;
    const double cosine = bearing->cosine;
    const double swing = imf_cosine_swing(look, bearing, tile) + 2 * IMF_EDGE_COSINE;
    if (cosine + swing < beam->low || cosine - swing > beam->high)
        return IMF_PAIR_UNSEEN;
    const bool inside = (beam->low <= -1 || cosine - swing > beam->low) &&
                        (beam->high >= 1 || cosine + swing < beam->high);
    return inside ? IMF_PAIR_FAST : IMF_PAIR_EXACT;
}

/* How much nearer and farther than the centre the tile's points can be, in metres. */
IMF_INLINE void imf_pair_extent(const imf_pair *pair, const imf_tile *tile, double *nearer,
                                double *farther) {
    const imf_leg *legs = pair->legs;
    double along = 0;
    for (int axis = 0; axis < 3; axis++)
        along += fabs(legs[0].unit[axis] + legs[1].unit[axis]) / 2 * tile->half[axis];
    const double radius = tile->radius;
    const double bulge = radius * radius * (legs[0].inverse + legs[1].inverse) / 4;
    *nearer = IMF_MIN(along, radius);
    *farther = IMF_MIN(along + bulge, radius);
}

/* Finds the bins under the tile. `drift` as for imf_pair_error. */
IMF_INLINE imf_pair_kind imf_pair_window(const imf_backprojection *constants, const imf_tile *tile,
                                         double range, double shift, double drift, imf_pair *pair) {
    const double margin = 0.25; /* bins; far more than a model within its budget is out by */
    double nearer, farther;
    imf_pair_extent(pair, tile, &nearer, &farther);
    const double position = (range + shift) * pair->bins_per_m, centre = floor(position);
    const double near_end = position - (nearer + drift) * pair->bins_per_m;
    const double far_end = position + (farther + drift) * pair->bins_per_m;
    const double low = IMF_MIN(near_end, far_end) - margin;
    const double high = IMF_MAX(near_end, far_end) + margin;
    if (!constants->periodic) {
        if (high < 0 || low > constants->bins - 1 || range - nearer > constants->max_range)
            return IMF_PAIR_EMPTY;
        if (low < 0 || high >= constants->bins - 1 ||
            (constants->max_range - range - farther) * pair->bins_per_m < margin)
            return IMF_PAIR_EXACT;
    }
    if (!(floor(high) - floor(low) < constants->most_bins))
        return IMF_PAIR_EXACT;
    pair->fraction = position - centre;
    pair->lowest = (int)(floor(low) - centre);
    pair->count = (int)(floor(high) - floor(low)) + 1;
    const double tap = centre - imf_taps_before(constants->lookup);
    pair->centre_tap = (int)(constants->periodic ? imf_wrap_bin(tap, constants->bins) : tap);
    return IMF_PAIR_FAST;
}

/* `model` repeats constants->model, so that a caller can fix it at compile time. */
IMF_INLINE void imf_pair_find(const imf_backprojection *constants, imf_range_model model,
                              const imf_tile *tile, const imf_look *look, imf_pair *pair) {
    const double *centre = tile->centre, *slope = look->coupling.slope;
    imf_pair_kind beam = look->pulse.weight != 0 ? IMF_PAIR_FAST : IMF_PAIR_UNSEEN;
    double shift = 0, drift = 0;
    if (beam == IMF_PAIR_FAST && look->directed) {
        const imf_bearing bearing = imf_bearing_of(look, centre[0], centre[1], centre[2]);
        beam = imf_beam_covers(look, &bearing, tile);
        shift = bearing.shift;
        drift = (fabs(slope[0]) + fabs(slope[1]) + fabs(slope[2])) * tile->radius /
                (bearing.distance - tile->radius);
    }
    pair->kind = beam;
    if (beam != IMF_PAIR_FAST)
        return;
    pair->legs[0] = imf_leg_to(look->pulse.tx, centre);
    pair->legs[1] = constants->bistatic ? imf_leg_to(look->pulse.rx, centre) : pair->legs[0];
    const double range = (pair->legs[0].length + pair->legs[1].length) / 2 - look->pulse.ref;
    pair->turns = imf_wrap_turns(range * (look->turns_per_m + range * constants->turns_per_m2));
    pair->turns_per_m = look->turns_per_m + 2 * range * constants->turns_per_m2;
    pair->bins_per_m = look->bins_per_m;
    pair->kind = imf_pair_window(constants, tile, range, shift, drift, pair);
    if (pair->kind == IMF_PAIR_FAST &&
        (model == IMF_MODEL_EXACT ||
         !(imf_pair_error(constants, model, tile, pair, (float)drift) <= constants->budget)))
        pair->kind = IMF_PAIR_EXACT;
}

/* Makes an exact pair fast, and says so, if only an edge of the beam stood in the way. The caller
 * must then leave out the points beyond that edge. */
IMF_INLINE bool imf_pair_find_unclipped(const imf_backprojection *constants, const imf_tile *tile,
                                        imf_look look, imf_pair *pair) {
    look.beam.low = -2;
    look.beam.high = 2;
    imf_pair_find(constants, constants->model, tile, &look, pair);
    pair->kind = pair->kind == IMF_PAIR_FAST ? IMF_PAIR_FAST : IMF_PAIR_EXACT;
    return pair->kind == IMF_PAIR_FAST;
}

#endif
