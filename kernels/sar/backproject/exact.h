/* Where one point lies in one pulse's profile, in float64. */
#ifndef IMF_KERNELS_SAR_EXACT_H
#define IMF_KERNELS_SAR_EXACT_H

#include <math.h>

#include "kernels/sar/backproject/backproject.h"

/* A point that is on an edge but for rounding counts as exactly on it, so that devices agree. */
#define IMF_EDGE_RELATIVE 4e-15 /* of the distance to the antennas */
#define IMF_EDGE_COSINE 1e-12

/* All that is known of one pulse. */
typedef struct {
    imf_pulse pulse;
    imf_coupling coupling; /* zeros if there is none */
    imf_beam beam;         /* all directions if there is none */
    bool directed;         /* it has a coupling or a beam */
    double bins_per_m, turns_per_m;
} imf_look;

IMF_INLINE imf_look imf_look_of(const imf_backprojection *constants, const imf_pulse_block *block,
                                size_t pulse) {
    imf_look look = {block->pulses[pulse], {{0, 0, 0}, 0}, {{0, 0, 0}, -2, 2}};
    if (block->couplings)
        look.coupling = block->couplings[pulse];
    if (block->beams)
        look.beam = block->beams[pulse];
    look.directed = block->couplings || block->beams;
    look.bins_per_m = constants->bins_per_m;
    look.turns_per_m = constants->turns_per_m;
    if (constants->periodic) {
        look.bins_per_m = constants->bins_per_m_hz * look.pulse.df;
        look.turns_per_m =
            constants->turns_per_m_hz * (look.pulse.f0 + constants->centre_sample * look.pulse.df);
    }
    return look;
}

IMF_INLINE double imf_distance(const double from[3], double x, double y, double z) {
    x -= from[0];
    y -= from[1];
    z -= from[2];
    return sqrt(x * x + y * y + z * z);
}

/* What depends on the direction from the middle of the antennas to a point. */
typedef struct {
    double distance, cosine; /* of the angle to the beam's axis */
    double shift;            /* of the envelope, in metres */
} imf_bearing;

IMF_INLINE imf_bearing imf_bearing_of(const imf_look *look, double x, double y, double z) {
    const double *tx = look->pulse.tx, *rx = look->pulse.rx;
    const double *axis = look->beam.axis, *slope = look->coupling.slope;
    x -= (tx[0] + rx[0]) / 2;
    y -= (tx[1] + rx[1]) / 2;
    z -= (tx[2] + rx[2]) / 2;
    imf_bearing bearing;
    bearing.distance = sqrt(x * x + y * y + z * z);
    const double inverse = 1 / (bearing.distance + 1e-300);
    bearing.cosine = (axis[0] * x + axis[1] * y + axis[2] * z) * inverse;
    bearing.shift = -(slope[0] * x + slope[1] * y + slope[2] * z) * inverse - look->coupling.offset;
    return bearing;
}

/* 1 inside the beam, else 0, as a double so that it vectorises. Signed squares spare a root. */
IMF_INLINE double imf_beam_sees(const imf_look *look, double x, double y, double z) {
    const double *tx = look->pulse.tx, *rx = look->pulse.rx, *axis = look->beam.axis;
    const double low = look->beam.low - IMF_EDGE_COSINE, high = look->beam.high + IMF_EDGE_COSINE;
    x -= (tx[0] + rx[0]) / 2;
    y -= (tx[1] + rx[1]) / 2;
    z -= (tx[2] + rx[2]) / 2;
    const double along = axis[0] * x + axis[1] * y + axis[2] * z;
    const double square = along * fabs(along), whole = x * x + y * y + z * z;
    return (square >= low * fabs(low) * whole) & (square <= high * fabs(high) * whole);
}

/* Bins before the one at or below a position that its interpolation reads. */
IMF_INLINE int imf_taps_before(imf_lookup lookup) {
    return lookup == IMF_LOOKUP_LINEAR ? 0 : 1;
}

/* `value` less the nearest whole number. */
IMF_INLINE double imf_wrap_turns(double value) {
    return value - rint(value);
}

/* A whole number of bins, brought into one period of a profile. */
IMF_INLINE double imf_wrap_bin(double bin, double bins) {
    return bin - bins * floor(bin * (1 / bins));
}

typedef struct {
    int first_tap;  /* in the profile; -1 where the pulse adds nothing */
    float fraction; /* of a bin */
    float turns;    /* of phase, from -0.5 to 0.5 */
    double seen;    /* 1 inside the beam, else 0 */
} imf_place;

/* The last three arguments repeat what `constants` and `look` say, so that a caller can fix them at
 * compile time; `bistatic` and `directed` may always be true. Has no branches, to vectorise. */
IMF_INLINE imf_place imf_place_exactly(const imf_backprojection *constants, const imf_look *look,
                                       double x, double y, double z, bool periodic, bool bistatic,
                                       bool directed) {
    double path = imf_distance(look->pulse.tx, x, y, z);
    if (bistatic)
        path = (path + imf_distance(look->pulse.rx, x, y, z)) / 2;
    const double range = path - look->pulse.ref, bins = constants->bins;
    double envelope = range;
    imf_place place = {0, 0, 0, 1};
    if (directed) {
        const imf_bearing bearing = imf_bearing_of(look, x, y, z);
        envelope += bearing.shift;
        place.seen = (bearing.cosine >= look->beam.low - IMF_EDGE_COSINE) &
                     (bearing.cosine <= look->beam.high + IMF_EDGE_COSINE);
    }
    const double position = envelope * look->bins_per_m;
    double below = floor(position), tap;
    if (periodic) {
        tap = imf_wrap_bin(below - imf_taps_before(constants->lookup), bins);
    } else {
        const double slack_m = (path + fabs(look->pulse.ref)) * IMF_EDGE_RELATIVE;
        const double slack = slack_m * look->bins_per_m;
        below = IMF_MAX(below, 0.0);
        const bool recorded = (position >= -slack) & (position <= bins - 1 + slack) &
                              (range < constants->max_range - slack_m);
        tap = recorded ? below : -1;
    }
    place.first_tap = (int)(place.seen != 0 ? tap : -1);
    place.fraction = (float)IMF_MIN(IMF_MAX(position - below, 0.0), 1.0);
    place.turns =
        (float)imf_wrap_turns(range * (look->turns_per_m + range * constants->turns_per_m2));
    return place;
}

/* The weights of a cubic B-spline's four taps at `f`, where `rest` is 1 - f. For floats and for
 * vectors of them. */
#define IMF_SPLINE_WEIGHTS(f, rest)                                                                \
    {(rest) * (rest) * ((rest) * (1.0f / 6)), (f) * (f) * ((f) * 0.5f - 1.0f) + 2.0f / 3,          \
     (rest) * (rest) * ((rest) * 0.5f - 1.0f) + 2.0f / 3, (f) * (f) * ((f) * (1.0f / 6))}

#endif
