/* Backprojection on the GPU. A block of threads sums one slice of the pulses over one tile.
 *
 * It takes PAIRS pulses at a time. As many threads first work out one pair each, in float64. The
 * fast pairs are then taken in groups, as many as the table in shared memory has room for. */
#include "kernels/cuda/launch.cuh"
#include "kernels/sar/backproject/threads.cuh"

enum { PAIRS = 128, WARPS = PAIRS / 32 };

typedef struct {
    imf_backprojection constants;
    imf_pulse_block block;
    imf_sums sums;
} arguments;

template <typename OWNER, imf_lookup LOOKUP> struct shared_state {
    bin_table<OWNER::ENTRIES, LOOKUP> table;
    typename OWNER::model_type models[PAIRS]; /* of the fast pairs, in the pulses' order */
    bin_window windows[PAIRS];
    unsigned origins[PAIRS];                          /* see table_origin */
    unsigned fast[WARPS], exact[WARPS], empty[WARPS]; /* a bit for each pulse */
    int widest[WARPS];                                /* the most bins of a fast pair */
    bool clipped[OWNER::CLIPS ? PAIRS : 1]; /* an edge of the beam may cross this fast pair */
};

/* Returns the number of fast pairs among `count` pulses from `first` on. */
template <typename OWNER, imf_lookup LOOKUP>
static __device__ __noinline__ int find_pairs(const arguments &job, const imf_tile &tile, int first,
                                              int count, shared_state<OWNER, LOOKUP> &shared) {
    const int own = (int)threadIdx.x, warp = own / 32;
    imf_pair pair = {IMF_PAIR_UNSEEN};
    [[maybe_unused]] float weight = 0; /* only an owner that clips reads it */
    bool clipped = false;
    if (own < count) {
        const imf_look look = imf_look_of(&job.constants, &job.block, first + own);
        imf_pair_find(&job.constants, OWNER::MODEL, &tile, &look, &pair);
        clipped = OWNER::CLIPS && pair.kind == IMF_PAIR_EXACT &&
                  imf_pair_find_unclipped(&job.constants, &tile, look, &pair);
        weight = (float)look.pulse.weight;
    }
    const unsigned fast = __ballot_sync(~0u, pair.kind == IMF_PAIR_FAST);
    const unsigned exact = __ballot_sync(~0u, pair.kind == IMF_PAIR_EXACT);
    const unsigned empty = __ballot_sync(~0u, pair.kind == IMF_PAIR_EMPTY);
    int widest = pair.kind == IMF_PAIR_FAST ? pair.count : 1;
    for (int apart = 16; apart > 0; apart /= 2)
        widest = max(widest, __shfl_xor_sync(~0u, widest, apart));
    __syncthreads(); /* the last pulses' pairs are done with */
    if (own % 32 == 0 && warp < WARPS) {
        shared.fast[warp] = fast;
        shared.exact[warp] = exact;
        shared.empty[warp] = empty;
        shared.widest[warp] = widest;
    }
    __syncthreads();
    int place = __popc(fast & ((1u << own % 32) - 1)), total = 0;
    for (int other = 0; other < WARPS; other++) {
        place += other < warp ? __popc(shared.fast[other]) : 0;
        total += __popc(shared.fast[other]);
    }
    if (pair.kind == IMF_PAIR_FAST) {
        shared.models[place] = OWNER::model_of(job.constants, pair, POSITION_SHIFT<LOOKUP>);
        const int wrap_mask = job.constants.periodic ? job.constants.bins - 1 : -1;
        shared.windows[place] = {first + own, (pair.centre_tap + pair.lowest) & wrap_mask,
                                 (short)pair.lowest, (short)pair.count, weight};
        if (OWNER::CLIPS)
            shared.clipped[place] = clipped;
    }
    return total;
}

/* What a thread has summed for its points in one run of pulses. */
template <typename OWNER> struct run_sums {
    float2 image[OWNER::POINTS];
    float coverage[OWNER::POINTS]; /* by clipped pairs */
    double common_coverage;        /* by the other fast pairs */
};

template <typename OWNER, imf_lookup LOOKUP>
static __device__ __forceinline__ void
add_fast_pair(const arguments &job, const imf_tile &tile, const OWNER &owner,
              const shared_state<OWNER, LOOKUP> &shared, int pair, run_sums<OWNER> &sums) {
    const typename OWNER::model_type model = shared.models[pair];
    if constexpr (OWNER::CLIPS) {
        if (shared.clipped[pair]) {
            const bin_window &window = shared.windows[pair];
            const imf_look look = imf_look_of(&job.constants, &job.block, window.pulse);
            const unsigned seen = OWNER::seen_by(job.constants, tile, look);
            if (seen != 0)
                owner.template add_clipped<LOOKUP>(sums.image, sums.coverage, model,
                                                   shared.origins[pair], seen, window.weight);
            return;
        }
        sums.common_coverage += shared.windows[pair].weight;
    }
    owner.template add<LOOKUP>(sums.image, model, shared.origins[pair]);
}

template <typename OWNER, imf_lookup LOOKUP>
static __device__ __forceinline__ void
add_fast_pairs(const arguments &job, const imf_tile &tile, const OWNER &owner,
               shared_state<OWNER, LOOKUP> &shared, int pairs, run_sums<OWNER> &sums) {
    int room = 1;
    for (int warp = 0; warp < WARPS; warp++)
        room = max(room, shared.widest[warp]);
    const int fitting = shared.table.BINS / room;
    constexpr int LANES = OWNER::FILL_LANES;
    const int fillers = OWNER::THREADS / LANES;
    const int group = fitting > fillers ? fitting / fillers * fillers : fitting;
    const int own = (int)threadIdx.x;
    __syncthreads();
    if (own < pairs)
        shared.origins[own] =
            table_origin(shared.table.entries + own % group * room, shared.windows[own].lowest);
    for (int first = 0; first < pairs; first += group) {
        const int count = min(group, pairs - first);
        if (first > 0)
            __syncthreads();
        for (int i = own / LANES; i < count; i += fillers)
            fill_window<OWNER::ENTRIES, LOOKUP, LANES>(shared.table.entries + i * room,
                                                       shared.windows[first + i], job.constants,
                                                       job.block.profiles);
        for (int i = first + group + own / LANES; i < min(pairs, first + 2 * group); i += fillers)
            prefetch_window<LANES>(shared.windows[i], job.constants, job.block.profiles);
        __syncthreads();
#pragma unroll OWNER::UNROLL
        for (int i = 0; i < count; i++)
            add_fast_pair(job, tile, owner, shared, first + i, sums);
    }
}

static __device__ imf_sums sums_of_slice(const arguments &job) {
    const imf_grid &grid = job.constants.grid;
    const size_t start = blockIdx.y * grid.x.count * grid.y.count * grid.z.count;
    return {job.sums.image + start, job.sums.residue ? job.sums.residue + start : NULL,
            job.sums.coverage ? job.sums.coverage + start : NULL};
}

/* Calls `visit` with each pulse whose bit is set. */
template <typename VISITOR>
static __device__ __forceinline__ void for_each_pulse(const unsigned (&bits)[WARPS], int first,
                                                      VISITOR visit) {
#pragma unroll 1
    for (int warp = 0; warp < WARPS; warp++)
        for (unsigned left = bits[warp]; left != 0; left &= left - 1)
            visit(first + warp * 32 + __ffs((int)left) - 1);
}

/* Adds the exact pairs, and their coverage and the empty pairs', straight to the running sums.
 */
template <typename OWNER, imf_lookup LOOKUP>
static __device__ __noinline__ void add_other_pairs(const arguments &job, const imf_tile &tile,
                                                    int first,
                                                    const shared_state<OWNER, LOOKUP> &shared) {
    const imf_backprojection &constants = job.constants;
    const imf_sums sums = sums_of_slice(job);
    double covered = 0;
    if (sums.coverage)
        for_each_pulse(shared.empty, first,
                       [&](int pulse) { covered += job.block.pulses[pulse].weight; });
    if (covered == 0 && !(shared.exact[0] | shared.exact[1] | shared.exact[2] | shared.exact[3]))
        return;
#pragma unroll 1
    for (int which = 0; which < OWNER::POINTS; which++) {
        const imf_point point = OWNER::point(constants, tile, which);
        if (!point.real)
            continue;
        float2 sum = {0, 0};
        double coverage = covered;
        for_each_pulse(shared.exact, first, [&](int pulse) {
            const imf_look look = imf_look_of(&constants, &job.block, pulse);
            const imf_place place =
                imf_place_exactly(&constants, &look, point.at[0], point.at[1], point.at[2],
                                  constants.periodic, constants.bistatic, look.directed);
            coverage += place.seen * look.pulse.weight;
            if (place.first_tap >= 0)
                add_place(sum, job.block.profiles + pulse * constants.stride, place,
                          (float)look.pulse.weight, constants.lookup != IMF_LOOKUP_LINEAR);
        });
        imf_sums_add(&sums, point.index, sum.x, sum.y);
        if (sums.coverage)
            sums.coverage[point.index] += coverage;
    }
}

/* No other thread has these points, so the atomic addition only spares the wait for a load. */
template <typename OWNER>
static __device__ __forceinline__ void add_to_image(const imf_sums &sums, const OWNER &owner,
                                                    const run_sums<OWNER> &run) {
    const float2 *own = run.image;
#pragma unroll
    for (int which = 0; which < OWNER::POINTS; which++) {
        const unsigned index = owner.index(which);
        if (index == IMF_NO_POINT)
            continue;
        if (OWNER::CLIPS)
            atomicAdd(&sums.coverage[index], run.common_coverage + run.coverage[which]);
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
    const OWNER parked(job.constants, tile);
    const int end = (int)(job.block.count * (blockIdx.y + 1) / gridDim.y);
    const int run = min((int)PAIRS, job.constants.run_length);
    for (int first = (int)(job.block.count * blockIdx.y / gridDim.y); first < end; first += run) {
        const int count = min(run, end - first);
        const int fast = find_pairs(job, tile, first, count, shared);
        if (OWNER::MODEL != IMF_MODEL_EXACT && fast > 0) {
            /* Held in registers across the calls, it would be spilled inside the inner loop too. */
            asm volatile("" : : "l"(&parked) : "memory");
            const OWNER owner = parked;
            run_sums<OWNER> sums = {};
            add_fast_pairs(job, tile, owner, shared, fast, sums);
            add_to_image(sums_of_slice(job), owner, sums);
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
    return beams ? kernel_with<clipping_thread<OWNER>>(lookup) : kernel_with<OWNER>(lookup);
}

static kernel_pointer kernel_for(const imf_backprojection *constants, bool beams) {
    switch (constants->model) {
    case IMF_MODEL_PLANE:
        return kernel_with<plane_thread<IMF_MODEL_PLANE>>(constants->lookup, beams);
    case IMF_MODEL_FINE_PLANE:
        return kernel_with<plane_thread<IMF_MODEL_FINE_PLANE>>(constants->lookup, beams);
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
