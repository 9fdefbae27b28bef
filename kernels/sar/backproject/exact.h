/* Where one point lies in one pulse's profile, in float64. */
#ifndef IMF_KERNELS_SAR_EXACT_H
#define IMF_KERNELS_SAR_EXACT_H

#include <math.h>

#include "kernels/sar/backproject/backproject.h"

/* A point that is on an edge but for rounding counts as exactly on it, so that devices agree. */
#define IMF_EDGE_RELATIVE 4e-15 /* of the distance to the antennas */
#define IMF_EDGE_COSINE 1e-12
#define IMF_EDGE_DWELL 1e-9 /* of half the duration */

/* All that is known of one pulse. */
typedef struct {
    imf_pulse pulse;
    imf_coupling coupling; /* zeros if there is none */
    imf_beam beam;
    bool coupled, limited; /* it has a coupling; it has a beam */
    bool merged;           /* no edge of the beam cuts it off */
    double coverage;       /* the weight that it stands for */
    double bins_per_m, turns_per_m;
} imf_look;

IMF_INLINE imf_look imf_look_of(const imf_backprojection *constants, const imf_pulse_block *block,
                                size_t pulse) {
    imf_look look = {block->pulses[pulse], {{0, 0, 0}, 0}, {{0, 0, 0}, -2, 2, 0}};
    look.coupled = block->couplings != NULL;
    look.limited = block->beams != NULL;
    look.merged = block->merged_weights != NULL;
    if (look.coupled)
        look.coupling = block->couplings[pulse];
    if (look.limited)
        look.beam = block->beams[pulse];
    look.coverage = look.merged ? (double)block->merged_weights[pulse] : look.pulse.weight;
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

/* The part along `vector` of the direction from the middle of a pulse's antennas to a point. */
IMF_INLINE double imf_part_along(const imf_pulse *pulse, const double vector[3], double x, double y,
                                 double z) {
    x -= (pulse->tx[0] + pulse->rx[0]) / 2;
    y -= (pulse->tx[1] + pulse->rx[1]) / 2;
    z -= (pulse->tx[2] + pulse->rx[2]) / 2;
    return (vector[0] * x + vector[1] * y + vector[2] * z) / (sqrt(x * x + y * y + z * z) + 1e-300);
}

/* How far the coupling moves a point's envelope, in metres. */
IMF_INLINE double imf_envelope_shift(const imf_look *look, double x, double y, double z) {
    return -imf_part_along(&look->pulse, look->coupling.slope, x, y, z) - look->coupling.offset;
}

/* A dwell at one point. */
typedef struct {
    double centre, duration;
} imf_dwell_times;

IMF_INLINE imf_dwell_times imf_dwell_at(const imf_dwell *dwell, double x, double y) {
    const imf_dwell_times times = {imf_polynomial_at(&dwell->centre, x, y),
                                   imf_polynomial_at(&dwell->duration, x, y)};
    return times;
}

/* These two give a pulse's place in a point's aperture. Its edges are moved out for rounding. */
IMF_INLINE double imf_place_in_dwell(imf_dwell_times times, double time) {
    return times.duration > 0 ? (time - times.centre) / times.duration * (2 - 2 * IMF_EDGE_DWELL)
                              : (double)INFINITY;
}

IMF_INLINE double imf_place_in_beam(const imf_pulse *pulse, const imf_beam *beam,
                                    const double at[3]) {
    const double cosine = imf_part_along(pulse, beam->axis, at[0], at[1], at[2]);
    return (2 * cosine - beam->low - beam->high) / (beam->high - beam->low + 2 * IMF_EDGE_COSINE);
}

/* By Clenshaw's recurrence. Beyond the aperture it goes on smoothly. */
IMF_INLINE double imf_taper_at(const imf_taper *taper, double place) {
    if (taper->count < 2)
        return 1;
#ifdef __CUDA_ARCH__
    const double cosine = cospi(place);
#else
    const double cosine = cos(IMF_PI * place);
#endif
    double next = 0, after = 0;
    for (int m = taper->count - 1; m > 0; m--) {
        const double own = taper->terms[m] + 2 * cosine * next - after;
        after = next;
        next = own;
    }
    return taper->terms[0] + cosine * next - after;
}

/* The dwell at a point, or zeros if there is none. */
IMF_INLINE imf_dwell_times imf_times_at(const imf_apertures *apertures, const double at[3]) {
    const imf_dwell_times none = {0, 0};
    return apertures->dwells ? imf_dwell_at(&apertures->dwell, at[0], at[1]) : none;
}

/* What a point's own aperture multiplies a pulse's weight by. `times` are from imf_times_at. */
IMF_INLINE double imf_weigh_exactly(const imf_apertures *apertures, const imf_look *look,
                                    imf_dwell_times times, const double at[3]) {
    if (!look->limited)
        return 1;
    const double place = apertures->dwells ? imf_place_in_dwell(times, look->beam.time)
                                           : imf_place_in_beam(&look->pulse, &look->beam, at);
    return fabs(place) <= (look->merged ? 1e9 : 1) ? imf_taper_at(&apertures->taper, place) : 0;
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

/* A whole number modulo 2^32. A GPU's conversion saturates, where C's is undefined. */
IMF_INLINE unsigned imf_low_bits(double whole) {
#ifndef __CUDA_ARCH__
    if (!(fabs(whole) < 0x1p62))
        return 0;
#endif
    return (unsigned)(int64_t)whole;
}

typedef struct {
    int first_tap;  /* in the profile; -1 beyond its ends */
    float fraction; /* of a bin */
    float turns;    /* of phase, from -0.5 to 0.5 */
} imf_place;

/* The last three arguments repeat what `constants` and `look` say, so that a caller can fix them at
 * compile time; `bistatic` and `coupled` may always be true. Has no branches, to vectorise. */
IMF_INLINE imf_place imf_place_exactly(const imf_backprojection *constants, const imf_look *look,
                                       double x, double y, double z, bool periodic, bool bistatic,
                                       bool coupled) {
    double path = imf_distance(look->pulse.tx, x, y, z);
    if (bistatic)
        path = (path + imf_distance(look->pulse.rx, x, y, z)) / 2;
    const double range = path - look->pulse.ref, bins = constants->bins;
    const double envelope = coupled ? range + imf_envelope_shift(look, x, y, z) : range;
    imf_place place;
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
    place.first_tap = (int)tap;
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
