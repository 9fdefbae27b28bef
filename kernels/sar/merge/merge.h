/* The step of factorized backprojection: merges many pulses into fewer, for one tile of the image.
 *
 * Measured from a tile's centre, the phase of the tile's points changes slowly along the track. So
 * what a pulse does to the tile is a weighted sum of what eight "nodes", evenly spaced along the
 * track, would do with its echo. Each node collects these shares, aligned on the tile's centre, in
 * a short profile. The nodes are then the pulses for the tile's parts.
 *
 * Where points have their own apertures, a tile merges only the pulses that see all of it. Its
 * parts are seen by more, and merge those beside its nodes. The pulses that are left at the edges
 * of a leaf are backprojected directly. A taper is smooth along the track, so the leaves apply it
 * to nodes. */
#ifndef IMF_KERNELS_SAR_MERGE_H
#define IMF_KERNELS_SAR_MERGE_H

#include "kernels/sar/backproject/backproject.h"

enum {
    IMF_NODE_TAPS = 8,    /* nodes that share a pulse */
    IMF_BIN_TAPS = 4,     /* bins that a shift in range reads */
    IMF_TAP_PHASES = 256, /* rows of a table of taps, from one node or bin to the next */
    IMF_STRIP_BINS = 32,  /* a node's profile is a whole number of strips */
    IMF_MOST_STRIPS = 4,  /* in a segment, over which a pulse's shift is constant */
    IMF_LEAF_SIDE = 32,   /* pixels of the smallest tiles */
    IMF_MOST_GPU_LEAF_BINS = 1024
};

/* Interpolators for a place between the two middle taps. That of the nodes reaches half a step
 * further each way. */
typedef struct {
    float nodes[2 * IMF_TAP_PHASES + 2][IMF_NODE_TAPS];
    float bins[IMF_TAP_PHASES + 2][IMF_BIN_TAPS];
} imf_merge_taps;

/* Where a pulse lies on the smooth track through the nodes. */
typedef struct {
    float off[2][3];      /* the way there from its transmitter and from its receiver */
    float velocity[2][3]; /* metres from one node to the next */
    float fraction;       /* of that step */
    int node;             /* the first of those that share the pulse; never decreases */
} imf_guide;

/* The profiles of one level's nodes. The tile's centre lies at the middle bin. */
typedef struct {
    int length; /* bins */
    double bins_per_m;
    double turns, turns_per_m; /* the phase at the middle bin, wrapped, and its slope there */
} imf_node_profile;

/* Pulses or nodes from `first` up to `end`. */
typedef struct {
    int first, end;
} imf_interval;

/* Nodes are pulses whose `ref` still lacks the path to the centre of a tile. */
typedef struct {
    const imf_tile *tiles;
    const imf_span *spans; /* NULL if every tile merges every pulse */
    size_t tile_count;
    const imf_pulse *nodes;
    const imf_beam *beams;       /* of the nodes; NULL without a taper */
    const imf_interval *reaches; /* for each of the collection's pulses, the nodes that it enters */
    int most_nodes;              /* that a tile has in this block */
    bool bistatic;
    imf_node_profile shape;
    imf_complex *profiles; /* [tile][most_nodes][bin], from each tile's first node */
    float *weights;        /* [tile][most_nodes], of the pulses in each node; NULL without spans */
} imf_merged;

/* Some of its tiles, in the same buffers. */
IMF_INLINE imf_merged imf_merged_from(const imf_merged *all, size_t first, size_t count) {
    imf_merged some = *all;
    some.tiles += first;
    some.spans = all->spans ? all->spans + first : NULL;
    some.tile_count = count;
    return some;
}

/* Moves its buffers on by the room of so many tiles. */
IMF_INLINE void imf_merged_use_room(imf_merged *merged, size_t tiles) {
    const size_t rows = tiles * (size_t)merged->most_nodes;
    merged->profiles += rows * (size_t)merged->shape.length;
    merged->weights = merged->weights ? merged->weights + rows : NULL;
}

/* Pointers lead to the memory of the device that runs it. */
typedef struct {
    imf_backprojection constants; /* `bins` and `stride` are those of the collection's profiles */
    const imf_merge_taps *taps;
    imf_pulse_block pulses;
    const imf_guide *pulse_guides; /* for the whole collection; NULL if no pulses enter here */
    imf_merged parents;            /* zeroed on the first level */
    const imf_guide *node_guides;  /* for all of their nodes */
    const int *parent_of; /* for each tile, counted so that parents.tiles[0] is first_parent */
    int first_parent;
    imf_merged target;
} imf_merge;

IMF_BEGIN_C

void imf_merge_cpu(const imf_merge *merge, imf_isa isa, int threads);
IMF_CUDA_FUNCTION(imf_status imf_merge_gpu(const imf_merge *merge, const imf_gpu_stream *stream,
                                           imf_error *error));

/* Merges into leaves, and backprojects each leaf's own nodes. A thread takes one leaf at a time, so
 * the target needs room for `threads` tiles, and IMF_PROFILE_PADDING bins more. */
void imf_merge_and_project_cpu(const imf_merge *merge, const imf_sums *sums, imf_isa isa,
                               int threads);
/* Only the backprojection, of merge->target. Its profiles have at most IMF_MOST_GPU_LEAF_BINS. */
IMF_CUDA_FUNCTION(imf_status imf_project_leaves_gpu(const imf_merge *merge, const imf_sums *sums,
                                                    const imf_gpu_stream *stream,
                                                    imf_error *error));

/* The units from `index` on, which differ only in their segment. */
typedef void imf_merge_units_fn(const imf_merge *merge, size_t index, int segments);
IMF_SIMD_DECLARE(imf_merge_units_fn, imf_merge_units);

IMF_END_C

#endif
