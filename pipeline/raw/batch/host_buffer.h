/* A lane's buffer, which is kept from file to file, so that its pages are faulted in only once. */
#ifndef IMF_PIPELINE_RAW_BATCH_HOST_BUFFER_H
#define IMF_PIPELINE_RAW_BATCH_HOST_BUFFER_H

#include "base/error.h"
#include "base/types.h"

/* Starts zeroed. */
typedef struct {
    void *data;
    size_t size;
    bool pinned;
} imf_host_buffer;

/* Makes room for `size` bytes; the contents are lost. It is pinned if it will be copied to or from
 * this thread's GPU so many times that pinning pays. */
imf_status imf_host_buffer_fit(imf_host_buffer *buffer, size_t size, double gpu_copies,
                               imf_error *error);
void imf_host_buffer_free(imf_host_buffer *buffer);

#endif
