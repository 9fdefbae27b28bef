/* Decodes a coded frame on the GPU. It only notes doubts: the CPU then says what is wrong. */
#ifndef IMF_KERNELS_RAW_DECODE_DECODE_GPU_H
#define IMF_KERNELS_RAW_DECODE_DECODE_GPU_H

#include "kernels/cuda/gpu.h"
#include "kernels/raw/decode/samples.h"

/* A Huffman stream is cut into pieces, at multiples of 16 bytes in the file. A thread reads one. */
enum { IMF_PIECE_BYTES = 256, IMF_PIECE_GROUP = 32, IMF_PIECE_SCRATCH_BYTES = 320 };
/* This many bytes past a stream may be read, and are ignored. */
enum { IMF_GPU_STREAM_SLACK = 32 };

typedef struct {
    imf_coded_stream coded;
    uint32_t pieces, first_piece; /* the second is a multiple of IMF_PIECE_GROUP */
    uint64_t first_difference;    /* a multiple of 8 */
} imf_gpu_coded_stream;

/* All pointers lead to the GPU, and but for the target's are aligned to 16 bytes. */
typedef struct {
    imf_coded_frame frame; /* its own `streams` are not used */
    const imf_gpu_coded_stream *streams;
    const uint8_t *file;
    uint32_t piece_count;      /* of all streams, gaps included */
    uint32_t most_pieces;      /* in any one stream */
    int most_rows, most_codes; /* likewise */
    bool predicts_from_above;
    void *piece_scratch;
    uint16_t *differences;
    imf_picture target;
    imf_decode_findings *findings; /* zeroed, or as an earlier call left them */
} imf_gpu_decode_call;

IMF_BEGIN_C
/* Fills in the differences of Huffman streams. */
IMF_CUDA_FUNCTION(imf_status imf_read_differences_gpu(const imf_gpu_stream *stream,
                                                      const imf_gpu_decode_call *call,
                                                      imf_error *error));
/* Fills the target, from those differences or from the file's plain rows. */
IMF_CUDA_FUNCTION(imf_status imf_store_samples_gpu(const imf_gpu_stream *stream,
                                                   const imf_gpu_decode_call *call,
                                                   imf_error *error));
IMF_CUDA_FUNCTION(imf_status imf_summarize_rows_gpu(const imf_gpu_stream *stream,
                                                    const imf_picture *samples,
                                                    imf_row_summary *rows, imf_error *error));
IMF_END_C

#endif
