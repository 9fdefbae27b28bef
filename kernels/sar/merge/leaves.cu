/* Backprojection of leaves on the GPU. The direct kernel gives every tile the same pulses; here a
 * block takes one leaf and that leaf's own nodes, with the direct kernel's model for each leg. */
#include "kernels/cuda/launch.cuh"
#include "kernels/sar/backproject/threads.cuh"
#include "kernels/sar/merge/merge.h"

enum {
    THREADS = 128,
    POINTS = IMF_LEAF_SIDE * IMF_LEAF_SIDE / THREADS,
    ENTRIES = 2 * IMF_MOST_GPU_LEAF_BINS
};

/* The eight threads that share an access to shared memory form a patch of 4 x 2 pixels. */
static __device__ __forceinline__ imf_point own_point(const imf_backprojection &constants,
                                                      const imf_tile &tile, int which) {
    const int own = (int)threadIdx.x;
    return imf_tile_point(&constants, &tile, own / 16 * 4 + own % 4, which * 4 + own / 4 % 4, 0);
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

template <int LEGS>
static __global__ void __launch_bounds__(THREADS, 5)
    leaves_kernel(const __grid_constant__ imf_backprojection constants,
                  const __grid_constant__ imf_merged leaves, imf_sums image) {
    __shared__ imf_leg_model models[THREADS][LEGS];
    __shared__ bin_table<ENTRIES, IMF_LOOKUP_CUBIC> table;
    const imf_tile &tile = leaves.tiles[blockIdx.x];
    const int length = leaves.shape.length, own = (int)threadIdx.x;
    const float bins_per_m = (float)(leaves.shape.bins_per_m / LEGS);
    const float phase = (float)(2 * IMF_PI * leaves.shape.turns);
    const float slope = (float)(2 * IMF_PI * leaves.shape.turns_per_m / LEGS);
    const float curve = (float)(2 * IMF_PI * constants.turns_per_m2 / (LEGS * LEGS));
    const float2 *profiles =
        (const float2 *)leaves.profiles + (size_t)blockIdx.x * leaves.node_count * length;
    const int group = table.BINS / length, modelled = THREADS / group * group;
    float4 offsets[POINTS];
    float2 sums[POINTS] = {};
#pragma unroll
    for (int which = 0; which < POINTS; which++) {
        const imf_point point = own_point(constants, tile, which);
        const float3 to = {(float)(point.at[0] - tile.centre[0]),
                           (float)(point.at[1] - tile.centre[1]),
                           (float)(point.at[2] - tile.centre[2])};
        offsets[which] = {to.x, to.y, to.z, to.x * to.x + to.y * to.y + to.z * to.z};
    }
    for (int first = 0; first < leaves.node_count; first += group) {
        const int count = min(group, leaves.node_count - first), slot = first % modelled;
        __syncthreads();
        for (int leg = 0; leg < LEGS && slot == 0 && first + own < leaves.node_count; leg++)
            models[own][leg] =
                leg_model(leg ? leaves.nodes[first + own].rx : leaves.nodes[first + own].tx, tile);
        fill_table(table.entries, profiles + (size_t)first * length, count * length);
        __syncthreads();
        for (int i = 0; i < count; i++) {
            const unsigned origin = table_origin(table.entries + i * length, -length / 2);
            const imf_leg_model out = models[slot + i][0], back = models[slot + i][LEGS - 1];
#pragma unroll
            for (int which = 0; which < POINTS; which++) {
                float change = leg_change(out, offsets[which]);
                if (LEGS == 2)
                    change += leg_change(back, offsets[which]);
                add_point<ENTRIES, IMF_LOOKUP_CUBIC>(
                    sums[which], origin, change * bins_per_m + POSITION_SHIFT<IMF_LOOKUP_CUBIC>,
                    phase + change * (slope + change * curve));
            }
        }
    }
#pragma unroll
    for (int which = 0; which < POINTS; which++) {
        const imf_point point = own_point(constants, tile, which);
        if (point.real)
            imf_sums_add(&image, point.index, sums[which].x, sums[which].y);
    }
}

imf_status imf_project_leaves_gpu(const imf_backprojection *constants, const imf_merged *leaves,
                                  const imf_sums *sums, const imf_gpu_stream *stream,
                                  imf_error *error) {
    return imf_gpu_launch(stream, constants->bistatic ? leaves_kernel<2> : leaves_kernel<1>,
                          {(unsigned)leaves->tile_count, THREADS}, error, *constants, *leaves,
                          *sums);
}
