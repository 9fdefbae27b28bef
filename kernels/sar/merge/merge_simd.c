/* Units of a merge on the CPU. Vectors hold neighbouring bins, real and imaginary parts in turn.
 *
 * A batch of sources is walked once for each chunk of a few vectors, with the sums of the eight
 * open nodes in registers. */
#include "kernels/sar/merge/link.h"
#include "kernels/sar/vcomplex.h"

enum {
    VECTOR_BINS = IMF_LANES / 2,
#if IMF_LANES == 16 || defined(__aarch64__) /* 32 registers */
    CHUNK_VECTORS = 2,
#else
    CHUNK_VECTORS = 1,
#endif
    CHUNK_BINS = CHUNK_VECTORS * VECTOR_BINS,
    SEGMENT_BINS = IMF_MOST_STRIPS * IMF_STRIP_BINS,
    LINE_BINS = 8, /* in a line of the cache */
    BATCH = 64
};

static const float NEGLIGIBLE_TURNS = 1e-5f; /* -84 dB */

/* Turns a vector of bins by value * cosine + swapped value * sine, where the sine is negated in the
 * lanes of real parts. */
typedef struct {
    vfloat cosine, sine;
} bin_rotor;

typedef struct __attribute__((aligned(64))) {
    int first, count; /* sources */
    bool ramped;
    imf_alignment alignments[BATCH];
    imf_link links[BATCH];

    /* The rest is for one segment. */
    const imf_complex *bins[BATCH];
    float turns[BATCH];
    imf_complex cosines[BATCH], sines[BATCH]; /* as two lanes of a rotor; with ramps, of its step */
    bin_rotor rotors[BATCH];                  /* with ramps, that of each source's next vector */
    imf_complex spare[BATCH][SEGMENT_BINS + IMF_BIN_TAPS];
} batch;

IMF_INLINE vfloat swap_parts(vfloat value) {
#ifdef IMF_X86
    return IMF_X86(shuffle_ps)(value, value, 0xB1);
#else
    return (vfloat){value[1], value[0], value[3], value[2]};
#endif
}

IMF_INLINE vfloat repeated(const imf_complex *value) {
    typedef int64_t pairs __attribute__((vector_size(sizeof(vfloat))));
    int64_t bits;
    memcpy(&bits, value, sizeof bits);
    return (vfloat)(bits + (pairs){0});
}

IMF_INLINE vcomplex rotor_at(vfloat turns) {
    const rotor_terms terms = rotor_terms_of(1, true);
    return rotor(&terms, wrapped(turns), true);
}

/* Fixes at compile time what lets the loop be vectorised, which is the case of most sources. */
static void align_plain_nodes(const imf_merge *merge, const imf_unit *unit,
                              const imf_sources *sources, batch *restrict own) {
    const imf_pulse *restrict nodes = merge->parents.nodes + own->first;
    const imf_guide *restrict guides = sources->guides + own->first;
    const imf_tile parent = *sources->parent, tile = merge->target.tiles[unit->tile];
    const imf_node_profile shape = merge->target.shape;
    const double curve = merge->constants.turns_per_m2;
    const imf_look common = imf_look_of(&merge->constants, &(imf_pulse_block){.pulses = nodes}, 0);
    double at[3][BATCH], below[BATCH];
    float off[3][BATCH], velocity[3][BATCH], fraction[BATCH], found[4][BATCH];
    for (int i = 0; i < own->count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            at[axis][i] = nodes[i].tx[axis];
            off[axis][i] = guides[i].off[0][axis];
            velocity[axis][i] = guides[i].velocity[0][axis];
        }
        fraction[i] = guides[i].fraction;
    }
    for (int i = 0; i < own->count; i++) {
        imf_look look = {{{at[0][i], at[1][i], at[2][i]}},
                         .bins_per_m = common.bins_per_m,
                         .turns_per_m = common.turns_per_m};
        const imf_guide guide = {{{off[0][i], off[1][i], off[2][i]}},
                                 {{velocity[0][i], velocity[1][i], velocity[2][i]}},
                                 fraction[i]};
        look.pulse.ref = common.pulse.ref + imf_path_to(&look.pulse, parent.centre, false);
        const imf_alignment to = imf_align(curve, &look, false, &guide, &shape, tile.centre);
        below[i] = to.bin;
        found[0][i] = to.rest;
        found[1][i] = to.stretch;
        found[2][i] = to.turns;
        found[3][i] = to.ramp;
        fraction[i] = to.fraction;
    }
    for (int i = 0; i < own->count; i++)
        own->alignments[i] = (imf_alignment){below[i],    found[0][i], found[1][i],
                                             found[2][i], found[3][i], fraction[i]};
}

static void link_batch(const imf_merge *merge, const imf_unit *unit, const imf_sources *sources,
                       batch *own) {
    const bool plain = sources->parent && !merge->parents.bistatic;
    if (plain)
        align_plain_nodes(merge, unit, sources, own);
    own->ramped = false;
    for (int i = 0; i < own->count; i++) {
        float weight = 1;
        if (!plain)
            own->alignments[i] = imf_align_source(merge, unit, sources, own->first + i, &weight);
        imf_link_begin(merge, &sources->guides[own->first + i], &own->alignments[i], weight,
                       &own->links[i]);
        own->ramped |= fabsf(own->links[i].ramp) > NEGLIGIBLE_TURNS / SEGMENT_BINS;
    }
}

/* The bins that a link reads, in `spare` if they do not follow each other in memory. Beyond a
 * parent's profile, those of its neighbours will do. */
IMF_INLINE const imf_complex *bins_of(const imf_sources *sources, int source, const imf_link *link,
                                      int bins, imf_complex *spare) {
    const imf_complex *profile = imf_source_profile(sources, source);
    const unsigned first = link->bin & sources->wrap_mask, last_bin = sources->last_bin;
    const unsigned count = (unsigned)bins + IMF_BIN_TAPS - 1;
    if ((size_t)first + count - 1 <= last_bin)
        return profile + first;
    if (sources->parent && source > sources->first && source + 1 < sources->end &&
        (size_t)(first + last_bin) + count <= 3 * (size_t)last_bin)
        return profile + (int)first;
    for (unsigned bin = 0; bin < count;) {
        const unsigned at = (link->bin + bin) & sources->wrap_mask;
        const bool stored = at <= last_bin;
        const unsigned run = IMF_MIN(count - bin, stored ? last_bin - at + 1 : 0u - at);
        if (stored)
            memcpy(spare + bin, profile + at, run * sizeof *spare);
        else
            memset(spare + bin, 0, run * sizeof *spare);
        bin += run;
    }
    return spare;
}

static void link_to_segment(const imf_merge *merge, const imf_unit *unit,
                            const imf_sources *sources, batch *own) {
    const vfloat signs = vf_from_int(2 * (vi_lanes() & 1) - 1);
    for (int i = 0; i < own->count; i++) {
        imf_link *link = &own->links[i];
        imf_link_to_segment(merge, unit, &own->alignments[i], link);
        own->bins[i] = bins_of(sources, own->first + i, link, unit->bins, own->spare[i]);
        own->turns[i] = own->ramped ? link->ramp * VECTOR_BINS : link->turns;
        if (own->ramped) {
            const vcomplex first =
                rotor_at(link->turns + link->ramp * vf_from_int(vi_lanes() >> 1));
            own->rotors[i] = (bin_rotor){first.re, first.im * signs};
        }
    }
    for (int i = 0; i < own->count; i += IMF_LANES) {
        const vcomplex turn = rotor_at(vf_load(own->turns + i));
        vc_store(own->cosines + i, (vcomplex){turn.re, turn.re});
        vc_store(own->sines + i, (vcomplex){-turn.im, turn.im});
    }
}

/* Where a unit's sums go. The nodes before `stored_end` already hold some. */
typedef struct {
    imf_complex *first_row;
    size_t stride;
    imf_interval nodes;
    int stored_end;
} destination;

typedef struct {
    vfloat sums[IMF_NODE_TAPS][CHUNK_VECTORS];
    int first;
} open_nodes;

IMF_INLINE void close_node(open_nodes *open, const destination *to, int bin) {
    if (open->first >= to->nodes.first && open->first < to->nodes.end) {
        float *row =
            &to->first_row[(size_t)(open->first - to->nodes.first) * to->stride + (size_t)bin].re;
#pragma GCC unroll 2
        for (int v = 0; v < CHUNK_VECTORS; v++, row += IMF_LANES)
            vf_store(row, open->first < to->stored_end ? vf_load(row) + open->sums[0][v]
                                                       : open->sums[0][v]);
    }
    open->first++;
#pragma GCC unroll 8
    for (int tap = 0; tap < IMF_NODE_TAPS; tap++)
#pragma GCC unroll 2
        for (int v = 0; v < CHUNK_VECTORS; v++)
            open->sums[tap][v] = tap + 1 < IMF_NODE_TAPS ? open->sums[tap + 1][v] : vf_splat(0);
}

/* Shifts and turns a chunk of one source, and shares it among the open nodes. */
IMF_INLINE void add_source(open_nodes *open, batch *own, int i, int bin, bool ramped) {
    const imf_link *link = &own->links[i];
    const bin_rotor step = {repeated(&own->cosines[i]), repeated(&own->sines[i])};
    const float *source = &own->bins[i][bin].re;
    bin_rotor turn = ramped ? own->rotors[i] : step;
    vfloat values[CHUNK_VECTORS];
#pragma GCC unroll 2
    for (int v = 0; v < CHUNK_VECTORS; v++, source += IMF_LANES) {
        const vfloat value = link->taps[0] * vf_load(source) + link->taps[1] * vf_load(source + 2) +
                             link->taps[2] * vf_load(source + 4) +
                             link->taps[3] * vf_load(source + 6);
        values[v] = value * turn.cosine + swap_parts(value) * turn.sine;
        if (ramped)
            turn = (bin_rotor){turn.cosine * step.cosine - turn.sine * step.sine,
                               turn.sine * step.cosine + turn.cosine * step.sine};
    }
    if (ramped)
        own->rotors[i] = turn;
#pragma GCC unroll 8
    for (int tap = 0; tap < IMF_NODE_TAPS; tap++)
#pragma GCC unroll 2
        for (int v = 0; v < CHUNK_VECTORS; v++)
            open->sums[tap][v] += link->shares[tap] * values[v];
}

/* The bins that will be read next lie `ahead` bytes after a source's own. */
IMF_INLINE void add_segment_by(batch *own, destination to, int bins, uintptr_t ahead, bool ramped) {
    const int count = own->count, end = own->links[count - 1].node + IMF_NODE_TAPS;
    for (int bin = 0; bin < bins; bin += CHUNK_BINS) {
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): no batch is empty
        open_nodes open = {.first = IMF_MIN(own->links[0].node, to.stored_end)};
        for (int i = 0; i < count; i++) {
            while (open.first < own->links[i].node)
                close_node(&open, &to, bin);
            for (int line = 0; line < CHUNK_BINS; line += LINE_BINS)
                // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie beyond the buffer
                __builtin_prefetch((const void *)((uintptr_t)&own->bins[i][bin + line] + ahead), 0,
                                   2);
            add_source(&open, own, i, bin, ramped);
        }
        while (open.first < end)
            close_node(&open, &to, bin);
    }
}

static __attribute__((noinline)) void add_segment(batch *own, destination to, int bins,
                                                  uintptr_t ahead) {
    if (own->ramped)
        add_segment_by(own, to, bins, ahead, true);
    else
        add_segment_by(own, to, bins, ahead, false);
}

static void add_weights(const imf_merge *merge, const imf_unit *unit, const imf_sources *sources,
                        const batch *own) {
    for (int i = 0; i < own->count; i++) {
        const imf_link *link = &own->links[i];
        const float weight = imf_source_weight(merge, sources, own->first + i);
        const int end = IMF_MIN(link->node + IMF_NODE_TAPS, unit->nodes.end);
        for (int node = IMF_MAX(link->node, unit->nodes.first); node < end; node++)
            merge->target.weights[unit->row_of_node_0 + node] +=
                weight * link->shares[node - link->node];
    }
}

/* `unit` is that of the first of the segments. Returns the new `stored_end`. */
static int add_batch(const imf_merge *merge, imf_unit unit, const imf_sources *sources,
                     imf_interval segments, int stored_end, batch *own) {
    const imf_merged *target = &merge->target;
    const int first_bin = unit.first_bin;
    link_batch(merge, &unit, sources, own);
    if (imf_unit_weighs(target, &unit))
        add_weights(merge, &unit, sources, own);
    for (int segment = segments.first; segment < segments.end; segment++) {
        imf_unit_set_segment(&unit, target->shape.length, segment);
        link_to_segment(merge, &unit, sources, own);
        const size_t ahead = segment + 1 < segments.end
                                 ? (size_t)unit.bins
                                 : BATCH * sources->stride - (size_t)(unit.first_bin - first_bin);
        add_segment(own,
                    (destination){imf_unit_row(target, &unit, unit.nodes.first),
                                  (size_t)target->shape.length, unit.nodes, stored_end},
                    unit.bins, ahead * sizeof(imf_complex));
    }
    return IMF_MAX(stored_end, own->links[own->count - 1].node + IMF_NODE_TAPS);
}

void IMF_SIMD(imf_merge_units)(const imf_merge *merge, size_t index, int segments) {
    const imf_merged *target = &merge->target;
    const imf_unit unit = imf_unit_of(merge, index);
    const int first_segment = (int)(index % (size_t)imf_segment_count(target->shape.length));
    const int bins = IMF_MIN(segments * unit.bins, target->shape.length - unit.first_bin);
    int stored_end = unit.nodes.first;
    batch own; /* too large to clear as a whole */
    memset(own.turns, 0, sizeof own.turns);
    for (int node = unit.nodes.first; imf_unit_weighs(target, &unit) && node < unit.nodes.end;
         node++)
        target->weights[unit.row_of_node_0 + node] = 0;
    for (int run = 0; run < IMF_SOURCE_RUNS && unit.nodes.first < unit.nodes.end; run++) {
        const imf_sources sources = imf_sources_of(merge, &unit, run);
        for (own.first = sources.first; own.first < sources.end; own.first += BATCH) {
            own.count = IMF_MIN(BATCH, sources.end - own.first);
            stored_end = add_batch(merge, unit, &sources,
                                   (imf_interval){first_segment, first_segment + segments},
                                   stored_end, &own);
        }
    }
    for (int node = stored_end; node < unit.nodes.end; node++)
        memset(imf_unit_row(target, &unit, node), 0, (size_t)bins * sizeof(imf_complex));
}
