/* How a pulse's profile is shifted and turned to enter the nodes of a tile. */
#ifndef IMF_KERNELS_SAR_MERGE_ALIGN_H
#define IMF_KERNELS_SAR_MERGE_ALIGN_H

#include "kernels/sar/backproject/leg.h"
#include "kernels/sar/merge/merge.h"

/* Half the way from the transmitter to a point and on to the receiver. */
IMF_INLINE double imf_path_to(const imf_pulse *pulse, const double at[3], bool bistatic) {
    const double out = imf_leg_to(pulse->tx, at).length;
    return bistatic ? (out + imf_leg_to(pulse->rx, at).length) / 2 : out;
}

/* The gradient in x and y of a path from the smooth track, its change from one node to the next,
 * and how far the gradient of a pulse's own path is from it. */
typedef struct {
    float gradient[2], change[2], off[2];
} imf_sight;

/* `leg` is the pulse's own. Only differences from it are needed, and they round little. */
IMF_INLINE void imf_sight_add(imf_sight *sight, const imf_leg *leg, const float off[3],
                              const float velocity[3], float share) {
    const float length = (float)leg->length;
    float unit[3], apart[3], growth = 0, closing = 0;
    for (int axis = 0; axis < 3; axis++) {
        unit[axis] = (float)leg->unit[axis];
        growth += off[axis] * (off[axis] - 2 * length * unit[axis]);
    }
    const float smooth = sqrtf(IMF_MAX(length * length + growth, 1e-30f)), inverse = 1 / smooth;
    const float longer = growth / (smooth + length);
    for (int axis = 0; axis < 3; axis++) {
        apart[axis] = (unit[axis] * longer + off[axis]) * inverse;
        unit[axis] -= apart[axis];
        closing += unit[axis] * velocity[axis];
    }
    for (int axis = 0; axis < 2; axis++) {
        sight->gradient[axis] += share * unit[axis];
        sight->change[axis] += share * inverse * (closing * unit[axis] - velocity[axis]);
        sight->off[axis] += share * apart[axis];
    }
}

/* Also gives the pulse's own path. */
IMF_INLINE imf_sight imf_sight_of(const imf_pulse *pulse, const imf_guide *guide,
                                  const double at[3], bool bistatic, double *path) {
    imf_sight sight = {{0, 0}, {0, 0}, {0, 0}};
    const imf_leg out = imf_leg_to(pulse->tx, at);
    imf_sight_add(&sight, &out, guide->off[0], guide->velocity[0], bistatic ? 0.5f : 1);
    *path = out.length;
    if (bistatic) {
        const imf_leg back = imf_leg_to(pulse->rx, at);
        imf_sight_add(&sight, &back, guide->off[1], guide->velocity[1], 0.5f);
        *path = (out.length + back.length) / 2;
    }
    return sight;
}

IMF_INLINE float imf_cross2(const float a[2], const float b[2]) {
    return a[0] * b[1] - a[1] * b[0];
}

/* The bin that is m above the middle of a node's profile takes the pulse's profile at
 * bin + rest + m (1 + stretch), turned by turns + m ramp. */
typedef struct {
    double bin; /* a whole number */
    float rest, stretch, turns, ramp;
    float fraction; /* the pulse's place among its nodes */
} imf_alignment;

/* A pulse that is off the smooth track, or has other frequencies, sees the tile as a place a little
 * further along that track would, but for a scale in range. The split is damped where range and
 * Doppler have parallel gradients, as under the track. */
IMF_INLINE imf_alignment imf_align(double turns_per_m2, const imf_look *look, bool bistatic,
                                   const imf_guide *guide, const imf_node_profile *shape,
                                   const double centre[3]) {
    double path;
    const imf_sight sight = imf_sight_of(&look->pulse, guide, centre, bistatic, &path);
    const float *change = sight.change, area = imf_cross2(sight.gradient, change);
    const float damping = 4e-4f * (change[0] * change[0] + change[1] * change[1]) + 1e-36f;
    const float inverse = area / (area * area + damping);
    const float scale = imf_cross2(sight.off, change) * inverse; /* less 1 */
    const double range = path - look->pulse.ref, video = range * turns_per_m2;
    double envelope = range;
    if (look->coupled) {
        const imf_leg middle = imf_middle_leg(&look->pulse, centre);
        envelope -= imf_dot3(look->coupling.slope, middle.unit) + look->coupling.offset;
    }
    const double position = envelope * look->bins_per_m, below = floor(position);
    const float m_per_bin = 1 / (float)shape->bins_per_m, turns_per_m = (float)shape->turns_per_m;
    const float more_bins = (float)(look->bins_per_m - shape->bins_per_m) * m_per_bin;
    const float more_turns = (float)(look->turns_per_m + 2 * video - shape->turns_per_m);
    const float ahead = imf_cross2(sight.gradient, sight.off) * inverse;
    const imf_alignment alignment = {
        below,
        (float)(position - below),
        scale + more_bins * (1 + scale),
        (float)imf_wrap_turns(range * (look->turns_per_m + video) - shape->turns),
        (more_turns + (turns_per_m + more_turns) * scale) * m_per_bin,
        guide->fraction + ahead * (1 + more_turns / turns_per_m)};
    return alignment;
}

/* Blends two rows of a table of `count` taps. `place` counts rows, and is kept within `rows`. */
IMF_INLINE void imf_taps_at(const float *table, int count, float place, int rows, float scale,
                            float *__restrict taps) {
    const float inside = place > 0 ? IMF_MIN(place, (float)rows) : 0;
    const int row = (int)inside;
    const float next = (inside - (float)row) * scale, own = scale - next;
    for (int tap = 0; tap < count; tap++)
        taps[tap] = own * table[row * count + tap] + next * table[(row + 1) * count + tap];
}

IMF_INLINE void imf_node_taps(const imf_merge_taps *taps, float fraction, float weight,
                              float shares[IMF_NODE_TAPS]) {
    imf_taps_at((const float *)taps->nodes, IMF_NODE_TAPS, (fraction + 0.5f) * IMF_TAP_PHASES,
                2 * IMF_TAP_PHASES, weight, shares);
}

#endif
