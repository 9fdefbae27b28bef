/* The step of factorized backprojection: merges many pulses into fewer, for one tile of the image.
 *
 * Measured from a tile's centre, the phase of the tile's points changes slowly along the track. So
 * what a pulse does to the tile is a weighted sum of what eight "nodes", evenly spaced along the
 * track, would do with its echo. Each node collects these shares, aligned on the tile's centre, in
 * a short profile. The nodes are then the pulses for the tile's parts. */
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
    IMF_MOST_GPU_LEAF_BINS = 1024,
    IMF_MOST_REFINEMENT = 8
};

/* Interpolators for a place between the two middle taps. That of the nodes reaches half a step
 * further each way. */
typedef struct {
    float nodes[2 * IMF_TAP_PHASES + 2][IMF_NODE_TAPS];
    float bins[IMF_TAP_PHASES + 2][IMF_BIN_TAPS];
} imf_merge_taps;

/* Where a pulse lies on the smooth track through the nodes. */
typedef struct {
    double at[2][3];      /* transmitter and receiver */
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

/* Nodes are pulses whose `ref` still lacks the path to the centre of a tile. */
typedef struct {
    const imf_tile *tiles;
    size_t tile_count;
    const imf_pulse *nodes;
    int node_count;
    imf_node_profile shape;
    imf_complex *profiles; /* [tile][node][bin] */
} imf_merged;

/* Pointers lead to the memory of the device that runs it. */
typedef struct {
    imf_backprojection constants; /* `bins` and `stride` are those of the collection's profiles */
    const imf_merge_taps *taps;
    imf_pulse_block pulses;  /* the collection's pulses, or the nodes of `parents` */
    const imf_guide *guides; /* one for each of those */
    imf_merged parents;      /* zeroed on the first level */
    const int *parent_of;    /* for each tile, counted so that parents.tiles[0] is first_parent */
    int first_parent;
    int first_node; /* what the guides call target.nodes[0] */
    imf_merged target;
} imf_merge;

IMF_BEGIN_C

void imf_merge_cpu(const imf_merge *merge, imf_isa isa, int threads);
IMF_CUDA_FUNCTION(imf_status imf_merge_gpu(const imf_merge *merge, const imf_gpu_stream *stream,
                                           imf_error *error));

/* Merges into leaves, and backprojects each leaf's own nodes. Their profiles are first upsampled by
 * `refinement`, IMF_MOST_REFINEMENT or half that, for the faster linear look-up. A thread takes one
 * leaf at a time, so target.profiles needs room for (1 + refinement) `threads` tiles. */
void imf_merge_and_project_cpu(const imf_merge *merge, int refinement, const imf_sums *sums,
                               imf_isa isa, int threads);
/* Only the backprojection. The profiles have at most IMF_MOST_GPU_LEAF_BINS. */
IMF_CUDA_FUNCTION(imf_status imf_project_leaves_gpu(const imf_backprojection *constants,
                                                    const imf_merged *leaves, const imf_sums *sums,
                                                    const imf_gpu_stream *stream,
                                                    imf_error *error));

/* The units from `index` on, which differ only in their segment. */
typedef void imf_merge_units_fn(const imf_merge *merge, size_t index, int segments);
IMF_SIMD_DECLARE(imf_merge_units_fn, imf_merge_units);
/* Samples the cubic spline through a run of bins `factor` times a bin, but for the run's ends. */
typedef void imf_refine_bins_fn(const imf_complex *bins, size_t count, int factor,
                                imf_complex *fine);
IMF_SIMD_DECLARE(imf_refine_bins_fn, imf_refine_bins);

IMF_END_C

#endif
