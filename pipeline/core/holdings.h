/* Buffers on the host and the GPU that are released together. */
#ifndef IMF_PIPELINE_CORE_HOLDINGS_H
#define IMF_PIPELINE_CORE_HOLDINGS_H

#include "kernels/cuda/gpu.h"

typedef enum { IMF_ON_HOST, IMF_PINNED, IMF_ON_GPU } imf_residence;

enum { IMF_MOST_HOLDINGS = 32 };

/* Starts zeroed. */
typedef struct {
    struct {
        void *memory;
        imf_residence residence;
    } items[IMF_MOST_HOLDINGS];
    int count;
} imf_holdings;

/* `pointer` is the address of a pointer of any type. The memory is not cleared. */
imf_status imf_hold(imf_holdings *holdings, imf_residence residence, void *pointer, size_t bytes,
                    imf_error *error);
/* Queues a copy of the host memory that `*pointer` leads to, and makes it lead to the copy on the
 * GPU. A NULL stays NULL. */
imf_status imf_hold_on_gpu(imf_holdings *holdings, const imf_gpu_stream *stream, void *pointer,
                           size_t bytes, imf_error *error);
/* Makes `memory` the caller's to release. */
void imf_holdings_hand_over(imf_holdings *holdings, const void *memory);
void imf_holdings_release(imf_holdings *holdings);

#endif
