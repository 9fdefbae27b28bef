/* How a merge is cut into independent units, and how one source, a pulse or a parent's node, is
 * linked to the nodes of one. */
#ifndef IMF_KERNELS_SAR_MERGE_LINK_H
#define IMF_KERNELS_SAR_MERGE_LINK_H

#include "kernels/sar/merge/align.h"

/* The pulses of a block that a tile merges, counted in the whole collection. */
IMF_INLINE imf_interval imf_merged_pulses(const imf_merged *merged, size_t tile,
                                          const imf_pulse_block *block) {
    imf_interval pulses = {(int)block->first, (int)(block->first + block->count)};
    if (merged->spans) {
        pulses.first = IMF_MAX(pulses.first, merged->spans[tile].first);
        pulses.end = IMF_MIN(pulses.end, merged->spans[tile].end);
    }
    return pulses;
}

IMF_INLINE imf_interval imf_nodes_reached(const imf_interval *reaches, imf_interval pulses) {
    imf_interval nodes = {0, 0};
    if (pulses.first < pulses.end) {
        nodes.first = reaches[pulses.first].first;
        nodes.end = reaches[pulses.end - 1].end;
    }
    return nodes;
}

IMF_INLINE imf_interval imf_tile_nodes(const imf_merged *merged, size_t tile,
                                       const imf_pulse_block *block) {
    return imf_nodes_reached(merged->reaches, imf_merged_pulses(merged, tile, block));
}

/* A segment of the profiles of a group of one tile's nodes. */
typedef struct {
    size_t tile;
    int first_bin, bins;
    imf_interval nodes;
    ptrdiff_t row_of_node_0; /* in the target's profiles and weights */
    bool first_group, last_group;
} imf_unit;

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
           (size_t)imf_group_count(target->most_nodes);
}

IMF_INLINE void imf_unit_set_segment(imf_unit *unit, int length, int segment) {
    const int bins = imf_segment_strips(length) * IMF_STRIP_BINS;
    unit->first_bin = segment * bins;
    unit->bins = IMF_MIN(bins, length - unit->first_bin);
}

/* Units that differ only in their segment follow each other, and then those that differ in their
 * tile, which read the same sources. A unit may have no nodes. */
IMF_INLINE imf_unit imf_unit_of(const imf_merge *merge, size_t index) {
    const imf_merged *target = &merge->target;
    const size_t segments = (size_t)imf_segment_count(target->shape.length);
    const int groups = imf_group_count(target->most_nodes);
    const int group = (int)(index / segments / target->tile_count);
    const int each = IMF_DIV_UP(target->most_nodes, groups);
    imf_unit unit;
    unit.tile = index / segments % target->tile_count;
    imf_unit_set_segment(&unit, target->shape.length, (int)(index % segments));
    const imf_interval all = imf_tile_nodes(target, unit.tile, &merge->pulses);
    unit.nodes.first = IMF_MIN(all.first + group * each, all.end);
    unit.nodes.end = IMF_MIN(unit.nodes.first + each, all.end);
    unit.row_of_node_0 = (ptrdiff_t)unit.tile * target->most_nodes - all.first;
    unit.first_group = group == 0;
    unit.last_group = unit.nodes.end == all.end;
    return unit;
}

IMF_INLINE imf_complex *imf_unit_row(const imf_merged *target, const imf_unit *unit, int node) {
    return target->profiles + (unit->row_of_node_0 + node) * target->shape.length + unit->first_bin;
}

/* The weights are the first segment's to sum. */
IMF_INLINE bool imf_unit_weighs(const imf_merged *target, const imf_unit *unit) {
    return target->weights && unit->first_bin == 0;
}

/* A unit takes its parent's nodes, and the pulses before and after those that they stand for. */
enum { IMF_FROM_PARENT, IMF_FROM_EARLIER_PULSES, IMF_FROM_LATER_PULSES, IMF_SOURCE_RUNS };

typedef struct {
    int first, end;
    const imf_guide *guides;
    const imf_tile *parent; /* NULL for pulses */
    const imf_complex *profiles;
    ptrdiff_t row_of_source_0;
    size_t stride;
    unsigned wrap_mask, last_bin;
} imf_sources;

IMF_INLINE const imf_complex *imf_source_profile(const imf_sources *sources, int source) {
    return sources->profiles + (size_t)(sources->row_of_source_0 + source) * sources->stride;
}

/* A bin beyond a parent's profile is one that no pixel needs, so any value will do. */
IMF_INLINE unsigned imf_source_bin(const imf_sources *sources, unsigned bin) {
    return IMF_MIN(bin & sources->wrap_mask, sources->last_bin);
}

/* The first of the sources whose first node is not before `node`. */
IMF_INLINE int imf_first_source_from(const imf_sources *sources, int node) {
    int low = sources->first, high = sources->end;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (sources->guides[middle].node < node)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Those of a run that enter the unit's nodes. */
IMF_INLINE imf_sources imf_sources_of(const imf_merge *merge, const imf_unit *unit, int run) {
    const imf_merged *parents = &merge->parents;
    const imf_interval own = imf_merged_pulses(&merge->target, unit->tile, &merge->pulses);
    const int parent = parents->tiles ? merge->parent_of[unit->tile] - merge->first_parent : 0;
    imf_interval inherited = {own.end, own.end};
    if (parents->tiles)
        inherited = imf_merged_pulses(parents, (size_t)parent, &merge->pulses);
    if (inherited.first >= inherited.end)
        inherited.first = inherited.end = own.end;
    const unsigned last_bin = (unsigned)merge->constants.bins - 1;
    imf_sources sources = {run == IMF_FROM_EARLIER_PULSES ? own.first : inherited.end,
                           run == IMF_FROM_EARLIER_PULSES ? inherited.first : own.end,
                           merge->pulse_guides,
                           NULL,
                           merge->pulses.profiles,
                           -(ptrdiff_t)merge->pulses.first,
                           merge->constants.stride,
                           last_bin,
                           last_bin};
    if (run == IMF_FROM_PARENT) {
        const imf_interval nodes = imf_nodes_reached(parents->reaches, inherited);
        const imf_sources of_parent = {nodes.first,
                                       nodes.end,
                                       merge->node_guides,
                                       parents->tiles ? &parents->tiles[parent] : NULL,
                                       parents->profiles,
                                       (ptrdiff_t)parent * parents->most_nodes - nodes.first,
                                       (size_t)parents->shape.length,
                                       ~0u,
                                       (unsigned)parents->shape.length - 1};
        sources = of_parent;
    }
    if (!unit->first_group)
        sources.first = imf_first_source_from(&sources, unit->nodes.first - (IMF_NODE_TAPS - 1));
    if (!unit->last_group)
        sources.end = imf_first_source_from(&sources, unit->nodes.end);
    return sources;
}

/* An alignment over one segment, counted from the segment's first bin. */
typedef struct __attribute__((aligned(16))) {
    float shares[IMF_NODE_TAPS], taps[IMF_BIN_TAPS];
    float turns, ramp;
    unsigned bin; /* of the first tap, before it is wrapped */
    int node;     /* the first */
} imf_link;

/* What a link's shares are multiplied by to give the weights that its nodes gain. */
IMF_INLINE float imf_source_weight(const imf_merge *merge, const imf_sources *sources, int source) {
    return sources->parent ? merge->parents.weights[sources->row_of_source_0 + source] : 1;
}

/* Also gives the source's own weight. */
IMF_INLINE imf_alignment imf_align_source(const imf_merge *merge, const imf_unit *unit,
                                          const imf_sources *sources, int source, float *weight) {
    const imf_pulse_block block = {NULL,
                                   sources->parent ? merge->parents.nodes : merge->pulses.pulses,
                                   sources->parent ? NULL : merge->pulses.couplings};
    const bool bistatic = sources->parent ? merge->parents.bistatic : merge->constants.bistatic;
    imf_look look = imf_look_of(&merge->constants, &block,
                                (size_t)source - (sources->parent ? 0 : merge->pulses.first));
    const imf_alignment none = {0, 0, 0, 0, 0, 0};
    if (sources->parent)
        look.pulse.ref += imf_path_to(&look.pulse, sources->parent->centre, bistatic);
    *weight = (float)look.pulse.weight;
    return *weight == 0
               ? none
               : imf_align(merge->constants.turns_per_m2, &look, bistatic, &sources->guides[source],
                           &merge->target.shape, merge->target.tiles[unit->tile].centre);
}

/* Sets what all segments of a link share. */
IMF_INLINE void imf_link_begin(const imf_merge *merge, const imf_guide *guide,
                               const imf_alignment *to, float weight, imf_link *link) {
    imf_node_taps(merge->taps, to->fraction, weight, link->shares);
    link->node = guide->node;
    link->ramp = to->ramp;
}

IMF_INLINE void imf_link_to_segment(const imf_merge *merge, const imf_unit *unit,
                                    const imf_alignment *to, imf_link *link) {
    const int start = unit->first_bin - merge->target.shape.length / 2,
              middle = start + unit->bins / 2;
    const float rest = IMF_CLAMP(to->rest + (float)middle * to->stretch, -1e9f, 1e9f);
    const float below = floorf(rest), turns = to->turns + (float)start * to->ramp;
    link->bin = imf_low_bits(to->bin) + (unsigned)((int)below + start - (IMF_BIN_TAPS / 2 - 1));
    link->turns = turns - rintf(turns);
    imf_taps_at((const float *)merge->taps->bins, IMF_BIN_TAPS, (rest - below) * IMF_TAP_PHASES,
                IMF_TAP_PHASES, 1, link->taps);
}

#endif
