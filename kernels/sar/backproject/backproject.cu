/* Backprojection on the GPU. A block of threads sums one slice of the pulses over one tile.
 *
 * It takes PAIRS pulses at a time. As many threads first work out one pair each. The
 * fast pairs are then taken in groups, as many as the table in shared memory has room for. */
#include "kernels/cuda/launch.cuh"
#include "kernels/sar/backproject/pairs.cuh"

/* What a thread has summed for its points in one run of pulses. */
template <typename OWNER> struct run_sums {
    float2 image[OWNER::POINTS];
    float2 earlier[OWNER::POINTS]; /* in the split model, of the shorter runs within it */
    float coverage[OWNER::POINTS];
    row_cubic common; /* the coverage by even pairs, and in a plane model by smooth ones */
    int doubt_count;
};

/* Leaves out the points that are in doubt, and returns a bit for each. */
template <typename OWNER>
static __device__ __forceinline__ unsigned
weigh_pointwise(const OWNER &owner, const imf_chart &chart, const imf_weight_model model,
                bool tapered, float (&weights)[OWNER::POINTS]) {
    unsigned doubted = 0;
#pragma unroll
    for (int which = 0; which < OWNER::POINTS; which++) {
        const float change = place_change(model, owner.offset(chart, which));
        const float size = fabsf(model.place + change);
        weights[which] = size > model.inside ? 0 : tapered ? IMF_TAPER_AT(model, change) : 1;
        if (size > model.inside && size < model.outside)
            doubted |= 1u << which;
    }
    return doubted;
}

template <typename OWNER>
static __device__ __forceinline__ void
weigh_smoothly(const OWNER &owner, const imf_chart &chart, const pair_weights &pair, float weight,
               float (&weights)[OWNER::POINTS], run_sums<OWNER> &sums) {
    if constexpr (OWNER::MODEL <= IMF_MODEL_SPLIT_PLANE) {
        const row_cubic cubic = row_cubic::of<true>(pair.cubic, owner.i, owner.shift);
#pragma unroll
        for (int term = 0; term < 4; term++)
            sums.common.terms[term] += weight * cubic.terms[term];
#pragma unroll
        for (int which = 0; which < OWNER::POINTS; which++)
            weights[which] = cubic.at<true>(OWNER::row_of(which));
    } else {
#pragma unroll
        for (int which = 0; which < OWNER::POINTS; which++) {
            weights[which] = smooth_weight(pair.model, owner.offset(chart, which));
            sums.coverage[which] += weight * weights[which];
        }
    }
}

template <typename OWNER, imf_lookup LOOKUP>
static __device__ __forceinline__ void
add_fast_pair(const arguments &job, const OWNER &owner, const shared_state<OWNER, LOOKUP> &shared,
              int pair, run_sums<OWNER> &sums, doubt *doubts) {
    const typename OWNER::model_type model = shared.models[pair];
    if constexpr (OWNER::WEIGHS) {
        const float weight = shared.windows[pair].weight;
        const int weighting = shared.weightings[pair];
        if (weighting != IMF_WEIGHTS_EVEN) {
            float weights[OWNER::POINTS];
            if (weighting == IMF_WEIGHTS_SMOOTH) {
                weigh_smoothly(owner, shared.chart, shared.weights[pair], weight, weights, sums);
            } else {
                const unsigned doubted =
                    weigh_pointwise(owner, shared.chart, shared.weights[pair].model,
                                    job.constants.apertures.taper.count > 1, weights);
                if (doubted != 0)
                    doubts[sums.doubt_count++] = {(unsigned short)pair, (unsigned short)doubted};
#pragma unroll
                for (int which = 0; which < OWNER::POINTS; which++)
                    sums.coverage[which] += weight * weights[which];
            }
            owner.template add<OWNER::ENTRIES, LOOKUP>(sums.image, model, shared.origins[pair],
                                                       weights);
            return;
        }
        sums.common.terms[0] += weight;
    }
    owner.template add<OWNER::ENTRIES, LOOKUP>(sums.image, model, shared.origins[pair],
                                               even_weights{});
}

template <typename OWNER>
static __device__ __forceinline__ void end_short_run(run_sums<OWNER> &sums) {
#pragma unroll
    for (int which = 0; which < OWNER::POINTS; which++) {
        sums.earlier[which].x += sums.image[which].x;
        sums.earlier[which].y += sums.image[which].y;
        sums.image[which] = {0, 0};
    }
}

template <typename OWNER, imf_lookup LOOKUP>
static __device__ __forceinline__ void
add_fast_pairs(const arguments &job, const OWNER &owner, shared_state<OWNER, LOOKUP> &shared,
               int pairs, run_sums<OWNER> &sums, doubt *doubts) {
    constexpr bool SPLIT = OWNER::MODEL == IMF_MODEL_SPLIT_PLANE;
    int room = 1;
    for (int warp = 0; warp < WARPS; warp++)
        room = max(room, shared.widest[warp]);
    const int fitting = min(shared.table.BINS / room, SPLIT ? job.constants.run_length : INT_MAX);
    constexpr int LANES = OWNER::FILL_LANES;
    const int fillers = OWNER::THREADS / LANES;
    const int group = fitting > fillers ? fitting / fillers * fillers : fitting;
    const int own = (int)threadIdx.x;
    __syncthreads();
    if (own < pairs)
        shared.origins[own] =
            table_origin(shared.table.entries + own % group * room, shared.windows[own].lowest);
    for (int first = 0, run_start = 0; first < pairs; first += group) {
        const int count = min(group, pairs - first);
        if (SPLIT && first + count - run_start > job.constants.run_length) {
            end_short_run(sums);
            run_start = first;
        }
        if (first > 0)
            __syncthreads();
        for (int i = own / LANES; i < count; i += fillers)
            fill_window<OWNER::ENTRIES, LOOKUP, LANES, SPLIT>(shared.table.entries + i * room,
                                                              shared.windows[first + i],
                                                              job.constants, job.block.profiles);
        for (int i = first + group + own / LANES; i < min(pairs, first + 2 * group); i += fillers)
            prefetch_window<LANES>(shared.windows[i], job.constants, job.block.profiles);
        __syncthreads();
#pragma unroll OWNER::UNROLL
        for (int i = 0; i < count; i++)
            add_fast_pair(job, owner, shared, first + i, sums, doubts);
    }
    if (SPLIT)
        end_short_run(sums);
}

/* No other thread has these points, so the atomic addition only spares the wait for a load. */
template <typename OWNER>
static __device__ __forceinline__ void add_to_image(const imf_sums &sums, const OWNER &owner,
                                                    const run_sums<OWNER> &run) {
    const float2 *own = OWNER::MODEL == IMF_MODEL_SPLIT_PLANE ? run.earlier : run.image;
#pragma unroll
    for (int which = 0; which < OWNER::POINTS; which++) {
        const unsigned index = owner.index(which);
        if (index == IMF_NO_POINT)
            continue;
        if constexpr (OWNER::WEIGHS) {
            float common = run.common.terms[0];
            if constexpr (OWNER::MODEL <= IMF_MODEL_SPLIT_PLANE)
                common = run.common.template at<true>(OWNER::row_of(which));
            atomicAdd(&sums.coverage[index], (double)(common + run.coverage[which]));
        }
        if (sums.residue) {
            imf_sums_add(&sums, index, own[which].x, own[which].y);
        } else {
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1201
            atomicAdd((float2 *)&sums.image[index], own[which]);
#else
            atomicAdd(&sums.image[index].re, own[which].x);
            atomicAdd(&sums.image[index].im, own[which].y);
#endif
        }
    }
}

template <typename OWNER, imf_lookup LOOKUP>
static __global__ void __launch_bounds__(OWNER::THREADS, OWNER::BLOCKS)
    backproject_kernel(const __grid_constant__ arguments job) {
    __shared__ shared_state<OWNER, LOOKUP> shared;
    const imf_tile &tile = job.constants.tiles[blockIdx.x];
    const imf_pulse_list pulses = imf_pulses_for(&job.constants, blockIdx.x, &job.block);
    if (pulses.count == 0)
        return;
    if (threadIdx.x == 0)
        shared.pulses = pulses;
    share_chart(shared.chart, job.constants, tile);
    const OWNER parked(job.constants, tile, shared.chart);
    const int end = (int)((size_t)pulses.count * (blockIdx.y + 1) / gridDim.y);
    const int run =
        OWNER::MODEL == IMF_MODEL_SPLIT_PLANE ? PAIRS : min((int)PAIRS, job.constants.run_length);
    for (int first = (int)((size_t)pulses.count * blockIdx.y / gridDim.y); first < end;
         first += run) {
        const int count = min(run, end - first);
        const int fast = find_pairs(job, tile, first, count, shared);
        if (OWNER::MODEL != IMF_MODEL_EXACT && fast > 0) {
            /* Held in registers across the calls, it would be spilled inside the inner loop too. */
            asm volatile("" : : "l"(&parked) : "memory");
            const OWNER owner = parked;
            run_sums<OWNER> sums = {};
            doubt doubts[OWNER::WEIGHS ? PAIRS : 1];
            add_fast_pairs(job, owner, shared, fast, sums, doubts);
            add_to_image(sums_of_slice(job), owner, sums);
            if (OWNER::WEIGHS && sums.doubt_count > 0)
                add_doubts<OWNER>(job, tile, shared.windows, doubts, sums.doubt_count);
        }
        if (fast < count)
            add_other_pairs(job, tile, first, shared);
    }
}

typedef void (*kernel_pointer)(arguments);

template <typename OWNER> static kernel_pointer kernel_with(imf_lookup lookup) {
    return lookup == IMF_LOOKUP_LINEAR  ? backproject_kernel<OWNER, IMF_LOOKUP_LINEAR>
           : lookup == IMF_LOOKUP_CUBIC ? backproject_kernel<OWNER, IMF_LOOKUP_CUBIC>
                                        : backproject_kernel<OWNER, IMF_LOOKUP_PACKED>;
}

template <typename OWNER> static kernel_pointer kernel_with(imf_lookup lookup, bool beams) {
    return beams ? kernel_with<weighing_thread<OWNER>>(lookup) : kernel_with<OWNER>(lookup);
}

static kernel_pointer kernel_for(const imf_backprojection *constants, bool beams) {
    switch (constants->model) {
    case IMF_MODEL_PLANE:
        return kernel_with<plane_thread<IMF_MODEL_PLANE>>(constants->lookup, beams);
    case IMF_MODEL_FINE_PLANE:
        return kernel_with<plane_thread<IMF_MODEL_FINE_PLANE>>(constants->lookup, beams);
    case IMF_MODEL_SPLIT_PLANE: /* never with beams, or with a parabola */
        return constants->lookup == IMF_LOOKUP_LINEAR
                   ? backproject_kernel<split_thread, IMF_LOOKUP_LINEAR>
                   : backproject_kernel<split_thread, IMF_LOOKUP_CUBIC>;
    case IMF_MODEL_SERIES:
        return kernel_with<points_thread<IMF_MODEL_SERIES>>(constants->lookup, beams);
    case IMF_MODEL_ROOT:
        return kernel_with<points_thread<IMF_MODEL_ROOT>>(constants->lookup, beams);
    case IMF_MODEL_LEGS:
        return kernel_with<points_thread<IMF_MODEL_LEGS>>(constants->lookup, beams);
    default: /* it has no use for the table */
        return backproject_kernel<points_thread<IMF_MODEL_EXACT>, IMF_LOOKUP_LINEAR>;
    }
}

static unsigned threads_for(const imf_backprojection *constants) {
    return imf_is_plane_model(constants->model) ? plane_thread<IMF_MODEL_PLANE>::THREADS
                                                : points_thread<IMF_MODEL_EXACT>::THREADS;
}

imf_status imf_backproject_gpu_capacity(const imf_backprojection *constants, bool beams,
                                        const imf_gpu *gpu, int *tiles, imf_error *error) {
    int each = 0;
    IMF_TRY(imf_cuda_check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                               &each, kernel_for(constants, beams), threads_for(constants), 0),
                           "loading a kernel", error));
    *tiles = each * gpu->multiprocessors;
    return IMF_OK;
}

imf_status imf_backproject_gpu(const imf_backprojection *constants, const imf_pulse_block *block,
                               const imf_sums *sums, const imf_gpu_stream *stream,
                               imf_error *error) {
    const dim3 grid((unsigned)constants->tile_count, (unsigned)constants->slices);
    return imf_gpu_launch(stream, kernel_for(constants, block->beams != NULL),
                          {grid, threads_for(constants)}, error,
                          arguments{*constants, *block, *sums});
}

static __global__ void normalise_kernel(imf_sums sums, size_t points, int slices, double scale) {
    const size_t index = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (index < points)
        imf_sums_normalise(&sums, index, points, slices, scale);
}

imf_status imf_normalise_gpu(const imf_backprojection *constants, const imf_sums *sums,
                             double scale, const imf_gpu_stream *stream, imf_error *error) {
    const size_t points = imf_grid_points(&constants->grid);
    return imf_gpu_launch(stream, normalise_kernel, {(unsigned)IMF_DIV_UP(points, 256), 256}, error,
                          *sums, points, constants->slices, scale);
}
