/* A merge on the GPU. A warp takes one unit, and a thread one bin of each strip. It walks along the
 * track with the sums of the eight open nodes in registers. */
#include <cuda_pipeline_primitives.h>

#include "kernels/cuda/launch.cuh"
#include "kernels/sar/merge/link.h"

enum { WARPS = 4, LANES = IMF_STRIP_BINS, AHEAD = 3 /* pulses on their way to shared memory */ };

static __device__ __forceinline__ void put(float *target, float value, bool adds) {
    if (adds)
        atomicAdd(target, value); /* No other thread has it, but this need not wait for a load. */
    else
        *target = value;
}

static __device__ __forceinline__ void put(float2 *target, float2 value, bool adds) {
    if (adds) {
        atomicAdd(&target->x, value.x);
        atomicAdd(&target->y, value.y);
    } else {
        *target = value;
    }
}

/* With SPANS, a later run of sources adds to what the first has stored, and nodes have weights. */
template <int STRIPS, bool SPANS> struct open_nodes {
    float2 sums[IMF_NODE_TAPS][STRIPS];
    int first;
    bool adds;
    float weight; /* of the open node that has this lane's number */

    /* Stores and closes the nodes before `node`. */
    __device__ __forceinline__ void advance(const imf_merged &target, const imf_unit &unit,
                                            int node) {
#pragma unroll 1
        for (; first < node; first++) {
#pragma unroll
            for (int strip = 0; strip < STRIPS; strip++) {
                const int bin = strip * LANES + (int)threadIdx.x;
                if (first >= unit.nodes.first && bin < unit.bins)
                    put((float2 *)imf_unit_row(&target, &unit, first) + bin, sums[0][strip],
                        SPANS && adds);
#pragma unroll
                for (int tap = 0; tap + 1 < IMF_NODE_TAPS; tap++)
                    sums[tap][strip] = sums[tap + 1][strip];
                sums[IMF_NODE_TAPS - 1][strip] = {0, 0};
            }
            if constexpr (SPANS) {
                if (first >= unit.nodes.first && threadIdx.x == 0 &&
                    imf_unit_weighs(&target, &unit))
                    put(&target.weights[unit.row_of_node_0 + first], weight, adds);
                weight = __shfl_down_sync(~0u, weight, 1);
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
    float source_weights[LANES];
    float2 ring[AHEAD + 1][BINS];

    /* Starts to copy the bins of link `i`, if there is one. */
    __device__ __forceinline__ void fetch(const imf_sources &sources, int first_source, int i,
                                          int count) {
        if (i < count) {
            const imf_complex *profile = imf_source_profile(&sources, first_source + i);
            const unsigned first = links[i].bin;
#pragma unroll
            for (int strip = 0; strip <= STRIPS; strip++) {
                const unsigned bin = strip * LANES + threadIdx.x;
                if (strip < STRIPS || bin < BINS)
                    __pipeline_memcpy_async(&ring[(unsigned)i % (AHEAD + 1)][bin],
                                            profile + imf_source_bin(&sources, first + bin),
                                            sizeof(float2));
            }
        }
        __pipeline_commit();
    }
};

template <int STRIPS, bool SPANS>
static __device__ __forceinline__ void add_sources(const imf_merge &merge, const imf_unit &unit,
                                                   const imf_sources &sources, bool adds,
                                                   staging<STRIPS> &shared) {
    const int own = (int)threadIdx.x;
    open_nodes<STRIPS, SPANS> nodes = {{},
                                       adds ? sources.guides[sources.first].node
                                            : unit.nodes.first - (IMF_NODE_TAPS - 1),
                                       adds};
    for (int first = sources.first; first < sources.end; first += LANES) {
        const int count = min((int)LANES, sources.end - first);
        __syncwarp();
        if (own < count) {
            imf_link link;
            float weight;
            const imf_alignment to =
                imf_align_source(&merge, &unit, &sources, first + own, &weight);
            imf_link_begin(&merge, &sources.guides[first + own], &to, weight, &link);
            imf_link_to_segment(&merge, &unit, &to, &link);
            shared.links[own] = link;
            if (SPANS)
                shared.source_weights[own] = imf_source_weight(&merge, &sources, first + own);
        }
        __syncwarp();
        for (int i = 0; i < AHEAD; i++)
            shared.fetch(sources, first, i, count);
        for (int i = 0; i < count; i++) {
            __pipeline_wait_prior(AHEAD - 1);
            __syncwarp(); /* every lane's bins of this source are there, and the last is done with
                           */
            shared.fetch(sources, first, i + AHEAD, count);
            nodes.advance(merge.target, unit, shared.links[i].node);
            nodes.add(shared.links[i], shared.ring[(unsigned)i % (AHEAD + 1)]);
            if (SPANS && own < IMF_NODE_TAPS)
                nodes.weight += shared.links[i].shares[own] * shared.source_weights[i];
        }
    }
    nodes.advance(merge.target, unit,
                  adds ? min(nodes.first + IMF_NODE_TAPS, unit.nodes.end) : unit.nodes.end);
}

template <int STRIPS, bool SPANS>
static __global__ void __launch_bounds__(WARPS *LANES, STRIPS < 4 ? 4 : 3)
    merge_kernel(const __grid_constant__ imf_merge merge, size_t units) {
    __shared__ staging<STRIPS> stagings[WARPS];
    const size_t index = (size_t)blockIdx.x * WARPS + threadIdx.y;
    if (index >= units)
        return;
    const imf_unit unit = imf_unit_of(&merge, index);
    if (unit.nodes.first == unit.nodes.end)
        return;
    const int first_run = merge.parents.tiles ? IMF_FROM_PARENT : IMF_FROM_EARLIER_PULSES;
#pragma unroll 1
    for (int run = first_run; run < (SPANS ? IMF_SOURCE_RUNS : first_run + 1); run++) {
        const imf_sources sources = imf_sources_of(&merge, &unit, run);
        if (run == first_run || sources.first < sources.end)
            add_sources<STRIPS, SPANS>(merge, unit, sources, SPANS && run > first_run,
                                       stagings[threadIdx.y]);
    }
}

template <bool SPANS> static auto kernel_for(int strips) {
    void (*const kernels[IMF_MOST_STRIPS])(imf_merge, size_t) = {
        merge_kernel<1, SPANS>, merge_kernel<2, SPANS>, merge_kernel<3, SPANS>,
        merge_kernel<4, SPANS>};
    return kernels[strips - 1];
}

imf_status imf_merge_gpu(const imf_merge *merge, const imf_gpu_stream *stream, imf_error *error) {
    const int strips = imf_segment_strips(merge->target.shape.length);
    const size_t units = imf_unit_count(&merge->target);
    return imf_gpu_launch(
        stream, merge->target.spans ? kernel_for<true>(strips) : kernel_for<false>(strips),
        {(unsigned)IMF_DIV_UP(units, WARPS), dim3(LANES, WARPS)}, error, *merge, units);
}
