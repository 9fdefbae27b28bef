/* Decodes one Huffman stream on the CPU, on any number of threads. */
#ifndef IMF_PIPELINE_RAW_UNPACK_HUFFMAN_H
#define IMF_PIPELINE_RAW_UNPACK_HUFFMAN_H

#include "kernels/raw/decode/decode_cpu.h"
#include "pipeline/raw/unpack/unpack.h"

/* Adds to `findings`, which may be shared with no other thread. */
imf_status imf_unpack_huffman(const imf_unpacking *job, const imf_coded_stream *stream,
                              const imf_decode_kernels *kernels, int threads,
                              imf_decode_findings *findings, imf_error *error);

static inline void imf_add_masks(imf_decode_findings *total, const imf_decode_findings *part) {
    for (size_t i = 0; i < IMF_COUNT(total->mask_sums); i++)
        total->mask_sums[i] += part->mask_sums[i];
    total->mask_zeros += part->mask_zeros;
}

#endif
