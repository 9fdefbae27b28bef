/* Compresses pieces of a deflate stream independently, so that threads can share one stream. */
#ifndef IMF_IO_ENCODE_DEFLATE_H
#define IMF_IO_ENCODE_DEFLATE_H

#include "io/encode/picture_writer.h"

/* The two bytes that start a zlib stream. Its deflate data and a big-endian Adler-32 follow. */
#define IMF_ZLIB_HEADER "\x78\x01"

/* The room that `size` bytes may need, with some to spare for a format's own framing. */
size_t imf_deflate_bound(size_t size);
/* The bytes of working memory, aligned as malloc's, that a call needs. */
size_t imf_deflate_memory(imf_compression compression, size_t size);

/* Compresses under 2 GiB into whole bytes, and returns their count. Only the `last` piece closes
 * the stream. */
size_t imf_deflate(imf_compression compression, const uint8_t *source, size_t size, bool last,
                   void *memory, uint8_t *target);

uint32_t imf_adler32(const uint8_t *bytes, size_t size);

#endif
