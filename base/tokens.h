/* What the GPU and the host agree on when they share the work of Huffman coding. A token is a byte
 * or, from 256 on, a run of one to sixteen whole pieces of zeros that follows a zero. */
#ifndef IMF_BASE_TOKENS_H
#define IMF_BASE_TOKENS_H

#include "base/types.h"

enum {
    IMF_TOKEN_PIECE = 16, /* bytes */
    IMF_LONGEST_RUN = 16 * IMF_TOKEN_PIECE,
    IMF_TOKENS = 256 + IMF_LONGEST_RUN / IMF_TOKEN_PIECE,
    IMF_TOKEN_LENGTH_SHIFT = 24
};

/* Each token's bits, the first in the lowest place, under their number. */
typedef struct {
    uint32_t of[IMF_TOKENS];
} imf_token_code;

#endif
