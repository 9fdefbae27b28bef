/* A merge on the GPU. A warp takes one unit, and a thread one bin of each strip. It walks along the
 * track with the sums of the eight open nodes in registers. */
#include <cuda_pipeline_primitives.h>

#include "kernels/cuda/launch.cuh"
#include "kernels/sar/merge/link.h"

enum { WARPS = 4, LANES = IMF_STRIP_BINS, AHEAD = 3 /* pulses on their way to shared memory */ };

template <int STRIPS> struct open_nodes {
    float2 sums[IMF_NODE_TAPS][STRIPS];
    int first;

    /* Stores and closes the nodes before `node`. */
    __device__ __forceinline__ void advance(const imf_merged &target, const imf_unit &unit,
                                            int node) {
#pragma unroll 1
        for (; first < node; first++) {
#pragma unroll
            for (int strip = 0; strip < STRIPS; strip++) {
                const int bin = strip * LANES + (int)threadIdx.x;
                if (first >= unit.first_node && bin < unit.bins)
                    ((float2 *)imf_unit_row(&target, &unit, first))[bin] = sums[0][strip];
#pragma unroll
                for (int tap = 0; tap + 1 < IMF_NODE_TAPS; tap++)
                    sums[tap][strip] = sums[tap + 1][strip];
                sums[IMF_NODE_TAPS - 1][strip] = {0, 0};
            }
        }
    }

    __device__ __forceinline__ void add(const imf_link link, const float2 *bins) {
#pragma unroll
        for (int strip = 0; strip < STRIPS; strip++) {
            float2 value = {0, 0};
#pragma unroll
            for (int tap = 0; tap < IMF_BIN_TAPS; tap++) {
                const float2 bin = bins[strip * LANES + threadIdx.x + tap];
                value.x += link.taps[tap] * bin.x;
                value.y += link.taps[tap] * bin.y;
            }
            const float angle = (link.turns + link.ramp * (float)(strip * LANES + threadIdx.x)) *
                                (float)(2 * IMF_PI);
            const float sine = __sinf(angle), cosine = __cosf(angle);
            value = {value.x * cosine - value.y * sine, value.x * sine + value.y * cosine};
#pragma unroll
            for (int tap = 0; tap < IMF_NODE_TAPS; tap++) {
                sums[tap][strip].x += link.shares[tap] * value.x;
                sums[tap][strip].y += link.shares[tap] * value.y;
            }
        }
    }
};

/* One warp's shared memory. */
template <int STRIPS> struct staging {
    static constexpr int BINS = STRIPS * LANES + IMF_BIN_TAPS - 1;
    imf_link links[LANES];
    float2 ring[AHEAD + 1][BINS];

    /* Starts to copy the bins of link `i`, if there is one. */
    __device__ __forceinline__ void fetch(const imf_unit &unit, int first_pulse, int i, int count) {
        if (i < count) {
            const imf_complex *profile = unit.source + (first_pulse + i) * unit.stride;
            const unsigned first = links[i].bin;
#pragma unroll
            for (int strip = 0; strip <= STRIPS; strip++) {
                const unsigned bin = strip * LANES + threadIdx.x;
                if (strip < STRIPS || bin < BINS)
                    __pipeline_memcpy_async(&ring[(unsigned)i % (AHEAD + 1)][bin],
                                            profile + imf_source_bin(&unit, first + bin),
                                            sizeof(float2));
            }
        }
        __pipeline_commit();
    }
};

template <int STRIPS>
static __global__ void __launch_bounds__(WARPS *LANES, STRIPS < 4 ? 4 : 3)
    merge_kernel(const __grid_constant__ imf_merge merge, size_t units) {
    __shared__ staging<STRIPS> stagings[WARPS];
    staging<STRIPS> &shared = stagings[threadIdx.y];
    const size_t index = (size_t)blockIdx.x * WARPS + threadIdx.y;
    if (index >= units)
        return;
    const imf_unit unit = imf_unit_of(&merge, index);
    open_nodes<STRIPS> nodes = {{}, unit.first_node - (IMF_NODE_TAPS - 1)};
    for (int first = unit.first_pulse; first < unit.end_pulse; first += LANES) {
        const int count = min((int)LANES, unit.end_pulse - first), own = (int)threadIdx.x;
        __syncwarp();
        if (own < count) {
            imf_link link;
            const imf_alignment to = imf_link_begin(&merge, &unit, first + own, &link);
            imf_link_to_segment(&merge, &unit, &to, &link);
            shared.links[own] = link;
        }
        __syncwarp();
        for (int i = 0; i < AHEAD; i++)
            shared.fetch(unit, first, i, count);
        for (int i = 0; i < count; i++) {
            __pipeline_wait_prior(AHEAD - 1);
            __syncwarp(); /* every lane's bins of this pulse are there, and the last is done with */
            shared.fetch(unit, first, i + AHEAD, count);
            nodes.advance(merge.target, unit, shared.links[i].node);
            nodes.add(shared.links[i], shared.ring[(unsigned)i % (AHEAD + 1)]);
        }
    }
    nodes.advance(merge.target, unit, unit.end_node);
}

imf_status imf_merge_gpu(const imf_merge *merge, const imf_gpu_stream *stream, imf_error *error) {
    void (*const kernels[IMF_MOST_STRIPS])(imf_merge, size_t) = {merge_kernel<1>, merge_kernel<2>,
                                                                 merge_kernel<3>, merge_kernel<4>};
    const size_t units = imf_unit_count(&merge->target);
    return imf_gpu_launch(stream, kernels[imf_segment_strips(merge->target.shape.length) - 1],
                          {(unsigned)IMF_DIV_UP(units, WARPS), dim3(LANES, WARPS)}, error, *merge,
                          units);
}
