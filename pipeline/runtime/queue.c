#include "pipeline/runtime/queue.h"

#include <string.h>

imf_status imf_queue_open(imf_queue *queue, const imf_task *task, imf_device device,
                          imf_error *error) {
    *queue = (imf_queue){task, device, task->run->isa, task->run->threads};
    if (device == IMF_CPU)
        return IMF_OK;
    const imf_gpu *gpu;
    IMF_TRY(imf_run_gpu(task->run, task, &gpu, error));
    IMF_TRY(imf_gpu_stream_create(&queue->stream, gpu, error));
    queue->owns_stream = true;
    return IMF_OK;
}

imf_queue imf_queue_over(const imf_gpu_stream *stream, imf_isa isa, int threads) {
    return (imf_queue){NULL, stream ? IMF_GPU : IMF_CPU, isa, threads,
                       .stream = stream ? *stream : (imf_gpu_stream){0}};
}

void imf_queue_close(imf_queue *queue) {
    if (queue->owns_stream) {
        imf_error unused; /* Another thread may have opened it. */
        (void)imf_gpu_select(queue->stream.gpu, &unused);
        imf_gpu_stream_destroy(&queue->stream);
    }
    imf_gpu_timer_free(&queue->timer);
    imf_arena_free(&queue->arena);
    *queue = (imf_queue){0};
}

imf_status imf_queue_alloc(imf_queue *queue, void *pointer, size_t bytes, imf_error *error) {
    return imf_arena_alloc(&queue->arena, queue->device == IMF_GPU ? IMF_ON_GPU : IMF_ON_HOST,
                           pointer, bytes, error);
}

imf_status imf_queue_place(imf_queue *queue, void *pointer, size_t bytes, imf_error *error) {
    const void *original;
    void *copy = NULL;
    memcpy((void *)&original, pointer, sizeof original);
    if (!original || queue->device == IMF_CPU)
        return IMF_OK;
    IMF_TRY(imf_queue_alloc(queue, (void *)&copy, bytes, error));
    memcpy(pointer, (const void *)&copy, sizeof copy);
    return imf_gpu_copy(&queue->stream, copy, original, bytes, error);
}

imf_status imf_queue_clear(imf_queue *queue, void *memory, size_t bytes, imf_error *error) {
    const size_t piece = (size_t)2 << 20;
    if (!memory)
        return IMF_OK;
    if (queue->device == IMF_GPU)
        return imf_gpu_fill(&queue->stream, memory, 0, bytes, error);
#pragma omp parallel for num_threads(queue->threads) if (bytes > 2 * piece)
    for (size_t start = 0; start < bytes; start += piece)
        memset((char *)memory + start, 0, IMF_MIN(piece, bytes - start));
    return IMF_OK;
}

imf_status imf_queue_copy(imf_queue *queue, imf_copy it, imf_error *error) {
    if (queue->device == IMF_GPU)
        return it.rows == 1
                   ? imf_gpu_copy(&queue->stream, it.target, it.source, it.row_bytes, error)
                   : imf_gpu_copy_rows(&queue->stream, it.target, it.target_stride, it.source,
                                       it.source_stride, it.row_bytes, it.rows, error);
    const size_t piece = (size_t)256 << 10, pieces = IMF_DIV_UP(it.row_bytes, piece);
#pragma omp parallel for num_threads(queue->threads) if (it.rows * it.row_bytes > 8 * piece)
    for (size_t i = 0; i < it.rows * pieces; i++) {
        const size_t row = i / pieces, start = i % pieces * piece;
        memcpy((char *)it.target + row * it.target_stride + start,
               (const char *)it.source + row * it.source_stride + start,
               IMF_MIN(piece, it.row_bytes - start));
    }
    return IMF_OK;
}

static imf_status timed_copy(imf_queue *queue, const char *name, imf_copy transfer,
                             imf_error *error) {
    IMF_RANGE(name);
    IMF_TRY(imf_queue_begin(queue, error));
    IMF_TRY(imf_queue_copy(queue, transfer, error));
    const double bytes = (double)transfer.row_bytes * (double)transfer.rows;
    return imf_queue_end(queue, (imf_work){queue->device == IMF_GPU ? name : "copy", bytes, "B"},
                         error);
}

imf_status imf_queue_upload(imf_queue *queue, imf_copy transfer, imf_error *error) {
    return timed_copy(queue, "upload", transfer, error);
}

imf_status imf_queue_download(imf_queue *queue, imf_copy transfer, imf_error *error) {
    return timed_copy(queue, "download", transfer, error);
}

imf_status imf_queue_begin(imf_queue *queue, imf_error *error) {
    queue->begun_ms = imf_now_ms();
    return queue->task && queue->device == IMF_GPU
               ? imf_gpu_timer_begin(&queue->timer, &queue->stream, error)
               : IMF_OK;
}

imf_status imf_queue_end(imf_queue *queue, imf_work work, imf_error *error) {
    if (queue->task && queue->device == IMF_GPU)
        return imf_gpu_timer_end(&queue->timer, &queue->stream, queue->task, work, error);
    if (queue->task)
        imf_task_record_cpu(queue->task, work, queue->begun_ms);
    return IMF_OK;
}

imf_status imf_queue_finish(imf_queue *queue, imf_error *error) {
    if (queue->device == IMF_CPU || queue->stream.rehearsing)
        return IMF_OK;
    /* The timer's events let the thread sleep, where waiting for the stream would spin. */
    IMF_TRY(imf_gpu_timer_collect(&queue->timer, error));
    return imf_gpu_finish(&queue->stream, error);
}

imf_status imf_queue_rehearse(imf_queue *queue, imf_queue_fn *queue_work, void *work,
                              imf_error *error) {
    if (queue->device == IMF_CPU)
        return IMF_OK;
    queue->stream.rehearsing = true;
    imf_status status = imf_queue_begin(queue, error); /* This creates the timer's events. */
    if (status == IMF_OK)
        status = queue_work(work, error);
    queue->stream.rehearsing = false;
    return status;
}

imf_status imf_queue_signal(imf_queue *queue, imf_fence *fence, imf_error *error) {
    if (!fence->event)
        IMF_TRY(imf_gpu_event_create(&fence->event, error));
    return imf_gpu_event_record(&queue->stream, fence->event, error);
}

imf_status imf_queue_await(imf_queue *queue, const imf_fence *fence, imf_error *error) {
    return fence->event ? imf_gpu_stream_await(&queue->stream, fence->event, error) : IMF_OK;
}

imf_status imf_fence_await(const imf_fence *fence, imf_error *error) {
    return fence->event ? imf_gpu_event_await(fence->event, error) : IMF_OK;
}

void imf_fence_free(imf_fence *fence) {
    imf_gpu_event_destroy(fence->event);
    fence->event = NULL;
}
