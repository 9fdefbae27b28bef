/* Backprojection of leaves on the GPU. The direct kernel gives every tile the same pulses; here a
 * block takes one leaf and that leaf's own nodes, with the direct kernel's model for each leg. */
#include "kernels/cuda/launch.cuh"
#include "kernels/sar/backproject/threads.cuh"
#include "kernels/sar/merge/link.h"

enum {
    THREADS = 128,
    POINTS = IMF_LEAF_SIDE * IMF_LEAF_SIDE / THREADS,
    ENTRIES = 2 * IMF_MOST_GPU_LEAF_BINS
};

/* The eight threads that share an access to shared memory form a patch of 4 x 2 pixels. */
static __device__ __forceinline__ imf_cell own_cell(const imf_tile &tile, int which) {
    const int own = (int)threadIdx.x;
    return imf_tile_cell(&tile, own / 16 * 4 + own % 4, which * 4 + own / 4 % 4, 0);
}

static __device__ __forceinline__ imf_leg_model leg_model(const double *antenna,
                                                          const imf_tile &tile) {
    const imf_leg leg = imf_leg_to(antenna, tile.centre);
    return imf_leg_model_of(&leg, 2 * leg.length);
}

/* Profiles follow each other, so their bins are one run. No point reads a profile's ends. */
static __device__ __forceinline__ void fill_table(float4 *entries, const float2 *bins, int count) {
#pragma unroll 4
    for (int bin = 1 + (int)threadIdx.x; bin < count - 2; bin += THREADS) {
        const float2 taps[] = {__ldg(bins + bin - 1), __ldg(bins + bin), __ldg(bins + bin + 1),
                               __ldg(bins + bin + 2)};
        fill_entry<ENTRIES, IMF_LOOKUP_CUBIC>(entries + bin, taps, 0, 1);
    }
}

/* The taper of one node across the leaf. The planner has seen to it that one model will do. */
struct node_taper {
    imf_weight_model model;

    __device__ __forceinline__ bool set(const imf_backprojection &constants,
                                        const imf_merged &leaves, int node, const imf_tile &tile,
                                        const imf_chart &chart) {
        const imf_apertures *apertures = &constants.apertures;
        imf_weight_model own;
        imf_leg middle = {};
        if (!apertures->dwells)
            middle = imf_middle_leg(&leaves.nodes[node], tile.centre);
        const imf_place_bounds bounds =
            imf_model_place(&own, apertures, &leaves.beams[node], &middle, &tile, &chart);
        imf_expand_taper(&own, apertures);
        model = own;
        return imf_taper_errors_of(&own, apertures, bounds, 0).smooth <= constants.budget;
    }

    __device__ __forceinline__ void weigh(bool smooth, const imf_offset (&offsets)[POINTS],
                                          float (&weights)[POINTS]) const {
        const imf_weight_model own = model;
        if (smooth) {
#pragma unroll
            for (int which = 0; which < POINTS; which++)
                weights[which] = smooth_weight(own, offsets[which]);
        } else {
#pragma unroll
            for (int which = 0; which < POINTS; which++) {
                const float change = place_change(own, offsets[which]);
                weights[which] = IMF_TAPER_AT(own, change);
            }
        }
    }
};

/* The models of THREADS nodes, and the bins of a group of them. */
template <int LEGS, bool TAPERED> struct leaf_state {
    bin_table<ENTRIES, IMF_LOOKUP_CUBIC> table;
    imf_leg_model legs[THREADS][LEGS];
    node_taper tapers[TAPERED ? THREADS : 1];
    bool smooth[THREADS];
    float weights[THREADS];
    imf_chart chart;

    __device__ __forceinline__ void model(const imf_merge &merge, const imf_tile &tile, int node,
                                          size_t row) {
        const imf_merged &leaves = merge.target;
        const int own = (int)threadIdx.x;
        for (int leg = 0; leg < LEGS; leg++)
            legs[own][leg] = leg_model(leg ? leaves.nodes[node].rx : leaves.nodes[node].tx, tile);
        weights[own] = leaves.weights ? leaves.weights[row] : 0;
        if constexpr (TAPERED)
            smooth[own] = tapers[own].set(merge.constants, leaves, node, tile, chart);
    }
};

/* Position and phase as functions of the change in the sum of the legs. */
typedef struct {
    float bins_per_m, phase, slope, curve;
} leaf_scales;

template <int LEGS, typename WEIGHTS>
static __device__ __forceinline__ void add_node(float2 (&sums)[POINTS],
                                                const imf_offset (&offsets)[POINTS],
                                                const imf_leg_model (&legs)[LEGS], unsigned origin,
                                                const leaf_scales &scales, const WEIGHTS &weights) {
    const imf_leg_model out = legs[0], back = legs[LEGS - 1];
#pragma unroll
    for (int which = 0; which < POINTS; which++) {
        float change = leg_change(out, offsets[which]);
        if (LEGS == 2)
            change += leg_change(back, offsets[which]);
        add_point<ENTRIES, IMF_LOOKUP_CUBIC>(
            sums[which], origin, change * scales.bins_per_m + POSITION_SHIFT<IMF_LOOKUP_CUBIC>,
            scales.phase + change * (scales.slope + change * scales.curve), weights[which]);
    }
}

template <int LEGS, bool TAPERED>
static __global__ void __launch_bounds__(THREADS, TAPERED ? 4 : 5)
    leaves_kernel(const __grid_constant__ imf_merge merge, leaf_scales scales, imf_sums image) {
    __shared__ leaf_state<LEGS, TAPERED> shared;
    const imf_merged &leaves = merge.target;
    const imf_tile &tile = leaves.tiles[blockIdx.x];
    const imf_interval nodes = imf_tile_nodes(&leaves, blockIdx.x, &merge.pulses);
    const int length = leaves.shape.length, own = (int)threadIdx.x, total = nodes.end - nodes.first;
    if (total == 0)
        return;
    const size_t first_row = (size_t)blockIdx.x * leaves.most_nodes;
    const int group = shared.table.BINS / length, modelled = THREADS / group * group;
    imf_offset offsets[POINTS];
    float2 sums[POINTS] = {};
    float coverage[TAPERED ? POINTS : 1] = {};
    share_chart(shared.chart, merge.constants, tile);
#pragma unroll
    for (int which = 0; which < POINTS; which++)
        offsets[which] =
            imf_cell_offset(&merge.constants, &tile, &shared.chart, own_cell(tile, which));
    for (int first = 0; first < total; first += group) {
        const int count = min(group, total - first), slot = first % modelled;
        __syncthreads();
        if (slot == 0 && first + own < total)
            shared.model(merge, tile, nodes.first + first + own, first_row + first + own);
        fill_table(shared.table.entries,
                   (const float2 *)leaves.profiles + (first_row + first) * length, count * length);
        __syncthreads();
        for (int i = slot; i < slot + count; i++) {
            const unsigned origin =
                table_origin(shared.table.entries + (i - slot) * length, -length / 2);
            if constexpr (TAPERED) {
                float weights[POINTS];
                shared.tapers[i].weigh(shared.smooth[i], offsets, weights);
#pragma unroll
                for (int which = 0; which < POINTS; which++)
                    coverage[which] += shared.weights[i] * weights[which];
                add_node(sums, offsets, shared.legs[i], origin, scales, weights);
            } else {
                coverage[0] += shared.weights[i];
                add_node(sums, offsets, shared.legs[i], origin, scales, even_weights{});
            }
        }
    }
#pragma unroll
    for (int which = 0; which < POINTS; which++) {
        const imf_cell cell = own_cell(tile, which);
        if (!cell.real)
            continue;
        const size_t index = imf_cell_pixel(&merge.constants.grid, &tile, cell);
        imf_sums_add(&image, index, sums[which].x, sums[which].y);
        if (image.coverage)
            image.coverage[index] += coverage[TAPERED ? which : 0];
    }
}

imf_status imf_project_leaves_gpu(const imf_merge *merge, const imf_sums *sums,
                                  const imf_gpu_stream *stream, imf_error *error) {
    void (*const kernels[2][2])(imf_merge, leaf_scales,
                                imf_sums) = {{leaves_kernel<1, false>, leaves_kernel<1, true>},
                                             {leaves_kernel<2, false>, leaves_kernel<2, true>}};
    const imf_merged *leaves = &merge->target;
    const int legs = leaves->bistatic ? 2 : 1;
    const leaf_scales scales = {
        (float)(leaves->shape.bins_per_m / legs), (float)(2 * IMF_PI * leaves->shape.turns),
        (float)(2 * IMF_PI * leaves->shape.turns_per_m / legs),
        (float)(2 * IMF_PI * merge->constants.turns_per_m2 / (legs * legs))};
    return imf_gpu_launch(stream, kernels[leaves->bistatic][leaves->beams != NULL],
                          {(unsigned)leaves->tile_count, THREADS}, error, *merge, scales, *sums);
}
