/* A queue of work on one device. It owns the work's memory, makes the copies, and puts the time of
 * each piece of work on a row of its task's report. On the CPU, work is done at once; on the GPU
 * it is done in order, by the time that imf_queue_finish returns. One thread uses it at a time. */
#ifndef IMF_PIPELINE_RUNTIME_QUEUE_H
#define IMF_PIPELINE_RUNTIME_QUEUE_H

#include "pipeline/runtime/buffer.h"
#include "pipeline/runtime/device.h"
#include "pipeline/runtime/gpu_timer.h"

/* Starts zeroed, and must stay where it is while it is open. */
typedef struct {
    const imf_task *task; /* gets the times; NULL if nothing is timed */
    imf_device device;
    imf_isa isa; /* this and `threads` are for work on the CPU */
    int threads;
    imf_arena arena; /* is freed when the queue closes */

    imf_gpu_stream stream;
    bool owns_stream;
    imf_gpu_timer timer;
    double begun_ms;
} imf_queue;

/* A queue on the GPU starts the run's GPU if need be, and selects it for the calling thread.
 * imf_queue_close must follow, even if this fails. */
imf_status imf_queue_open(imf_queue *queue, const imf_task *task, imf_device device,
                          imf_error *error);
/* An untimed queue over a stream that stays the caller's, or on the CPU if `stream` is NULL. */
imf_queue imf_queue_over(const imf_gpu_stream *stream, imf_isa isa, int threads);
/* Waits for the work, and frees the memory. It accepts a zeroed queue. */
void imf_queue_close(imf_queue *queue);

/* What a GPU kernel is launched on; NULL on the CPU. */
static inline const imf_gpu_stream *imf_queue_stream(const imf_queue *queue) {
    return queue->device == IMF_GPU ? &queue->stream : NULL;
}

/* ---- Memory. `pointer` is the address of a pointer of any type. ---- */

/* Allocates on the queue's device, without clearing. */
imf_status imf_queue_alloc(imf_queue *queue, void *pointer, size_t bytes, imf_error *error);
/* Makes `*pointer`, which leads to a table on the host, lead to the same on the queue's device. It
 * is not timed, and changes nothing on the CPU or for a NULL. */
imf_status imf_queue_place(imf_queue *queue, void *pointer, size_t bytes, imf_error *error);
/* Sets memory on the queue's device to zeros. It accepts NULL. */
imf_status imf_queue_clear(imf_queue *queue, void *memory, size_t bytes, imf_error *error);

/* Rows of bytes. Either side may be on the host, and the strides of a single row do not count. */
typedef struct {
    void *target;
    size_t target_stride;
    const void *source;
    size_t source_stride;
    size_t row_bytes, rows;
} imf_copy;

static inline imf_copy imf_copy_of(void *target, const void *source, size_t bytes) {
    return (imf_copy){target, bytes, source, bytes, bytes, 1};
}

/* Copies, as part of other work that the caller times. */
imf_status imf_queue_copy(imf_queue *queue, imf_copy transfer, imf_error *error);
/* These copy on the report's `upload` and `download` rows. */
imf_status imf_queue_upload(imf_queue *queue, imf_copy transfer, imf_error *error);
imf_status imf_queue_download(imf_queue *queue, imf_copy transfer, imf_error *error);

/* ---- Work ---- */

/* What is queued between these two is timed as `work`, whose name must last until the finish. */
imf_status imf_queue_begin(imf_queue *queue, imf_error *error);
imf_status imf_queue_end(imf_queue *queue, imf_work work, imf_error *error);
/* Waits for all the work, and records its times. */
imf_status imf_queue_finish(imf_queue *queue, imf_error *error);

typedef imf_status imf_queue_fn(void *work, imf_error *error);
/* Calls `queue_work` with launches that only load their kernels, and with no copies. The driver
 * loads code on first use, and this keeps that time out of the kernels' rows. On the CPU it does
 * nothing. */
imf_status imf_queue_rehearse(imf_queue *queue, imf_queue_fn *queue_work, void *work,
                              imf_error *error);

/* A point in a GPU queue's work, for others to wait for. It starts zeroed, which counts as past. */
typedef struct {
    imf_gpu_event *event;
} imf_fence;

/* Moves the fence to the end of the work queued so far. */
imf_status imf_queue_signal(imf_queue *queue, imf_fence *fence, imf_error *error);
/* Makes the queue's later work wait for the fence. */
imf_status imf_queue_await(imf_queue *queue, const imf_fence *fence, imf_error *error);
/* Makes the calling thread wait for it. */
imf_status imf_fence_await(const imf_fence *fence, imf_error *error);
void imf_fence_free(imf_fence *fence);

#endif
