/* How one pulse enters the nodes of one tile, and how a merge is cut into independent units. */
#ifndef IMF_KERNELS_SAR_MERGE_LINK_H
#define IMF_KERNELS_SAR_MERGE_LINK_H

#include "kernels/sar/backproject/pair.h"
#include "kernels/sar/merge/merge.h"

/* Half the way from the transmitter to a point and on to the receiver. */
IMF_INLINE double imf_path_to(const imf_pulse *pulse, const double at[3], bool bistatic) {
    const double out = imf_distance(pulse->tx, at[0], at[1], at[2]);
    return bistatic ? (out + imf_distance(pulse->rx, at[0], at[1], at[2])) / 2 : out;
}

/* A path to a point, its gradient in x and y, and the gradient's change as the antennas move. */
typedef struct {
    double path, gradient[2], change[2];
} imf_sight;

IMF_INLINE void imf_sight_add(imf_sight *sight, const double antenna[3], const float velocity[3],
                              const double at[3], double share) {
    const imf_leg leg = imf_leg_to(antenna, at);
    const double closing =
        leg.unit[0] * velocity[0] + leg.unit[1] * velocity[1] + leg.unit[2] * velocity[2];
    sight->path += share * leg.length;
    for (int axis = 0; axis < 2; axis++) {
        sight->gradient[axis] += share * leg.unit[axis];
        sight->change[axis] += share * leg.inverse * (closing * leg.unit[axis] - velocity[axis]);
    }
}

IMF_INLINE imf_sight imf_sight_of(const double tx[3], const double rx[3], const imf_guide *guide,
                                  const double at[3], bool bistatic) {
    imf_sight sight = {0, {0, 0}, {0, 0}};
    imf_sight_add(&sight, tx, guide->velocity[0], at, bistatic ? 0.5 : 1);
    if (bistatic)
        imf_sight_add(&sight, rx, guide->velocity[1], at, 0.5);
    return sight;
}

IMF_INLINE double imf_cross(const double a[2], const double b[2]) {
    return a[0] * b[1] - a[1] * b[0];
}

/* The bin that is m above the middle of a node's profile takes the pulse's profile at
 * position + m stretch, turned by turns + m ramp. */
typedef struct {
    double position, stretch, turns, ramp;
    float fraction; /* the pulse's place among its nodes */
} imf_alignment;

/* A pulse that is off the smooth track, or has other frequencies, sees the tile as a place a little
 * further along that track would, but for a scale in range. The split is damped where range and
 * Doppler have parallel gradients, as under the track. */
IMF_INLINE imf_alignment imf_align(const imf_backprojection *constants, const imf_look *look,
                                   const imf_guide *guide, const imf_node_profile *shape,
                                   const double centre[3]) {
    const bool bistatic = constants->bistatic;
    const imf_sight own = imf_sight_of(look->pulse.tx, look->pulse.rx, guide, centre, bistatic);
    const imf_sight smooth = imf_sight_of(guide->at[0], guide->at[1], guide, centre, bistatic);
    const double *change = smooth.change, area = imf_cross(smooth.gradient, change);
    const double off[2] = {own.gradient[0] - smooth.gradient[0],
                           own.gradient[1] - smooth.gradient[1]};
    const double damping = 4e-4 * (change[0] * change[0] + change[1] * change[1]) + 1e-200;
    const double inverse = area / (area * area + damping);
    const double scale = 1 + imf_cross(off, change) * inverse;
    const double range = own.path - look->pulse.ref, m_per_bin = 1 / shape->bins_per_m;
    const double turns_per_m = look->turns_per_m + 2 * range * constants->turns_per_m2;
    const double ahead =
        imf_cross(smooth.gradient, off) * inverse * turns_per_m / shape->turns_per_m;
    const double shift =
        look->directed ? imf_bearing_of(look, centre[0], centre[1], centre[2]).shift : 0;
    const imf_alignment alignment = {
        (range + shift) * look->bins_per_m, scale * look->bins_per_m * m_per_bin,
        range * (look->turns_per_m + range * constants->turns_per_m2) - shape->turns,
        (turns_per_m * scale - shape->turns_per_m) * m_per_bin, guide->fraction + (float)ahead};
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

/* A segment of the profiles of a group of one tile's nodes. */
typedef struct {
    size_t tile;
    int first_bin, bins;
    int first_node, end_node; /* counted like target.nodes */
    int first_pulse, end_pulse;
    /* The pulses' profiles. Bin b is at imf_source_bin(unit, b). */
    const imf_complex *source;
    size_t stride;
    unsigned wrap_mask, last_bin;
} imf_unit;

/* A bin beyond a parent's profile is one that no pixel needs, so any value will do. */
IMF_INLINE unsigned imf_source_bin(const imf_unit *unit, unsigned bin) {
    return IMF_MIN(bin & unit->wrap_mask, unit->last_bin);
}

IMF_INLINE int imf_segment_count(int length) {
    return IMF_DIV_UP(length, IMF_MOST_STRIPS * IMF_STRIP_BINS);
}

IMF_INLINE int imf_segment_strips(int length) {
    return IMF_DIV_UP(length / IMF_STRIP_BINS, imf_segment_count(length));
}

/* Neighbouring groups both work on the pulses that they share, so groups are not small. */
IMF_INLINE int imf_group_count(int nodes) {
    return IMF_MAX(nodes / (10 * IMF_NODE_TAPS), 1);
}

IMF_INLINE size_t imf_unit_count(const imf_merged *target) {
    return target->tile_count * (size_t)imf_segment_count(target->shape.length) *
           (size_t)imf_group_count(target->node_count);
}

/* The first pulse whose first node is not before `node`. */
IMF_INLINE int imf_first_pulse_from(const imf_merge *merge, int node) {
    int low = 0, high = node > 0 ? (int)merge->pulses.count : 0;
    if (node >= merge->target.node_count)
        return high;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (merge->guides[middle].node - merge->first_node < node)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

IMF_INLINE void imf_unit_set_segment(imf_unit *unit, int length, int segment) {
    const int bins = imf_segment_strips(length) * IMF_STRIP_BINS;
    unit->first_bin = segment * bins;
    unit->bins = IMF_MIN(bins, length - unit->first_bin);
}

/* Units that differ only in their segment follow each other. */
IMF_INLINE imf_unit imf_unit_of(const imf_merge *merge, size_t index) {
    const int length = merge->target.shape.length, nodes = merge->target.node_count;
    const size_t segments = (size_t)imf_segment_count(length);
    const size_t groups = (size_t)imf_group_count(nodes), group = index / segments % groups;
    imf_unit unit;
    unit.tile = index / segments / groups;
    imf_unit_set_segment(&unit, length, (int)(index % segments));
    unit.first_node = (int)((size_t)nodes * group / groups);
    unit.end_node = (int)((size_t)nodes * (group + 1) / groups);
    unit.first_pulse = imf_first_pulse_from(merge, unit.first_node - (IMF_NODE_TAPS - 1));
    unit.end_pulse = imf_first_pulse_from(merge, unit.end_node);
    unit.source = merge->pulses.profiles;
    unit.stride = merge->constants.stride;
    unit.wrap_mask = unit.last_bin = (unsigned)merge->constants.bins - 1;
    if (merge->parents.tiles) {
        const size_t parent = (size_t)(merge->parent_of[unit.tile] - merge->first_parent);
        unit.stride = (size_t)merge->parents.shape.length;
        unit.source = merge->parents.profiles + parent * merge->pulses.count * unit.stride;
        unit.wrap_mask = ~0u;
        unit.last_bin = (unsigned)unit.stride - 1;
    }
    return unit;
}

IMF_INLINE imf_complex *imf_unit_row(const imf_merged *target, const imf_unit *unit, int node) {
    const size_t row = unit->tile * (size_t)target->node_count + (size_t)node;
    return target->profiles + row * (size_t)target->shape.length + unit->first_bin;
}

/* An alignment over one segment, counted from the segment's first bin. */
typedef struct __attribute__((aligned(16))) {
    float shares[IMF_NODE_TAPS], taps[IMF_BIN_TAPS];
    float turns, ramp;
    unsigned bin; /* of the first tap, before it is wrapped */
    int node;     /* the first, counted like target.nodes */
} imf_link;

/* Sets what all segments of a link share. */
IMF_INLINE imf_alignment imf_link_begin(const imf_merge *merge, const imf_unit *unit, int pulse,
                                        imf_link *link) {
    const imf_guide *guide = &merge->guides[pulse];
    imf_look look = imf_look_of(&merge->constants, &merge->pulses, (size_t)pulse);
    imf_alignment to = {0, 1, 0, 0, 0};
    if (merge->parents.tiles) {
        const int parent = merge->parent_of[unit->tile] - merge->first_parent;
        look.pulse.ref += imf_path_to(&look.pulse, merge->parents.tiles[parent].centre,
                                      merge->constants.bistatic);
    }
    if (look.pulse.weight != 0)
        to = imf_align(&merge->constants, &look, guide, &merge->target.shape,
                       merge->target.tiles[unit->tile].centre);
    imf_node_taps(merge->taps, to.fraction, (float)look.pulse.weight, link->shares);
    link->node = guide->node - merge->first_node;
    link->ramp = (float)to.ramp;
    return to;
}

IMF_INLINE void imf_link_to_segment(const imf_merge *merge, const imf_unit *unit,
                                    const imf_alignment *to, imf_link *link) {
    const int start = unit->first_bin - merge->target.shape.length / 2, half = unit->bins / 2;
    const double position = to->position + (start + half) * to->stretch - half;
    const double below = floor(position);
    link->bin = (unsigned)(int64_t)imf_wrap_bin(below - 1, 0x1p32);
    link->turns = (float)imf_wrap_turns(to->turns + start * to->ramp);
    imf_taps_at((const float *)merge->taps->bins, IMF_BIN_TAPS,
                (float)(position - below) * IMF_TAP_PHASES, IMF_TAP_PHASES, 1, link->taps);
}

#endif
