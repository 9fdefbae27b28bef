/* Reads the differences of Huffman streams, all pieces at once.
 *
 * A reader that starts at a wrong bit soon falls into step by itself, so each piece guesses its
 * first bit by reading the end of the piece before, and notes where that guess leads. Groups of
 * pieces, and groups of groups, do the same from those notes. The true path is then traced from the
 * top down, and only where a guess was wrong is a piece read again. Last, every piece knows its
 * first bit and its first difference's number, and writes its differences. */
#include "kernels/cuda/launch.cuh"
#include "kernels/raw/decode/pieces.cuh"

enum { THREADS = 128 };
/* With one code, 99.97% of readers are in step after this many bits. Several need twice as many. */
enum { LEAD_BITS = 1024 };
/* A thread that has to read more pieces again than this gives up, which bounds the time. */
enum { MOST_REREADS = 256 };

static __device__ uint32_t thread_index() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

/* ---- Copying pieces without their stuffed bytes ---- */

struct unstuffer {
    uint32_t *words;
    uint32_t word, count, previous;
    bool stuffed, stopped;

    __device__ void add(uint32_t byte) {
        const bool escaped = stuffed && previous == 0xff;
        previous = byte;
        if (escaped)
            stopped |= byte != 0;
        else if (!stopped)
            put(byte);
    }

    __device__ void put(uint32_t byte) {
        word = word << 8 | byte;
        if (++count % 4 == 0)
            words[(count / 4 - 1) * GROUP] = word;
    }
};

static __global__ void copy_pieces(const imf_gpu_decode_call call, const piece_arrays arrays) {
    const imf_gpu_coded_stream &stream = call.streams[blockIdx.y];
    if (thread_index() >= stream.pieces)
        return;
    const uint32_t piece = stream.first_piece + thread_index();
    const uint64_t start =
        stream.coded.offset / 16 * 16 + (uint64_t)thread_index() * IMF_PIECE_BYTES;
    const int begin = thread_index() ? 0 : (int)(stream.coded.offset % 16);
    const int end =
        (int)IMF_MIN(stream.coded.offset + stream.coded.size - start, (uint64_t)4 * PIECE_WORDS);
    unstuffer copy = {words_of(arrays, piece),
                      0,
                      0,
                      thread_index() ? call.file[start - 1] : 0u,
                      call.frame.coding == IMF_CODING_JPEG,
                      false};
    uint32_t own = 0;
    for (int at = 0; at < end; at += 16) {
        const uint4 loaded = *(const uint4 *)(call.file + start + at);
        const uint32_t parts[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
        for (int i = 0; i < 16; i++)
            if (at + i >= begin && at + i < end)
                copy.add(parts[i / 4] >> i % 4 * 8 & 0xff);
        own = at < IMF_PIECE_BYTES ? copy.count : own;
    }
    /* A last 0xff begins a marker, or is not known to be data. */
    const bool escape_last = copy.stopped || (copy.stuffed && copy.previous == 0xff);
    const uint32_t available = copy.count - (escape_last && copy.count > 0);
    arrays.extents[piece] = {(uint16_t)(8 * IMF_MIN(own, available)), (uint16_t)(8 * available)};
    const uint32_t padded = IMF_MIN(copy.count / 4 + 3, (uint32_t)PIECE_WORDS);
    while (copy.count < 4 * padded)
        copy.put(0);
}

/* ---- Guessing ---- */

/* All of a block's threads call it. */
static __device__ code_cycle share_codes(const imf_coded_stream &stream) {
    __shared__ uint32_t lookups[IMF_COMPONENTS_MAX * IMF_LOOKUP_SIZE];
    int run;
    for (int i = threadIdx.x; i < stream.code_count * IMF_LOOKUP_SIZE; i += THREADS)
        lookups[i] =
            imf_lookup_entry(&stream.codes[i / IMF_LOOKUP_SIZE], i % IMF_LOOKUP_SIZE, &run);
    __syncthreads();
    return {stream.codes, lookups, stream.code_count, 0};
}

/* Follows a path to the start of the next piece. */
static __device__ path_point read_piece(const piece_arrays &arrays, uint32_t piece,
                                        code_cycle codes, path_point point) {
    const piece_extent extent = arrays.extents[piece];
    codes.current = point.index % codes.count;
    bit_reader reader(words_of(arrays, piece), point.bit);
    for (; reader.bit < extent.bits; point.index++)
        reader.skip(imf_entry_length(codes.next_entry(reader.window())));
    point.bit = extent.available > extent.bits ? reader.bit - extent.bits : (uint32_t)ENDED;
    return point;
}

/* In a clipped highlight the code for a difference of 0 repeats, and a reader that is out of step
 * may stay so. */
struct flat_pattern {
    uint32_t window, period;

    __device__ explicit flat_pattern(const imf_huffman_code &code) : window(0), period(0) {
        for (uint32_t length = 1, value = 0, index = 0; length <= 16; length++, value *= 2) {
            for (uint32_t i = 0; i < code.counts[length - 1]; i++, value++) {
                if (code.symbols[index++] != 0)
                    continue;
                window = value << (32 - length);
                for (uint32_t filled = period = length; filled < 32; filled *= 2)
                    window |= window >> filled;
                return;
            }
        }
    }

    /* The first bit from `from` on at which the pattern starts; else, or if it does there, `bit`.
     */
    __device__ uint32_t align(const uint32_t *words, uint32_t from, uint32_t bit) const {
        if (bit_reader(words, bit).window() == window)
            return bit;
        bit_reader reader(words, from);
        for (; reader.bit < from + period; reader.skip(1))
            if (reader.window() == window)
                return reader.bit;
        return bit;
    }
};

static __device__ uint32_t guess_entry(const piece_arrays &arrays, uint32_t piece,
                                       const code_cycle &codes) {
    const flat_pattern flat(codes.codes[0]);
    const int lead = LEAD_BITS * IMF_MIN(codes.count, 2);
    const uint32_t from = IMF_MAX(arrays.extents[piece - 1].bits - lead, 0);
    const path_point start = {flat.align(words_of(arrays, piece - 1), from, from), 0};
    const uint32_t entry = read_piece(arrays, piece - 1, codes, start).bit;
    return entry == ENDED ? 0 : flat.align(words_of(arrays, piece), 0, entry);
}

static __global__ void guess_pieces(const imf_gpu_decode_call call, const piece_arrays arrays) {
    const imf_gpu_coded_stream &stream = call.streams[blockIdx.y];
    if (blockIdx.x * THREADS >= stream.pieces)
        return;
    const code_cycle codes = share_codes(stream.coded);
    if (thread_index() >= stream.pieces)
        return;
    const uint32_t piece = stream.first_piece + thread_index();
    const uint32_t entry =
        thread_index() ? guess_entry(arrays, piece, codes) : (uint32_t)stream.coded.first_bit;
    node_guess &guess = arrays.guesses[0][piece];
    guess.entry = (uint8_t)entry;
    for (uint32_t code = 0; code < (uint32_t)codes.count; code++) {
        const path_point exit = read_piece(arrays, piece, codes, {entry, code});
        guess.exits[code] = (uint8_t)exit.bit;
        guess.counts[code] = exit.index - code;
    }
}

/* ---- Tracing the path through the nodes ---- */

static __host__ __device__ constexpr uint32_t pieces_in(int level) {
    return level == 0   ? 1
           : level == 1 ? (uint32_t)GROUP
           : level == 2 ? (uint32_t)GROUP * GROUP
                        : 1u << 31;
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
        const uint32_t end = IMF_MIN(first + pieces_in(LEVEL), stream.pieces);
#pragma unroll 1
        for (uint32_t child = first; child < end; child += pieces_in(LEVEL - 1)) {
            if (NOTE)
                arrays.starts[LEVEL - 1][node_at(LEVEL - 1, child)] = point;
            if (point.bit < LOST)
                point = cross<LEVEL - 1>(child, point);
        }
        return point;
    }

    template <int LEVEL> __device__ path_point cross(uint32_t first, path_point point) {
        const node_guess &guess = arrays.guesses[LEVEL][node_at(LEVEL, first)];
        const int code = codes.count == 1 ? 0 : point.index % codes.count;
        if (guess.entry == point.bit && guess.exits[code] != LOST)
            return {guess.exits[code], point.index + guess.counts[code]};
        if constexpr (LEVEL > 0)
            return descend<LEVEL, false>(first, point);
        else if (++rereads > MOST_REREADS)
            return {LOST, point.index};
        else
            return read_piece(arrays, node_at(0, first), codes, point);
    }
};

/* blockIdx.z is the code that comes first. */
template <int LEVEL>
static __global__ void guess_groups(const imf_gpu_decode_call call, const piece_arrays arrays) {
    const imf_gpu_coded_stream &stream = call.streams[blockIdx.y];
    const uint32_t first = thread_index() * pieces_in(LEVEL), code = blockIdx.z;
    if (code >= (uint32_t)stream.coded.code_count)
        return;
    tracer path = {arrays, stream, share_codes(stream.coded), 0};
    if (first >= stream.pieces)
        return;
    const uint8_t entry = arrays.guesses[0][path.node_at(0, first)].entry;
    const path_point exit = path.descend<LEVEL, false>(first, {entry, code});
    node_guess &guess = arrays.guesses[LEVEL][path.node_at(LEVEL, first)];
    if (code == 0)
        guess.entry = entry;
    guess.exits[code] = (uint8_t)exit.bit;
    guess.counts[code] = exit.index - code;
}

/* The level above all others is the whole stream. */
template <int LEVEL>
static __global__ void trace_groups(const imf_gpu_decode_call call, const piece_arrays arrays) {
    const imf_gpu_coded_stream &stream = call.streams[blockIdx.y];
    tracer path = {arrays, stream, share_codes(stream.coded), 0};
    if ((uint64_t)thread_index() * pieces_in(LEVEL) >= stream.pieces)
        return;
    const uint32_t first = thread_index() * pieces_in(LEVEL);
    path_point start = {(uint32_t)stream.coded.first_bit, 0};
    if constexpr (LEVEL < LEVELS)
        start = arrays.starts[LEVEL][path.node_at(LEVEL, first)];
    path.descend<LEVEL, true>(first, start);
}

/* ---- Writing ---- */

/* Stores eight differences at once, except at the ends of its range. */
struct difference_writer {
    uint16_t *out;
    uint32_t index, aligned;
    uint4 last;

    __device__ void put(uint32_t difference) {
        last = {__funnelshift_r(last.x, last.y, 16), __funnelshift_r(last.y, last.z, 16),
                __funnelshift_r(last.z, last.w, 16), __funnelshift_r(last.w, difference, 16)};
        if (index < aligned)
            out[index] = (uint16_t)difference;
        else if (index % 8 == 7)
            *(uint4 *)(out + index - 7) = last;
        index++;
    }

    __device__ void finish() const {
        const uint32_t parts[4] = {last.w, last.z, last.y, last.x};
#pragma unroll
        for (uint32_t back = 0; back < 7; back++)
            if (index > aligned && back < index % 8)
                out[index - 1 - back] = (uint16_t)(parts[back / 2] >> (back % 2 ? 0 : 16));
    }
};

/* The bytes from `bit` on that are not padding. */
static __device__ uint32_t surplus_bytes(const uint32_t *words, uint32_t bit, uint32_t bits) {
    uint32_t count = 0;
    for (uint32_t at = IMF_DIV_UP(bit, 8); at < bits / 8; at++) {
        const uint32_t byte = words[at / 4 * GROUP] >> (24 - at % 4 * 8) & 0xff;
        count += byte != 0 && byte != 0xff;
    }
    return count;
}

/* Returns whether the piece is sound. */
static __device__ bool write_piece(const imf_gpu_decode_call &call, const piece_arrays &arrays,
                                   const imf_gpu_coded_stream &stream, code_cycle codes) {
    const uint32_t piece = stream.first_piece + thread_index();
    const uint32_t total = (uint32_t)stream.coded.rows * (uint32_t)stream.coded.row_samples;
    const bool jpeg = call.frame.coding == IMF_CODING_JPEG;
    const path_point start = arrays.starts[0][piece];
    const piece_extent extent = arrays.extents[piece];
    const uint32_t *words = words_of(arrays, piece);
    if (start.bit == ENDED)
        return true;
    if (start.index >= total)
        return !jpeg ||
               surplus_bytes(words, start.index == total && start.bit < LOST ? start.bit : 0,
                             extent.bits) == 0;
    if (start.bit == LOST)
        return false;
    codes.current = start.index % codes.count;
    bit_reader reader(words, start.bit);
    difference_writer writer = {
        call.differences + stream.first_difference, start.index, IMF_ROUND_UP(start.index, 8), {}};
    uint32_t flags = 0;
    while (reader.bit < extent.bits && writer.index < total) {
        const uint32_t window = reader.window(), entry = codes.next_entry(window);
        writer.put(imf_entry_difference(entry, window));
        reader.skip(imf_entry_length(entry));
        flags |= entry;
    }
    writer.finish();
    if (flags & IMF_ENTRY_INVALID || reader.bit > extent.available)
        return false;
    if (writer.index < total)
        return extent.available > extent.bits;
    if (jpeg)
        return surplus_bytes(words, reader.bit, extent.bits) <= IMF_SURPLUS_BYTES;
    const uint64_t bytes_before =
        thread_index() ? (uint64_t)thread_index() * IMF_PIECE_BYTES - stream.coded.offset % 16 : 0;
    call.findings->bits_used = 8 * bytes_before + reader.bit;
    return true;
}

static __global__ void write_pieces(const imf_gpu_decode_call call, const piece_arrays arrays) {
    const imf_gpu_coded_stream &stream = call.streams[blockIdx.y];
    if (blockIdx.x * THREADS >= stream.pieces)
        return;
    const code_cycle codes = share_codes(stream.coded);
    if (thread_index() < stream.pieces && !write_piece(call, arrays, stream, codes))
        call.findings->doubtful = 1;
}

imf_status imf_read_differences_gpu(const imf_gpu_stream *stream, const imf_gpu_decode_call *call,
                                    imf_error *error) {
    const struct {
        void (*kernel)(imf_gpu_decode_call, piece_arrays);
        int level;
        unsigned codes;
    } steps[] = {{copy_pieces, 0, 1},
                 {guess_pieces, 0, 1},
                 {guess_groups<1>, 1, IMF_COMPONENTS_MAX},
                 {guess_groups<2>, 2, IMF_COMPONENTS_MAX},
                 {trace_groups<3>, 3, 1},
                 {trace_groups<2>, 2, 1},
                 {trace_groups<1>, 1, 1},
                 {write_pieces, 0, 1}};
    const piece_arrays arrays = arrays_of(*call);
    for (const auto &step : steps) {
        const unsigned nodes = IMF_DIV_UP(call->most_pieces, pieces_in(step.level));
        const dim3 grid(IMF_DIV_UP(nodes, THREADS), (unsigned)call->frame.stream_count, step.codes);
        IMF_TRY(
            imf_gpu_launch(stream, step.kernel, {grid, dim3(THREADS), 0}, error, *call, arrays));
    }
    return IMF_OK;
}
