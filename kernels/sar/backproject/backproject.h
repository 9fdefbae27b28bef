/* Backprojection of range profiles, tile by tile.
 *
 * For each pair of a tile and a pulse, the range of the tile's centre is found in float64, and a
 * float32 model gives the ranges inside the tile. A pair whose error bound is beyond the budget, or
 * which an end of the profile crosses, is computed in float64 point by point. So
 * the accuracy holds whatever model and tiles are chosen; the choice only sets the speed. */
#ifndef IMF_KERNELS_SAR_BACKPROJECT_H
#define IMF_KERNELS_SAR_BACKPROJECT_H

#include "base/radar.h"
#include "kernels/cpu/isa.h"
#include "kernels/cuda/gpu.h"

typedef enum {
    IMF_MODEL_PLANE,       /* a cubic in the pixel indices: flat grids far from the antennas */
    IMF_MODEL_FINE_PLANE,  /* the same, and a second cubic for the phase, which rounds far less */
    IMF_MODEL_SPLIT_PLANE, /* those two cubics, with their large linear parts free of rounding */
    IMF_MODEL_SERIES,      /* a series in each point's offset: any points far from one antenna */
    IMF_MODEL_ROOT,        /* a float32 square root: any points near one antenna */
    IMF_MODEL_LEGS,        /* a root for each leg, free of cancellation: any points, any antennas */
    IMF_MODEL_EXACT,       /* float64 for every point */
    IMF_MODEL_COUNT
} imf_range_model;

IMF_INLINE bool imf_is_plane_model(imf_range_model model) {
    return model <= IMF_MODEL_SPLIT_PLANE;
}

typedef enum {
    IMF_LOOKUP_LINEAR,
    IMF_LOOKUP_CUBIC, /* a cubic B-spline, for which compression has equalised the profiles */
    /* On the GPU: that spline cut down to a parabola, which fits the 16 bytes of one load. */
    IMF_LOOKUP_PACKED,
    IMF_LOOKUP_COUNT
} imf_lookup;

enum {
    IMF_PLANE_WIDTH = 64,     /* pixels of a tile of the plane model */
    IMF_PLANE_CPU_ROWS = 32,  /* its sums then take half of the first-level cache */
    IMF_PLANE_GPU_ROWS = 64,  /* on the GPU, also where the grid has fewer */
    IMF_PLANE_PATCH_SIDE = 4, /* the CPU rounds a tile's sides up to multiples of this */
    IMF_AVX2_PATCH_BINS = 8,  /* that a patch may span in the CPU's staged loop */
    IMF_AVX512_PATCH_BINS = 32,
    IMF_TILE_POINTS = 1024,    /* the most in a tile of the other models */
    IMF_PATCH_POINTS = 8,      /* neighbours that share one access to the GPU's shared memory */
    IMF_PLANE_GPU_BINS = 2048, /* 16-byte entries of shared memory for the bins under a tile */
    IMF_PLANE_GPU_BEAM_BINS = 1536, /* the same with beams, whose weights need room too */
    IMF_TILE_GPU_BINS = 1024,
    /* Bins after a periodic profile that repeat its start, and zeros after a block's last. */
    IMF_PROFILE_PADDING = 8
};

/* A box of grid indices. In a list of voxels, a run of positions in the sorted order. */
typedef struct {
    double centre[3];
    float half[3], radius; /* of the box and the ball around the centre that hold its points */
    int64_t first[3];
    int size[3];
    short middle[2]; /* a column and a row of it; in the plane models, those of the centre */
} imf_tile;

/* Pulses, counted in the whole collection, that may see a tile. Those from `first` to `end` see all
 * of it, and the factorized method merges them. */
typedef struct {
    int edge_first, first, end, edge_end;
} imf_span;

/* What beams mean, and bounds for their float32 models. */
typedef struct {
    bool dwells;
    imf_dwell dwell;
    float dwell_bend[2]; /* seconds by which centre and duration leave a tangent, a square metre */
    imf_taper taper;
    float taper_terms[IMF_MOST_TAPER_TERMS];
    float taper_remainder; /* a bound on the first Taylor term that a model leaves out */
    float taper_floor;     /* errors count against the taper's value, or this if it is larger */
} imf_apertures;

/* The constants of the stage. Pointers lead to the memory of the device that runs it. */
typedef struct {
    imf_grid grid;
    const uint32_t *order; /* of a list's voxels, such that neighbours follow each other */
    const imf_tile *tiles;
    size_t tile_count;
    int patch_log2[3]; /* the sides of a patch of IMF_PATCH_POINTS */
    /* NULL, or one for each tile, which then takes only the pulses at its edges. */
    const imf_span *spans;

    /* A point at range d looks up bin d (bins_per_m + bins_per_m_hz df), and turns it by
     * d (turns_per_m + turns_per_m_hz (f0 + centre_sample df)) + d^2 turns_per_m2 turns. */
    double bins_per_m, bins_per_m_hz, turns_per_m, turns_per_m_hz, turns_per_m2;
    int centre_sample;
    int bins;      /* in a profile; a power of two if it is periodic */
    size_t stride; /* bins from one profile to the next */
    bool periodic, bistatic;
    double max_range; /* of profiles that are not periodic */

    imf_range_model model;
    imf_lookup lookup;
    bool fine_sine;  /* on the CPU: the longer polynomials for sine and cosine */
    float budget;    /* the relative error that a pair's model may have */
    float bin_slope; /* the relative change of a profile from one bin to the next, at most */
    int most_bins;   /* under a tile, for a pair that takes the model */
    int run_length;  /* pulses summed in float32 before they are added to the image */
    int slices;      /* parts of each block of pulses that the GPU sums side by side */
    imf_apertures apertures;
} imf_backprojection;

typedef struct {
    const imf_complex *profiles;
    const imf_pulse *pulses;
    const imf_coupling *couplings; /* may be NULL */
    const imf_beam *beams;         /* may be NULL */
    size_t count;
    size_t first; /* in the whole collection; needed only with spans */
    /* NULL, or for merged pulses the weight that each stands for. No edge cuts those off. */
    const float *merged_weights;
} imf_pulse_block;

/* The pulses of a block that a tile takes: `count` from `first` on, with a gap among them. */
typedef struct {
    int first, count, before_gap, gap;
} imf_pulse_list;

IMF_INLINE int imf_index_in_block(const imf_pulse_block *block, int pulse) {
    return IMF_CLAMP(pulse - (int)block->first, 0, (int)block->count);
}

IMF_INLINE imf_pulse_list imf_pulses_for(const imf_backprojection *constants, size_t tile,
                                         const imf_pulse_block *block) {
    imf_pulse_list list = {0, (int)block->count, 0, 0};
    if (constants->spans) {
        const imf_span span = constants->spans[tile];
        list.first = imf_index_in_block(block, span.edge_first);
        list.before_gap = imf_index_in_block(block, span.first) - list.first;
        list.gap = imf_index_in_block(block, span.end) - list.first - list.before_gap;
        list.count = imf_index_in_block(block, span.edge_end) - list.first - list.gap;
    }
    return list;
}

IMF_INLINE int imf_listed_pulse(imf_pulse_list list, int index) {
    return list.first + index + (index >= list.before_gap ? list.gap : 0);
}

/* Running sums, each [slice][point] and zeroed at first. */
typedef struct {
    imf_complex *image;
    imf_complex *residue; /* NULL, or what float32 lost of `image` */
    double *coverage;     /* the weight of the pulses that saw each point; NULL without beams */
} imf_sums;

IMF_BEGIN_C

void imf_backproject_cpu(const imf_backprojection *constants, const imf_pulse_block *block,
                         const imf_sums *sums, imf_isa isa, int threads);
IMF_CUDA_FUNCTION(imf_status imf_backproject_gpu(const imf_backprojection *constants,
                                                 const imf_pulse_block *block, const imf_sums *sums,
                                                 const imf_gpu_stream *stream, imf_error *error));
/* How many tiles the GPU works on at once, with a beam limit or without. */
IMF_CUDA_FUNCTION(imf_status imf_backproject_gpu_capacity(const imf_backprojection *constants,
                                                          bool beams, const imf_gpu *gpu,
                                                          int *tiles, imf_error *error));

/* Leaves the image in the first slice of sums->image: the slices added in order, times `scale`,
 * over the coverage if there is one. */
void imf_normalise_cpu(const imf_backprojection *constants, const imf_sums *sums, double scale,
                       int threads);
IMF_CUDA_FUNCTION(imf_status imf_normalise_gpu(const imf_backprojection *constants,
                                               const imf_sums *sums, double scale,
                                               const imf_gpu_stream *stream, imf_error *error));

typedef void imf_backproject_tile_fn(const imf_backprojection *constants, const imf_tile *tile,
                                     const imf_pulse_block *block, imf_pulse_list pulses,
                                     const imf_sums *sums);
IMF_SIMD_DECLARE(imf_backproject_tile_fn, imf_backproject_tile);

IMF_END_C

/* The relative error of the CPU's shorter polynomials for sine and cosine. */
#define IMF_COARSE_SINE_ERROR 4.1e-5

#endif
