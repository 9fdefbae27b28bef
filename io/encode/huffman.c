/* The format is that of RFC 1951. */
#include "io/encode/huffman.h"

#include <stdlib.h>
#include <string.h>

enum {
    END_OF_BLOCK = 256,
    SYMBOLS = IMF_HUFFMAN_SYMBOLS,
    SYMBOL_BITS = 9,
    LONGEST_CODE = 14,       /* four codes and the rest of a byte fit into 64 bits */
    PIECE = IMF_TOKEN_PIECE, /* bytes that are coded together, or are part of a run together */
    SAMPLING = 5,            /* the code is made from one piece in so many */
    HEADER_ROOM = 192,
    PIECE_ROOM = 128 /* for a piece and the block's end */
};

typedef struct {
    uint8_t *next;
    uint64_t bits;
    uint64_t count;
} bit_writer;

IMF_INLINE void put(bit_writer *out, uint64_t bits, unsigned count) {
    out->bits |= bits << out->count;
    out->count += count;
}

/* Leaves fewer than 8 bits waiting. */
IMF_INLINE void flush(bit_writer *out) {
    memcpy(out->next, &out->bits, sizeof out->bits);
    out->next += out->count >> 3;
    out->bits >>= out->count & 56;
    out->count &= 7;
}

/* The length of the whole pieces of zeros from `at` on, if a zero goes before them. */
IMF_INLINE size_t zero_run(const uint8_t *source, size_t at, size_t size) {
    size_t length = 0;
    for (; length < IMF_LONGEST_RUN && at + length + PIECE <= size; length += PIECE) {
        uint64_t halves[2];
        memcpy(halves, source + at + length, PIECE);
        if (halves[0] | halves[1])
            break;
    }
    return length > 0 && at > 0 && source[at - 1] == 0 ? length : 0;
}

/* A match of 11 to 257 bytes is sent as a symbol and then so many low bits of `length - 3`. */
static unsigned extra_bits(size_t length) {
    return 29 - (unsigned)__builtin_clz((unsigned)length - 3);
}

static size_t length_symbol(size_t length) {
    return END_OF_BLOCK + 1 + 4 * extra_bits(length) + ((length - 3) >> extra_bits(length));
}

/* Every symbol gets a count, since the sample may have missed it. */
static void count_symbols(const uint8_t *source, size_t size, uint32_t *counts) {
    uint32_t sampled[4][256] = {0}; /* apart, so that equal neighbours do not wait for each other */
    for (size_t symbol = 0; symbol < SYMBOLS; symbol++)
        counts[symbol] = 1;
    for (size_t at = 0, skip = 0; at + PIECE <= size;) {
        const size_t run = zero_run(source, at, size);
        if (run > 0) {
            counts[length_symbol(run)]++;
        } else if (skip-- == 0) {
            skip = SAMPLING - 1;
            for (size_t i = 0; i < PIECE; i++)
                sampled[i % 4][source[at + i]]++;
        }
        at += run > 0 ? run : PIECE;
    }
    for (size_t byte = 0; byte < 256; byte++)
        counts[byte] +=
            SAMPLING * (sampled[0][byte] + sampled[1][byte] + sampled[2][byte] + sampled[3][byte]);
}

/* Huffman's method on leaves in rising order, none counted below `least`. Returns the longest. */
static int find_lengths(const uint64_t *leaves, uint64_t least, uint8_t *lengths) {
    enum { NODES = 2 * SYMBOLS - 1 };
    uint64_t weights[NODES] = {0};
    int parents[NODES] = {0}, depths[NODES] = {0};
    for (int i = 0; i < SYMBOLS; i++)
        weights[i] = IMF_MAX(leaves[i] >> SYMBOL_BITS, least);
    for (int node = SYMBOLS, leaf = 0, inner = SYMBOLS; node < NODES; node++) {
        for (int side = 0; side < 2; side++) {
            const bool takes_leaf =
                leaf < SYMBOLS && (inner == node || weights[leaf] <= weights[inner]);
            const int child = takes_leaf ? leaf++ : inner++;
            parents[child] = node;
            weights[node] += weights[child];
        }
    }
    for (int node = NODES - 2; node >= 0; node--)
        depths[node] = depths[parents[node]] + 1;
    for (int i = 0; i < SYMBOLS; i++)
        lengths[leaves[i] % (1 << SYMBOL_BITS)] = (uint8_t)depths[i];
    return depths[0];
}

static int compare_leaves(const void *a, const void *b) {
    const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static unsigned reversed(unsigned bits, unsigned count) {
    unsigned result = 0;
    for (unsigned i = 0; i < count; i++)
        result = result << 1 | (bits >> i & 1);
    return result;
}

static void make_code(const uint32_t *counts, imf_huffman_code *code) {
    uint64_t leaves[SYMBOLS], total = 0;
    for (uint64_t symbol = 0; symbol < SYMBOLS; symbol++) {
        leaves[symbol] = (uint64_t)counts[symbol] << SYMBOL_BITS | symbol;
        total += counts[symbol];
    }
    qsort(leaves, SYMBOLS, sizeof *leaves, compare_leaves);
    /* Counting rare symbols as less rare shortens the longest codes, and costs next to nothing. */
    for (uint64_t least = (total >> LONGEST_CODE) + 1;
         find_lengths(leaves, least, code->lengths) > LONGEST_CODE;)
        least *= 2;
    for (unsigned length = 1, next = 0; length <= LONGEST_CODE; length++, next *= 2)
        for (size_t symbol = 0; symbol < SYMBOLS; symbol++)
            if (code->lengths[symbol] == length)
                code->bits[symbol] = reversed(next++, length);
}

/* The code's lengths are sent in four bits each. Of two distance codes, only the first is used. */
static bit_writer put_header(bit_writer out, const imf_huffman_code *code, bool last) {
    put(&out, last | 2 << 1, 3);
    put(&out, SYMBOLS - 257, 5);
    put(&out, 2 - 1, 5);
    put(&out, 19 - 4, 4);
    for (int i = 0; i < 19; i++) {
        put(&out, i < 3 ? 0 : 4, 3); /* the first three stand for repeats */
        flush(&out);
    }
    for (int symbol = 0; symbol < SYMBOLS + 2; symbol++) {
        put(&out, reversed(symbol < SYMBOLS ? code->lengths[symbol] : 1, 4), 4);
        flush(&out);
    }
    return out;
}

IMF_INLINE void put_symbol(bit_writer *out, const imf_huffman_code *code, size_t symbol) {
    put(out, code->bits[symbol], code->lengths[symbol]);
}

IMF_INLINE void put_piece(bit_writer *out, const imf_huffman_code *code, const uint8_t *bytes) {
#pragma GCC unroll 16
    for (int i = 0; i < PIECE; i++) {
        put_symbol(out, code, bytes[i]);
        if (i % 4 == 3)
            flush(out);
    }
}

IMF_INLINE void put_run(bit_writer *out, const imf_huffman_code *code, size_t length) {
    const unsigned extra = extra_bits(length);
    put_symbol(out, code, length_symbol(length));
    put(out, (length - 3) & ((1u << extra) - 1), extra + 1); /* and a 0 for the distance of 1 */
}

/* Unless the stream ends, an empty stored block brings it to a whole byte. */
static uint8_t *put_end(bit_writer out, const imf_huffman_code *code, bool last) {
    put_symbol(&out, code, END_OF_BLOCK);
    out.count = IMF_ROUND_UP(out.count + (last ? 0 : 3), 8);
    if (!last)
        put(&out, 0xFFFF0000, 32);
    flush(&out);
    return out.next;
}

size_t imf_huffman_deflate(const uint8_t *source, size_t size, bool last, uint8_t *target,
                           size_t room) {
    if (room < HEADER_ROOM + PIECE_ROOM)
        return 0;
    uint32_t counts[SYMBOLS];
    imf_huffman_code code = {0};
    count_symbols(source, size, counts);
    make_code(counts, &code);
    bit_writer out = put_header((bit_writer){target}, &code, last);
    const uint8_t *const limit = target + room - PIECE_ROOM;
    size_t at = 0;
    while (at + PIECE <= size) {
        if (out.next > limit)
            return 0;
        const size_t run = zero_run(source, at, size);
        if (run > 0) {
            put_run(&out, &code, run);
            flush(&out);
        } else {
            put_piece(&out, &code, source + at);
        }
        at += run > 0 ? run : PIECE;
    }
    for (; at < size; at++) {
        put_symbol(&out, &code, source[at]);
        flush(&out);
    }
    return (size_t)(put_end(out, &code, last) - target);
}

static size_t run_of_token(size_t token) {
    return (token - 255) * PIECE;
}

static uint32_t bits_of_token(const imf_huffman_code *code, size_t token) {
    bit_writer out = {0};
    if (token < 256)
        put_symbol(&out, code, token);
    else
        put_run(&out, code, run_of_token(token));
    return (uint32_t)(out.count << IMF_TOKEN_LENGTH_SHIFT | out.bits);
}

/* Writes what follows a block's tokens, from the byte that they end in. Returns the size. */
static size_t write_end(const imf_huffman_block *block, uint8_t end[PIECE_ROOM]) {
    const bit_writer out = {end, .count = block->end_bit % 8};
    return (size_t)(put_end(out, &block->code, block->last) - end);
}

void imf_huffman_plan(const uint32_t counts[IMF_TOKENS], bool last, imf_huffman_block *block,
                      imf_token_code *tokens) {
    uint32_t symbols[SYMBOLS] = {0};
    for (size_t token = 0; token < IMF_TOKENS; token++)
        symbols[token < 256 ? token : length_symbol(run_of_token(token))] += counts[token];
    *block = (imf_huffman_block){.last = last, .end_bit = IMF_HUFFMAN_HEADER_BITS};
    make_code(symbols, &block->code);
    for (size_t token = 0; token < IMF_TOKENS; token++) {
        tokens->of[token] = bits_of_token(&block->code, token);
        block->end_bit += (size_t)counts[token] * (tokens->of[token] >> IMF_TOKEN_LENGTH_SHIFT);
    }
    uint8_t end[PIECE_ROOM];
    block->size = block->end_bit / 8 + write_end(block, end);
}

static void merge_bits(uint8_t *target, const uint8_t *source, size_t size) {
    for (size_t i = 0; i < size; i++)
        target[i] |= source[i];
}

void imf_huffman_frame(const imf_huffman_block *block, uint8_t *bytes) {
    uint8_t part[HEADER_ROOM];
    put_header((bit_writer){part}, &block->code, block->last);
    merge_bits(bytes, part, IMF_DIV_UP(IMF_HUFFMAN_HEADER_BITS, 8));
    merge_bits(bytes + block->end_bit / 8, part, write_end(block, part));
}
