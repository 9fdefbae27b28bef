/* The pieces of a Huffman stream on the GPU: their memory, and the reading of their bits. */
#ifndef IMF_KERNELS_RAW_DECODE_PIECES_CUH
#define IMF_KERNELS_RAW_DECODE_PIECES_CUH

#include "kernels/raw/decode/decode_gpu.h"
#include "kernels/raw/decode/huffman.h"

/* A node of level 0 is a piece, and one of the next level is a group of nodes. */
enum { LEVELS = 3, GROUP = IMF_PIECE_GROUP };
/* A piece's copy goes on into the next piece, since a difference may straddle the two. */
enum { OVERLAP_BYTES = 16, PIECE_WORDS = (IMF_PIECE_BYTES + OVERLAP_BYTES) / 4 };
/* These stand in place of a bit: the stream has ended, or following it took too long. */
enum { LOST = 254, ENDED = 255 };

struct piece_extent {
    uint16_t bits;      /* the differences that start in these are the piece's */
    uint16_t available; /* with the overlap; the stream ends here unless it is more than `bits` */
};

/* Where a path that enters a node at a guessed bit leaves it, for each code that may come first.
 * Bits count from the start of a piece. */
struct node_guess {
    uint8_t entry, exits[IMF_COMPONENTS_MAX];
    uint32_t counts[IMF_COMPONENTS_MAX];
};

struct path_point {
    uint32_t bit, index; /* the second counts the stream's differences */
};

/* The levels above 0 have one place for each group of pieces. */
struct piece_arrays {
    uint32_t *words; /* [group][word][piece], so that a warp's accesses lie together */
    node_guess *guesses[LEVELS];
    path_point *starts[LEVELS];
    piece_extent *extents;
};

static_assert(4 * PIECE_WORDS + sizeof(piece_extent) +
                      (sizeof(node_guess) + sizeof(path_point)) * (GROUP + LEVELS - 1) / GROUP <=
                  IMF_PIECE_SCRATCH_BYTES,
              "the scratch memory must hold a piece's arrays");

static piece_arrays arrays_of(const imf_gpu_decode_call &call) {
    piece_arrays arrays;
    arrays.words = (uint32_t *)call.piece_scratch;
    char *next = (char *)(arrays.words + (size_t)call.piece_count * PIECE_WORDS);
    for (int level = 0; level < LEVELS; level++) {
        const size_t count = call.piece_count / (level ? GROUP : 1);
        arrays.guesses[level] = (node_guess *)next;
        arrays.starts[level] = (path_point *)(arrays.guesses[level] + count);
        next = (char *)(arrays.starts[level] + count);
    }
    arrays.extents = (piece_extent *)next;
    return arrays;
}

/* The piece's first word. The others follow GROUP apart. */
static __device__ uint32_t *words_of(const piece_arrays &arrays, uint32_t piece) {
    return arrays.words + (size_t)(piece / GROUP) * GROUP * PIECE_WORDS + piece % GROUP;
}

/* A piece in shared memory. The readers of a warp need their next words at different times, so from
 * global memory the whole warp would wait for one of them at almost every step. */
struct held_piece {
    uint32_t *words;
    uint32_t stride; /* from word to word */
    piece_extent extent;

    __device__ uint32_t &word(uint32_t index) const {
        return words[index * stride];
    }

    /* The 32 bits from `bit` on, the first one highest. */
    __device__ uint32_t window(uint32_t bit) const {
        return __funnelshift_l(word(bit / 32 + 1), word(bit / 32), bit);
    }
};

/* A stream's codes, which take turns. */
struct code_cycle {
    const imf_huffman_code *codes;
    const uint32_t *lookups;
    int count, current;

    __device__ uint32_t next_entry(uint32_t window) {
        const uint32_t entry =
            imf_next_entry(codes + current, lookups + current * IMF_LOOKUP_SIZE, window);
        current = current + 1 == count ? 0 : current + 1;
        return entry;
    }
};

/* Its tables begin the block's dynamic shared memory. All of the block's threads call it. */
static __device__ code_cycle share_codes(const imf_coded_stream &stream) {
    extern __shared__ uint32_t shared_words[];
    int run;
    for (int i = threadIdx.y * blockDim.x + threadIdx.x; i < stream.code_count * IMF_LOOKUP_SIZE;
         i += blockDim.x * blockDim.y)
        shared_words[i] =
            imf_lookup_entry(&stream.codes[i / IMF_LOOKUP_SIZE], i % IMF_LOOKUP_SIZE, &run);
    __syncthreads();
    return {stream.codes, shared_words, stream.code_count, 0};
}

/* The shared memory after the tables, which is for pieces. */
static __device__ uint32_t *room_after(const code_cycle &codes) {
    return (uint32_t *)codes.lookups + codes.count * IMF_LOOKUP_SIZE;
}

/* Follows a path to the start of the next piece. */
static __device__ path_point read_piece(const held_piece &piece, code_cycle codes,
                                        path_point point) {
    const piece_extent extent = piece.extent;
    codes.current = point.index % codes.count;
    for (; point.bit < extent.bits; point.index++)
        point.bit += imf_entry_length(codes.next_entry(piece.window(point.bit)));
    point.bit = extent.available > extent.bits ? point.bit - extent.bits : (uint32_t)ENDED;
    return point;
}

#endif
