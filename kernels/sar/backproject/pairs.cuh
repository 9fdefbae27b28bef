/* A block of GPU threads works out its next pairs, and adds those that are not fast. */
#ifndef IMF_KERNELS_SAR_PAIRS_CUH
#define IMF_KERNELS_SAR_PAIRS_CUH

#include "kernels/sar/backproject/threads.cuh"

enum { PAIRS = 128, WARPS = PAIRS / 32 };

typedef struct {
    imf_backprojection constants;
    imf_pulse_block block;
    imf_sums sums;
} arguments;

union pair_weights {
    imf_weight_model model;
    float cubic[IMF_CUBIC_TERMS]; /* of a smooth weighting in a plane model */
};

template <typename OWNER, imf_lookup LOOKUP> struct shared_state {
    bin_table<OWNER::ENTRIES, LOOKUP> table;
    typename OWNER::model_type models[PAIRS]; /* of the fast pairs, in the pulses' order */
    bin_window windows[PAIRS];
    unsigned origins[PAIRS];                          /* see table_origin */
    unsigned fast[WARPS], exact[WARPS], empty[WARPS]; /* a bit for each pulse */
    int widest[WARPS];                                /* the most bins of a fast pair */
    pair_weights weights[OWNER::WEIGHS ? PAIRS : 1];
    unsigned char weightings[OWNER::WEIGHS ? PAIRS : 1];
    imf_chart chart;
    imf_pulse_list pulses;
};

template <typename OWNER, imf_lookup LOOKUP>
static __device__ __forceinline__ void
store_fast_pair(const imf_backprojection &constants, const imf_tile &tile, const imf_pair &pair,
                int pulse, float weight, int place, shared_state<OWNER, LOOKUP> &shared) {
    shared.models[place] =
        OWNER::model_of(constants, pair, tile, shared.chart, POSITION_SHIFT<LOOKUP>);
    const int wrap_mask = constants.periodic ? constants.bins - 1 : -1;
    shared.windows[place] = {pulse, (pair.centre_tap + pair.lowest) & wrap_mask, (short)pair.lowest,
                             (short)pair.count, weight};
    if constexpr (OWNER::WEIGHS) {
        shared.weightings[place] = (unsigned char)pair.weighting;
        if (imf_is_plane_model(OWNER::MODEL) && pair.weighting == IMF_WEIGHTS_SMOOTH)
            imf_weight_cubic(&pair.weights, &shared.chart, shared.weights[place].cubic);
        else if (pair.weighting != IMF_WEIGHTS_EVEN)
            shared.weights[place].model = pair.weights;
    }
}

/* Returns the number of fast pairs among `count` of the tile's pulses from `first` on. */
template <typename OWNER, imf_lookup LOOKUP>
static __device__ __noinline__ int find_pairs(const arguments &job, const imf_tile &tile, int first,
                                              int count, shared_state<OWNER, LOOKUP> &shared) {
    const int own = (int)threadIdx.x, warp = own / 32;
    const int pulse = imf_listed_pulse(shared.pulses, first + own);
    imf_pair pair = {IMF_PAIR_UNSEEN};
    float weight = 0;
    if (own < count) {
        imf_look look = imf_look_of(&job.constants, &job.block, pulse);
        look.limited &= OWNER::WEIGHS || OWNER::MODEL == IMF_MODEL_EXACT;
        look.merged = false;
        imf_pair_find(&job.constants, OWNER::MODEL, &tile, &shared.chart, &look, &pair);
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
    if (pair.kind == IMF_PAIR_FAST)
        store_fast_pair(job.constants, tile, pair, pulse, weight, place, shared);
    return total;
}

static __device__ imf_sums sums_of_slice(const arguments &job) {
    const imf_grid &grid = job.constants.grid;
    const size_t start = blockIdx.y * grid.x.count * grid.y.count * grid.z.count;
    return {job.sums.image + start, job.sums.residue ? job.sums.residue + start : NULL,
            job.sums.coverage ? job.sums.coverage + start : NULL};
}

/* One point, to which pulses are added in float64. */
struct exact_point {
    const arguments &job;
    size_t index;
    double at[3];
    imf_dwell_times times;
    float2 sum = {0, 0};
    double coverage = 0;
    int added = 0;

    __device__ __forceinline__ exact_point(const arguments &of, const imf_tile &tile, imf_cell cell)
        : job(of), index(imf_cell_index(&of.constants, &tile, cell)) {
        imf_cell_point(&job.constants, &tile, cell, at);
        times = imf_times_at(&job.constants.apertures, at);
    }

    __device__ __forceinline__ void store() {
        const imf_sums sums = sums_of_slice(job);
        imf_sums_add(&sums, index, sum.x, sum.y);
        if (sums.coverage)
            sums.coverage[index] += coverage;
        sum = {0, 0};
        coverage = added = 0;
    }

    __device__ __forceinline__ void add(int pulse) {
        const imf_backprojection &constants = job.constants;
        const imf_look look = imf_look_of(&constants, &job.block, pulse);
        double weight = look.pulse.weight;
        if (look.limited) {
            weight *= imf_weigh_exactly(&constants.apertures, &look, times, at);
            coverage += weight;
        }
        const imf_place place =
            imf_place_exactly(&constants, &look, at[0], at[1], at[2], constants.periodic,
                              constants.bistatic, look.coupled);
        if (place.first_tap >= 0)
            add_place(sum, job.block.profiles + pulse * constants.stride, place, (float)weight,
                      constants.lookup != IMF_LOOKUP_LINEAR);
        if (++added == constants.run_length)
            store();
    }
};

/* Calls `visit` with the number of each bit that is set. */
template <typename VISITOR>
static __device__ __forceinline__ void for_each_bit(const unsigned (&bits)[WARPS], VISITOR visit) {
#pragma unroll 1
    for (int warp = 0; warp < WARPS; warp++)
        for (unsigned left = bits[warp]; left != 0; left &= left - 1)
            visit(warp * 32 + __ffs((int)left) - 1);
}

/* Adds the exact pairs, and their coverage and the empty pairs', straight to the running sums. */
template <typename OWNER, imf_lookup LOOKUP>
static __device__ __noinline__ void add_other_pairs(const arguments &job, const imf_tile &tile,
                                                    int first,
                                                    const shared_state<OWNER, LOOKUP> &shared) {
    const imf_pulse_list pulses = shared.pulses;
    double covered = 0;
    if (job.sums.coverage)
        for_each_bit(shared.empty, [&](int bit) {
            covered += job.block.pulses[imf_listed_pulse(pulses, first + bit)].weight;
        });
    if (covered == 0 && !(shared.exact[0] | shared.exact[1] | shared.exact[2] | shared.exact[3]))
        return;
#pragma unroll 1
    for (int which = 0; which < OWNER::POINTS; which++) {
        const imf_cell cell = OWNER::cell(job.constants, tile, which);
        if (!cell.real)
            continue;
        exact_point point(job, tile, cell);
        point.coverage = covered;
        for_each_bit(shared.exact,
                     [&](int bit) { point.add(imf_listed_pulse(pulses, first + bit)); });
        point.store();
    }
}

/* A fast pair, and a bit for each of a thread's points that is too near its edge for float32. */
struct doubt {
    unsigned short pair, points;
};

template <typename OWNER>
static __device__ __noinline__ void add_doubts(const arguments &job, const imf_tile &tile,
                                               const bin_window *windows, const doubt *doubts,
                                               int count) {
#pragma unroll 1
    for (int i = 0; i < count; i++) {
        for (unsigned left = doubts[i].points; left != 0; left &= left - 1) {
            const imf_cell cell = OWNER::cell(job.constants, tile, __ffs((int)left) - 1);
            if (!cell.real)
                continue;
            exact_point point(job, tile, cell);
            point.add(windows[doubts[i].pair].pulse);
            point.store();
        }
    }
}

#endif
