/* Traces a stream's true path through its pieces' guesses. A warp takes a node: its lanes fetch the
 * children together, and then all walk the same path, so no node waits for another's wrong guess.
 */
#ifndef IMF_KERNELS_RAW_DECODE_PATH_CUH
#define IMF_KERNELS_RAW_DECODE_PATH_CUH

#include "kernels/raw/decode/pieces.cuh"

enum { TRACERS = 8 }; /* in a block */
/* A tracer that has to read more pieces again than this gives up, which bounds the time. */
enum { MOST_REREADS = 256 };

static_assert(GROUP == 32, "a lane fetches one child");

static __host__ __device__ constexpr uint32_t pieces_in(int level) {
    return level == 0   ? 1
           : level == 1 ? (uint32_t)GROUP
           : level == 2 ? (uint32_t)GROUP * GROUP
                        : 1u << 31;
}

static __device__ uint32_t tracer_index() {
    return blockIdx.x * TRACERS + threadIdx.y;
}

struct tracer {
    const piece_arrays &arrays;
    const imf_gpu_coded_stream &stream;
    code_cycle codes;
    int rereads;

    /* `first` is a node's first piece, counted within the stream. */
    __device__ uint32_t node_at(int level, uint32_t first) const {
        return (stream.first_piece + first) / (level ? GROUP : 1);
    }

    /* Follows a path through a node's children. With NOTE it notes where it enters each. */
    template <int LEVEL, bool NOTE>
    __device__ path_point descend(uint32_t first, path_point point) {
        __shared__ node_guess guesses_of_all[TRACERS][GROUP];
        node_guess *guesses = guesses_of_all[threadIdx.y];
        const uint32_t end = IMF_MIN(first + pieces_in(LEVEL), stream.pieces);
        const uint32_t step = pieces_in(LEVEL - 1);
#pragma unroll 1
        for (uint32_t child = first, i = 0; child < end; child += step, i = (i + 1) % GROUP) {
            if (i == 0) {
                const uint32_t own = child + threadIdx.x * step;
                __syncwarp();
                if (own < end)
                    guesses[threadIdx.x] = arrays.guesses[LEVEL - 1][node_at(LEVEL - 1, own)];
                __syncwarp();
            }
            if (NOTE && threadIdx.x == 0)
                arrays.starts[LEVEL - 1][node_at(LEVEL - 1, child)] = point;
            if (point.bit < LOST)
                point = cross<LEVEL - 1>(child, guesses[i], point);
        }
        return point;
    }

    template <int LEVEL>
    __device__ path_point cross(uint32_t first, const node_guess &guess, path_point point) {
        const int code = codes.count == 1 ? 0 : point.index % codes.count;
        if (guess.entry == point.bit && guess.exits[code] != LOST)
            return {guess.exits[code], point.index + guess.counts[code]};
        if constexpr (LEVEL > 0)
            return descend<LEVEL, false>(first, point);
        else if (++rereads > MOST_REREADS)
            return {LOST, point.index};
        else
            return read_piece(hold(node_at(0, first)), codes, point);
    }

    __device__ held_piece hold(uint32_t piece) const {
        const held_piece held = {room_after(codes) + threadIdx.y * PIECE_WORDS, 1,
                                 arrays.extents[piece]};
        __syncwarp();
        for (int i = threadIdx.x; i < PIECE_WORDS; i += GROUP)
            held.word(i) = __ldg(words_of(arrays, piece) + i * GROUP);
        __syncwarp();
        return held;
    }
};

/* blockIdx.z is the code that comes first. */
template <int LEVEL>
static __global__ void guess_groups(const imf_gpu_decode_call call, const piece_arrays arrays) {
    const imf_gpu_coded_stream &stream = call.streams[blockIdx.y];
    const uint32_t first = tracer_index() * pieces_in(LEVEL), code = blockIdx.z;
    if (code >= (uint32_t)stream.coded.code_count)
        return;
    tracer path = {arrays, stream, share_codes(stream.coded), 0};
    if (first >= stream.pieces)
        return;
    const uint8_t entry = arrays.guesses[0][path.node_at(0, first)].entry;
    const path_point exit = path.descend<LEVEL, false>(first, {entry, code});
    node_guess &guess = arrays.guesses[LEVEL][path.node_at(LEVEL, first)];
    if (threadIdx.x > 0)
        return;
    if (code == 0)
        guess.entry = entry;
    guess.exits[code] = (uint8_t)exit.bit;
    guess.counts[code] = exit.index - code;
}

/* A stream's first node starts with the stream, and the others where the level above says. */
template <int LEVEL>
static __global__ void trace_groups(const imf_gpu_decode_call call, const piece_arrays arrays) {
    const imf_gpu_coded_stream &stream = call.streams[blockIdx.y];
    tracer path = {arrays, stream, share_codes(stream.coded), 0};
    if ((uint64_t)tracer_index() * pieces_in(LEVEL) >= stream.pieces)
        return;
    const uint32_t first = tracer_index() * pieces_in(LEVEL);
    path_point start = {(uint32_t)stream.coded.first_bit, 0};
    if constexpr (LEVEL < LEVELS)
        if (first > 0)
            start = arrays.starts[LEVEL][path.node_at(LEVEL, first)];
    path.descend<LEVEL, true>(first, start);
}

#endif
