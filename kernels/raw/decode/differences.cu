/* Reads the differences of Huffman streams, all pieces at once.
 *
 * A reader that starts at a wrong bit soon falls into step by itself, so a piece's first bit is
 * guessed by reading the end of the piece before, and it notes where that guess leads. Groups of
 * pieces, and groups of groups, do the same from those notes. The true path is then traced from the
 * top down, and only where a guess was wrong is a piece read again. Last, every piece knows its
 * first bit and its first difference's number, and writes its differences. */
#include "kernels/cuda/launch.cuh"
#include "kernels/raw/decode/path.cuh"

enum { THREADS = 128 };
/* With one code, 99.97% of readers are in step after this many bits. Several need twice as many. */
enum { LEAD_BITS = 1024 };

static __device__ uint32_t thread_index() {
    return blockIdx.x * THREADS + threadIdx.x;
}

/* Each thread has a bank of shared memory to itself. */
static __device__ held_piece own_room(const code_cycle &codes) {
    return {room_after(codes) + threadIdx.x, THREADS, {}};
}

static __device__ held_piece hold_piece(const piece_arrays &arrays, uint32_t piece,
                                        const code_cycle &codes) {
    held_piece held = own_room(codes);
    held.extent = arrays.extents[piece];
#pragma unroll
    for (int i = 0; i < PIECE_WORDS; i++)
        held.word(i) = __ldg(words_of(arrays, piece) + i * GROUP);
    return held;
}

/* ---- Copying pieces without their stuffed bytes ---- */

struct unstuffer {
    held_piece piece;
    uint32_t word, count, previous;
    bool stuffed, stopped;

    /* Adds those of four bytes whose places lie from `begin` to before `end`. */
    __device__ void add_four(uint32_t bytes, int begin, int end) {
        const bool has_0xff = (~bytes - 0x01010101) & bytes & 0x80808080;
        if (begin <= 0 && end >= 4 && !(stuffed && (has_0xff || previous == 0xff || stopped))) {
            put_word(__byte_perm(bytes, 0, 0x0123));
            return;
        }
#pragma unroll
        for (int i = 0; i < 4; i++)
            if (i >= begin && i < end)
                add(bytes >> i * 8 & 0xff);
    }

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
            piece.word(count / 4 - 1) = word;
    }

    __device__ void put_word(uint32_t next) {
        piece.word(count / 4) = __funnelshift_r(next, word, 8 * count);
        word = next;
        previous = next & 0xff;
        count += 4;
    }
};

/* Fills `piece`, with zeros after its last byte. */
static __device__ held_piece unstuff(const imf_gpu_decode_call &call, const imf_coded_stream &coded,
                                     held_piece piece) {
    const uint64_t start = coded.offset / 16 * 16 + (uint64_t)thread_index() * IMF_PIECE_BYTES;
    const int begin = thread_index() ? 0 : (int)(coded.offset % 16);
    const int end = (int)IMF_MIN(coded.offset + coded.size - start, (uint64_t)4 * PIECE_WORDS);
    const uint32_t before = thread_index() ? call.file[start - 1] : 0u;
    unstuffer copy = {piece, 0, 0, before, call.frame.coding == IMF_CODING_JPEG, false};
    const uint4 *source = (const uint4 *)(call.file + start);
    uint32_t own = 0;
    uint4 next = *source;
    for (int at = 0; at < end; at += 16) {
        const uint32_t parts[4] = {next.x, next.y, next.z, next.w};
        next = *++source;
#pragma unroll
        for (int i = 0; i < 4; i++)
            copy.add_four(parts[i], begin - at - 4 * i, end - at - 4 * i);
        own = at < IMF_PIECE_BYTES ? copy.count : own;
    }
    /* A last 0xff begins a marker, or is not known to be data. */
    const bool escape_last = copy.stopped || (copy.stuffed && copy.previous == 0xff);
    const uint32_t available = copy.count - (escape_last && copy.count > 0);
    piece.extent = {(uint16_t)(8 * IMF_MIN(own, available)), (uint16_t)(8 * available)};
    while (copy.count < 4 * PIECE_WORDS)
        copy.put_word(0);
    return piece;
}

/* ---- Guessing ---- */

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
    __device__ uint32_t align(const held_piece &piece, uint32_t from, uint32_t bit) const {
        if (piece.window(bit) == window)
            return bit;
        for (uint32_t at = from; at < from + period; at++)
            if (piece.window(at) == window)
                return at;
        return bit;
    }
};

static __device__ uint32_t guess_next_entry(const held_piece &piece, const code_cycle &codes) {
    const int lead = LEAD_BITS * IMF_MIN(codes.count, 2);
    const uint32_t from = IMF_MAX(piece.extent.bits - lead, 0);
    const path_point start = {flat_pattern(codes.codes[0]).align(piece, from, from), 0};
    const uint32_t entry = read_piece(piece, codes, start).bit;
    return entry == ENDED ? 0 : entry;
}

/* It also guesses the next piece's first bit, while it has the bits that lead there. */
static __global__ void copy_pieces(const imf_gpu_decode_call call, const piece_arrays arrays) {
    const imf_gpu_coded_stream &stream = call.streams[blockIdx.y];
    if (blockIdx.x * THREADS >= stream.pieces)
        return;
    const code_cycle codes = share_codes(stream.coded);
    if (thread_index() >= stream.pieces)
        return;
    const uint32_t piece = stream.first_piece + thread_index();
    const held_piece held = unstuff(call, stream.coded, own_room(codes));
    arrays.extents[piece] = held.extent;
#pragma unroll 4
    for (int i = 0; i < PIECE_WORDS; i++)
        words_of(arrays, piece)[i * GROUP] = held.word(i);
    if (thread_index() + 1 < stream.pieces)
        arrays.guesses[0][piece + 1].entry = (uint8_t)guess_next_entry(held, codes);
}

static __global__ void guess_pieces(const imf_gpu_decode_call call, const piece_arrays arrays) {
    const imf_gpu_coded_stream &stream = call.streams[blockIdx.y];
    if (blockIdx.x * THREADS >= stream.pieces)
        return;
    const code_cycle codes = share_codes(stream.coded);
    if (thread_index() >= stream.pieces)
        return;
    const uint32_t piece = stream.first_piece + thread_index();
    const held_piece held = hold_piece(arrays, piece, codes);
    node_guess &guess = arrays.guesses[0][piece];
    const uint32_t entry = thread_index() ? flat_pattern(codes.codes[0]).align(held, 0, guess.entry)
                                          : (uint32_t)stream.coded.first_bit;
    guess.entry = (uint8_t)entry;
    for (uint32_t code = 0; code < (uint32_t)codes.count; code++) {
        const path_point exit = read_piece(held, codes, {entry, code});
        guess.exits[code] = (uint8_t)exit.bit;
        guess.counts[code] = exit.index - code;
    }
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
static __device__ uint32_t surplus_bytes(const held_piece &piece, uint32_t bit) {
    uint32_t count = 0;
    for (uint32_t at = IMF_ROUND_UP(bit, 8); at < piece.extent.bits; at += 8) {
        const uint32_t byte = piece.window(at) >> 24;
        count += byte != 0 && byte != 0xff;
    }
    return count;
}

/* Returns whether the piece is sound. */
static __device__ bool write_piece(const imf_gpu_decode_call &call, const piece_arrays &arrays,
                                   const imf_gpu_coded_stream &stream, code_cycle codes) {
    const uint32_t total = (uint32_t)stream.coded.rows * (uint32_t)stream.coded.row_samples;
    const bool jpeg = call.frame.coding == IMF_CODING_JPEG;
    const path_point start = arrays.starts[0][stream.first_piece + thread_index()];
    const held_piece piece = hold_piece(arrays, stream.first_piece + thread_index(), codes);
    const piece_extent extent = piece.extent;
    if (start.bit == ENDED)
        return true;
    if (start.index >= total)
        return !jpeg ||
               surplus_bytes(piece, start.index == total && start.bit < LOST ? start.bit : 0) == 0;
    if (start.bit == LOST)
        return false;
    codes.current = start.index % codes.count;
    difference_writer writer = {
        call.differences + stream.first_difference, start.index, IMF_ROUND_UP(start.index, 8), {}};
    uint32_t bit = start.bit, flags = 0;
    while (bit < extent.bits && writer.index < total) {
        const uint32_t window = piece.window(bit), entry = codes.next_entry(window);
        writer.put(imf_entry_difference(entry, window));
        bit += imf_entry_length(entry);
        flags |= entry;
    }
    writer.finish();
    if (flags & IMF_ENTRY_INVALID || bit > extent.available)
        return false;
    if (writer.index < total)
        return extent.available > extent.bits;
    if (jpeg)
        return surplus_bytes(piece, bit) <= IMF_SURPLUS_BYTES;
    const uint64_t bytes_before =
        thread_index() ? (uint64_t)thread_index() * IMF_PIECE_BYTES - stream.coded.offset % 16 : 0;
    call.findings->bits_used = 8 * bytes_before + bit;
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

/* A thread takes a piece, and a warp any higher node. Each has room for one piece. */
static imf_launch_shape shape_for(const imf_gpu_decode_call *call, int level, int codes) {
    const unsigned nodes = IMF_DIV_UP(call->most_pieces, pieces_in(level));
    const unsigned takers = level ? (unsigned)TRACERS : (unsigned)THREADS;
    return {dim3(IMF_DIV_UP(nodes, takers), (unsigned)call->frame.stream_count, codes),
            level ? dim3(GROUP, TRACERS) : dim3(THREADS),
            sizeof(uint32_t) * (call->most_codes * IMF_LOOKUP_SIZE + takers * PIECE_WORDS)};
}

imf_status imf_read_differences_gpu(const imf_gpu_stream *stream, const imf_gpu_decode_call *call,
                                    imf_error *error) {
    const bool longer_than_a_node = call->most_pieces > pieces_in(2);
    const struct {
        void (*kernel)(imf_gpu_decode_call, piece_arrays);
        int level, codes;
        bool needed;
    } steps[] = {{copy_pieces, 0, 1, true},
                 {guess_pieces, 0, 1, true},
                 {guess_groups<1>, 1, call->most_codes, true},
                 {guess_groups<2>, 2, call->most_codes, longer_than_a_node},
                 {trace_groups<3>, 3, 1, longer_than_a_node},
                 {trace_groups<2>, 2, 1, true},
                 {trace_groups<1>, 1, 1, true},
                 {write_pieces, 0, 1, true}};
    const piece_arrays arrays = arrays_of(*call);
    for (const auto &step : steps)
        if (step.needed || stream->rehearsing)
            IMF_TRY(imf_gpu_launch(stream, step.kernel, shape_for(call, step.level, step.codes),
                                   error, *call, arrays));
    return IMF_OK;
}
