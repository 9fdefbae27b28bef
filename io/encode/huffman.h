/* A deflate compressor for the differences between a photograph's pixels. Those are noise, in which
 * a search for repeats takes most of the time and finds only short ones that cost more than they
 * save. So this codes each byte on its own, apart from runs of zeros, as clipped areas give. */
#ifndef IMF_IO_ENCODE_HUFFMAN_H
#define IMF_IO_ENCODE_HUFFMAN_H

#include "base/tokens.h"

/* Writes one block that ends on a whole byte. Returns its size, or 0 if `room` is too small. */
size_t imf_huffman_deflate(const uint8_t *source, size_t size, bool last, uint8_t *target,
                           size_t room);

/* A block whose tokens another device counts and writes. They follow the header's bits. */
enum { IMF_HUFFMAN_SYMBOLS = 286, IMF_HUFFMAN_HEADER_BITS = 74 + 4 * (IMF_HUFFMAN_SYMBOLS + 2) };

typedef struct {
    uint64_t bits[IMF_HUFFMAN_SYMBOLS]; /* in the order in which they are sent */
    uint8_t lengths[IMF_HUFFMAN_SYMBOLS];
} imf_huffman_code;

typedef struct {
    imf_huffman_code code;
    bool last;
    size_t end_bit; /* of the tokens */
    size_t size;    /* of the whole block, in bytes */
} imf_huffman_block;

void imf_huffman_plan(const uint32_t counts[IMF_TOKENS], bool last, imf_huffman_block *block,
                      imf_token_code *tokens);
/* Adds the header and the end to a block that holds its tokens, and otherwise zeros. */
void imf_huffman_frame(const imf_huffman_block *block, uint8_t *bytes);

#endif
