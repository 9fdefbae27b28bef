/* Memory on the host or the GPU: one buffer that is kept from use to use, or an arena of buffers
 * that are freed together. */
#ifndef IMF_PIPELINE_RUNTIME_BUFFER_H
#define IMF_PIPELINE_RUNTIME_BUFFER_H

#include "kernels/cuda/gpu.h"

/* Pinned memory is the host's, and copies to and from the GPU at full speed. */
typedef enum { IMF_ON_HOST, IMF_PINNED, IMF_ON_GPU } imf_residence;

/* Starts zeroed. */
typedef struct {
    void *data;
    size_t bytes;
    imf_residence residence;
} imf_buffer;

/* Makes room for `bytes`. The memory is reused if it is large enough and lies in the right place;
 * otherwise it is replaced, and its contents are lost. New memory is not cleared. */
imf_status imf_buffer_fit(imf_buffer *buffer, imf_residence residence, size_t bytes,
                          imf_error *error);
/* The same for host memory that will be copied to or from this thread's GPU `gpu_copies` times. It
 * is pinned if that many copies repay the pinning. */
imf_status imf_buffer_fit_for_copies(imf_buffer *buffer, size_t bytes, double gpu_copies,
                                     imf_error *error);
void imf_buffer_free(imf_buffer *buffer);

/* Starts zeroed. */
typedef struct {
    imf_buffer *buffers;
    size_t count;
} imf_arena;

/* `pointer` is the address of a pointer of any type, which gets the new memory. */
imf_status imf_arena_alloc(imf_arena *arena, imf_residence residence, void *pointer, size_t bytes,
                           imf_error *error);
/* Takes the buffer that starts at `data` out of the arena. The caller must free it. */
imf_buffer imf_arena_take(imf_arena *arena, const void *data);
void imf_arena_free(imf_arena *arena);

#endif
