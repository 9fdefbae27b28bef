/* The GPU interface of a build without CUDA: no GPU opens, and so nothing else is reached. */
#include "kernels/cuda/gpu.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(readability-non-const-parameter): the interface fixes the signatures

static imf_status absent(imf_error *error) {
    return IMF_FAIL(error, IMF_ERROR_DEVICE,
                    "this imform was built without CUDA; install the CUDA toolkit and rebuild");
}

imf_status imf_gpu_count(int *count, imf_error *error) {
    return absent(error);
}

imf_status imf_gpu_open(int index, imf_gpu *gpu, imf_error *error) {
    return absent(error);
}

imf_status imf_gpu_select(const imf_gpu *gpu, imf_error *error) {
    return absent(error);
}

imf_status imf_gpu_alloc(void **memory, size_t bytes, imf_error *error) {
    return absent(error);
}

void imf_gpu_free(void *memory) {}

imf_status imf_gpu_alloc_pinned(void **memory, size_t bytes, imf_error *error) {
    return absent(error);
}

void imf_gpu_free_pinned(void *memory) {}

imf_status imf_gpu_stream_create(imf_gpu_stream *stream, const imf_gpu *gpu, imf_error *error) {
    return absent(error);
}

void imf_gpu_stream_destroy(imf_gpu_stream *stream) {}

imf_status imf_gpu_finish(const imf_gpu_stream *stream, imf_error *error) {
    return absent(error);
}

imf_status imf_gpu_copy(const imf_gpu_stream *stream, void *target, const void *source,
                        size_t bytes, imf_error *error) {
    return absent(error);
}

imf_status imf_gpu_copy_rows(const imf_gpu_stream *stream, void *target, size_t target_stride,
                             const void *source, size_t source_stride, size_t row_bytes,
                             size_t rows, imf_error *error) {
    return absent(error);
}

imf_status imf_gpu_fill(const imf_gpu_stream *stream, void *target, int byte, size_t bytes,
                        imf_error *error) {
    return absent(error);
}

imf_status imf_gpu_event_create(imf_gpu_event **event, imf_error *error) {
    return absent(error);
}

void imf_gpu_event_destroy(imf_gpu_event *event) {}

imf_status imf_gpu_event_record(const imf_gpu_stream *stream, imf_gpu_event *event,
                                imf_error *error) {
    return absent(error);
}

imf_status imf_gpu_stream_await(const imf_gpu_stream *stream, imf_gpu_event *event,
                                imf_error *error) {
    return absent(error);
}

imf_status imf_gpu_event_await(imf_gpu_event *event, imf_error *error) {
    return absent(error);
}

imf_status imf_gpu_event_ms(imf_gpu_event *from, imf_gpu_event *to, double *ms, imf_error *error) {
    return absent(error);
}

// NOLINTEND(readability-non-const-parameter)
