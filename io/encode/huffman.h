/* A deflate compressor for the differences between a photograph's pixels. Those are noise, in which
 * a search for repeats takes most of the time and finds only short ones that cost more than they
 * save. So this codes each byte on its own, apart from runs of zeros, as clipped areas give. */
#ifndef IMF_IO_ENCODE_HUFFMAN_H
#define IMF_IO_ENCODE_HUFFMAN_H

#include "base/types.h"

/* Writes one block that ends on a whole byte. Returns its size, or 0 if `room` is too small. */
size_t imf_huffman_deflate(const uint8_t *source, size_t size, bool last, uint8_t *target,
                           size_t room);

#endif
