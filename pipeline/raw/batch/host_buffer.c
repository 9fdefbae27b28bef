#include "pipeline/raw/batch/host_buffer.h"

#include "base/memory.h"
#include "kernels/cuda/gpu.h"

/* Pinning runs at under 2 GB/s and holds up every other thread's CUDA calls, while an unpinned copy
 * runs at about 10 GB/s. Releasing pinned memory takes time too. */
static const double COPIES_THAT_REPAY_PINNING = 16;

void imf_host_buffer_free(imf_host_buffer *buffer) {
    if (buffer->pinned)
        imf_gpu_free_pinned(buffer->data);
    else
        free(buffer->data);
    *buffer = (imf_host_buffer){0};
}

imf_status imf_host_buffer_fit(imf_host_buffer *buffer, size_t size, double gpu_copies,
                               imf_error *error) {
    const bool pin = gpu_copies >= COPIES_THAT_REPAY_PINNING;
    if (buffer->data && buffer->size >= size && (buffer->pinned || !pin))
        return IMF_OK;
    imf_host_buffer_free(buffer);
    imf_error refusal; /* ordinary memory serves too */
    buffer->pinned = pin && imf_gpu_alloc_pinned(&buffer->data, size, &refusal) == IMF_OK;
    if (!buffer->pinned)
        buffer->data = imf_buffer_alloc(size, 1);
    if (!buffer->data)
        return IMF_FAIL_MEMORY(error);
    buffer->size = size;
    return IMF_OK;
}
