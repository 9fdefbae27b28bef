/* Our own unpacking: from a coded frame's bytes to its samples, on either device. */
#ifndef IMF_PIPELINE_RAW_UNPACK_UNPACK_H
#define IMF_PIPELINE_RAW_UNPACK_UNPACK_H

#include "io/file_reader.h"
#include "kernels/raw/decode/samples.h"
#include "pipeline/runtime/queue.h"

typedef struct {
    const imf_coded_frame *frame;
    const imf_file *file; /* for the GPU it must be in memory */
    imf_picture target;   /* gets the frame's window, on the queue's device */

    imf_decode_findings findings; /* starts zeroed */
    /* After unpacking on the GPU: a summary of each of the target's rows. It lies in the scratch.
     */
    const imf_row_summary *rows;
} imf_unpacking;

/* Memory for unpacking on the GPU, which is kept from file to file. It starts zeroed. */
typedef struct {
    imf_buffer tables, work; /* on the host and on the GPU */
    bool rehearsed;
} imf_decode_scratch;

void imf_decode_scratch_free(imf_decode_scratch *scratch);

imf_status imf_unpack_on_cpu(imf_unpacking *job, imf_isa isa, int threads, imf_error *error);
/* Reads bytes that only the GPU will use. `target` is aligned to 64 bytes. */
imf_status imf_read_for_gpu(const imf_file *file, uint64_t first, uint8_t *target, size_t size,
                            imf_isa isa, imf_error *error);
/* Times itself, and finishes the queue. Whatever the GPU has doubts about, the CPU unpacks, so a
 * damaged frame fails alike on both. */
imf_status imf_unpack_on_gpu(imf_unpacking *job, imf_queue *queue, imf_decode_scratch *scratch,
                             imf_error *error);
/* An imf_unpack_fn, for readers in io/. */
imf_status imf_unpack_for_reader(const imf_coded_frame *frame, const imf_file *file, int threads,
                                 const imf_picture *target, imf_error *error);

/* The second stream of a chained frame, once the first has been decoded. */
imf_coded_stream imf_chained_stream(const imf_unpacking *job);

/* Files of a batch differ a little in size. This rounds up by at most a quarter, so that their
 * buffers are seldom replaced. */
static inline size_t imf_roomy_size(size_t bytes) {
    const size_t step = (size_t)1 << (61 - __builtin_clzll(bytes | 1 << 16));
    return IMF_ROUND_UP(bytes, step);
}

#endif
