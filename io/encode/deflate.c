#include "io/encode/deflate.h"

#include <isa-l/igzip_lib.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

#include "io/encode/huffman.h"

enum { STORED_BLOCK_BYTES = 65535, ZLIB_HEAP_BYTES = 320 << 10, SAMPLE_BYTES = 12 << 10 };
enum { SLACK = 512 }; /* the room that a compressor gets beyond the size of its input */

typedef struct {
    union {
        struct {
            struct isal_zstream stream;
            uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
        } isal;
        struct {
            size_t used;
            _Alignas(16) uint8_t heap[ZLIB_HEAP_BYTES];
        } zlib;
    };
    uint8_t trial[]; /* a compressor's result, which may not be the smallest */
} workspace;

/* What is to be compressed, and the smallest result so far. */
typedef struct {
    const uint8_t *source;
    size_t size;
    bool last;
    workspace *memory;
    uint8_t *best;
    size_t best_size; /* 0 while there is none */
} piece;

size_t imf_deflate_bound(size_t size) {
    return imf_size_add(size, size / 4096 + 1024);
}

size_t imf_deflate_memory(imf_compression compression, size_t size) {
    return compression == IMF_COMPRESS_NONE ? 0 : imf_size_add(sizeof(workspace) + SLACK, size);
}

static size_t store(const uint8_t *source, size_t size, bool last, uint8_t *target) {
    size_t used = 0;
    do {
        const size_t length = IMF_MIN(size, STORED_BLOCK_BYTES);
        const uint8_t header[] = {last && length == size, length & 255, length >> 8, ~length & 255,
                                  ~length >> 8 & 255};
        memcpy(target + used, header, sizeof header);
        memcpy(target + used + sizeof header, source, length);
        used += sizeof header + length;
        source += length;
        size -= length;
    } while (size > 0);
    return used;
}

/* These two write to the trial buffer, and return 0 if the result does not fit into it. */
static size_t with_isal(const piece *input) {
    struct isal_zstream *stream = &input->memory->isal.stream;
    isal_deflate_stateless_init(stream);
    stream->hist_bits = 0; /* the whole window; ISA-L 2.30 leaves this unset */
    stream->level = 1;
    stream->level_buf = input->memory->isal.tables;
    stream->level_buf_size = sizeof input->memory->isal.tables;
    stream->flush = input->last ? NO_FLUSH : FULL_FLUSH;
    stream->end_of_stream = input->last;
    stream->next_in = (uint8_t *)input->source;
    stream->avail_in = (uint32_t)input->size;
    stream->next_out = input->memory->trial;
    stream->avail_out = (uint32_t)input->size + SLACK;
    return isal_deflate_stateless(stream) == COMP_OK ? stream->total_out : 0;
}

static void *take_from_heap(void *owner, unsigned count, unsigned item_size) {
    workspace *memory = owner;
    const size_t size = IMF_ROUND_UP((size_t)count * item_size, 16);
    if (size > ZLIB_HEAP_BYTES - memory->zlib.used)
        return NULL;
    memory->zlib.used += size;
    return memory->zlib.heap + memory->zlib.used - size;
}

static void leave_in_heap(void *owner, void *block) {
    (void)owner, (void)block;
}

static size_t with_zlib(const piece *input, int strategy) {
    z_stream stream = {.next_in = input->source,
                       .avail_in = (uInt)input->size,
                       .next_out = input->memory->trial,
                       .avail_out = (uInt)input->size + SLACK,
                       .zalloc = take_from_heap,
                       .zfree = leave_in_heap,
                       .opaque = input->memory};
    input->memory->zlib.used = 0;
    if (deflateInit2(&stream, 6, Z_DEFLATED, -MAX_WBITS, 8, strategy) != Z_OK)
        return 0;
    const int outcome = deflate(&stream, input->last ? Z_FINISH : Z_SYNC_FLUSH);
    const bool whole = outcome == (input->last ? Z_STREAM_END : Z_OK) && stream.avail_out > 0;
    (void)deflateEnd(&stream);
    return whole ? stream.total_out : 0;
}

static void keep_if_smaller(piece *input, size_t trial_size) {
    if (trial_size > 0 && (input->best_size == 0 || trial_size < input->best_size)) {
        memcpy(input->best, input->memory->trial, trial_size);
        input->best_size = trial_size;
    }
}

/* Whether, on a sample, a search for repeats saves a twentieth of the result so far. Drawings and
 * noiseless pictures have repeats, and photographs do not. */
static bool has_repeats(const piece *input) {
    if (input->size < 2 * SAMPLE_BYTES)
        return true;
    piece sample = *input;
    sample.source += (input->size - SAMPLE_BYTES) / 2;
    sample.size = SAMPLE_BYTES;
    const size_t plain = imf_huffman_deflate(sample.source, sample.size, sample.last,
                                             sample.memory->trial, sample.size + SLACK);
    const size_t searched = with_isal(&sample);
    const size_t margin =
        (input->best_size ? input->best_size : input->size) * SAMPLE_BYTES / input->size / 20;
    return searched > 0 && searched + margin < (plain ? plain : sample.size);
}

size_t imf_deflate(imf_compression compression, const uint8_t *source, size_t size, bool last,
                   void *memory, uint8_t *target) {
    piece input = {source, size, last, memory, target};
    if (compression != IMF_COMPRESS_NONE)
        input.best_size = imf_huffman_deflate(source, size, last, target, size + SLACK);
    if (compression != IMF_COMPRESS_NONE && has_repeats(&input))
        keep_if_smaller(&input, with_isal(&input));
    if (compression == IMF_COMPRESS_SMALL) {
        keep_if_smaller(&input, with_zlib(&input, Z_RLE));
        keep_if_smaller(&input, with_zlib(&input, Z_FILTERED));
    }
    return input.best_size > 0 ? input.best_size : store(source, size, last, target);
}

uint32_t imf_adler32(const uint8_t *bytes, size_t size) {
    return isal_adler32(1, bytes, size);
}
