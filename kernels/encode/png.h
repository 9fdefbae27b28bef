/* PNG's row filters and Huffman coding on the GPU. The host makes the codes from the counts, and
 * frames each segment as a deflate block; see io/encode/huffman.h. */
#ifndef IMF_KERNELS_ENCODE_PNG_H
#define IMF_KERNELS_ENCODE_PNG_H

#include "base/tokens.h"
#include "kernels/cuda/gpu.h"

enum {
    IMF_PNG_BLOCK_BYTES = 64 << 10,                   /* of filtered rows, for a block of threads */
    IMF_PNG_SEGMENT_BYTES = 16 * IMF_PNG_BLOCK_BYTES, /* that share a code */
    IMF_ADLER_MODULUS = 65521
};

/* What the GPU finds in a segment of the filtered rows. */
typedef struct {
    uint32_t counts[IMF_TOKENS];
    /* Modulo IMF_ADLER_MODULUS, these are the sum of its bytes, and the sum of each byte times its
     * distance from the end of all the rows, which is 1 for the last. */
    unsigned long long sum, weighted_sum;
} imf_png_tally;

/* What the host decides for it. */
typedef struct {
    imf_token_code code;
    uint64_t first_bit; /* in the output */
} imf_png_segment;

/* All of these are on the GPU. */
typedef struct {
    uint8_t *filtered; /* is aligned to 16 bytes, and has 16 to spare */
    size_t size;       /* of the filtered rows, each with its filter's byte */
    imf_png_tally *tallies;
    const imf_png_segment *segments;
    uint32_t *block_bits; /* one for each block of threads */
} imf_png_work;

IMF_BEGIN_C
/* Filters the rows, the first without looking above it, and adds to the zeroed tallies. */
IMF_CUDA_FUNCTION(imf_status imf_png_filter_gpu(const imf_gpu_stream *stream,
                                                const imf_picture *rows, const imf_png_work *work,
                                                imf_error *error));
/* Sets each segment's bits in the zeroed `output`, which is made of whole words. */
IMF_CUDA_FUNCTION(imf_status imf_png_code_gpu(const imf_gpu_stream *stream,
                                              const imf_png_work *work, uint32_t *output,
                                              imf_error *error));
IMF_END_C

#endif
