#include "io/encode/deflate.h"

#include <isa-l/igzip_lib.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

enum { STORED_BLOCK_BYTES = 65535, ZLIB_MEMORY = 512 << 10 };

typedef struct {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
} fast_memory;

typedef struct {
    size_t used;
    _Alignas(16) uint8_t heap[ZLIB_MEMORY];
    uint8_t trial[];
} small_memory;

size_t imf_deflate_bound(size_t size) {
    return imf_size_add(size, size / 4096 + 1024);
}

size_t imf_deflate_memory(imf_compression compression, size_t size) {
    if (compression == IMF_COMPRESS_SMALL)
        return imf_size_add(sizeof(small_memory), imf_deflate_bound(size));
    return compression == IMF_COMPRESS_FAST ? sizeof(fast_memory) : 0;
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

/* The compressors return 0 if the result does not fit into `room`. */
static size_t with_isal(const uint8_t *source, size_t size, bool last, fast_memory *memory,
                        uint8_t *target, size_t room) {
    struct isal_zstream *stream = &memory->stream;
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = memory->tables;
    stream->level_buf_size = sizeof memory->tables;
    stream->flush = last ? NO_FLUSH : FULL_FLUSH;
    stream->end_of_stream = last;
    stream->next_in = (uint8_t *)source;
    stream->avail_in = (uint32_t)size;
    stream->next_out = target;
    stream->avail_out = (uint32_t)room;
    return isal_deflate_stateless(stream) == COMP_OK ? stream->total_out : 0;
}

static void *take_from_heap(void *owner, unsigned count, unsigned item_size) {
    small_memory *memory = owner;
    const size_t size = IMF_ROUND_UP((size_t)count * item_size, 16);
    if (size > sizeof memory->heap - memory->used)
        return NULL;
    memory->used += size;
    return memory->heap + memory->used - size;
}

static void leave_in_heap(void *owner, void *block) {
    (void)owner, (void)block;
}

static size_t with_zlib(const uint8_t *source, size_t size, bool last, int strategy,
                        small_memory *memory, uint8_t *target, size_t room) {
    z_stream stream = {.next_in = source,
                       .avail_in = (uInt)size,
                       .avail_out = (uInt)room,
                       .zalloc = take_from_heap,
                       .zfree = leave_in_heap,
                       .opaque = memory};
    stream.next_out = target;
    memory->used = 0;
    if (deflateInit2(&stream, 6, Z_DEFLATED, -MAX_WBITS, 8, strategy) != Z_OK)
        return 0;
    const int outcome = deflate(&stream, last ? Z_FINISH : Z_SYNC_FLUSH);
    const bool whole = outcome == (last ? Z_STREAM_END : Z_OK) && stream.avail_out > 0;
    (void)deflateEnd(&stream);
    return whole ? stream.total_out : 0;
}

/* Searching for repeats wins on clean pictures. On noisy ones, short matches cost more than they
 * save, and runs alone win. */
static size_t smallest(const uint8_t *source, size_t size, bool last, small_memory *memory,
                       uint8_t *target, size_t room) {
    const size_t searched = with_zlib(source, size, last, Z_FILTERED, memory, target, room);
    const size_t runs =
        with_zlib(source, size, last, Z_RLE, memory, memory->trial, searched ? searched : room);
    memcpy(target, memory->trial, runs);
    return runs ? runs : searched;
}

size_t imf_deflate(imf_compression compression, const uint8_t *source, size_t size, bool last,
                   void *memory, uint8_t *target) {
    const size_t room = size + 512;
    size_t used = 0;
    if (compression == IMF_COMPRESS_FAST)
        used = with_isal(source, size, last, memory, target, room);
    else if (compression == IMF_COMPRESS_SMALL)
        used = smallest(source, size, last, memory, target, room);
    return used ? used : store(source, size, last, target);
}

uint32_t imf_adler32(const uint8_t *bytes, size_t size) {
    return isal_adler32(1, bytes, size);
}
