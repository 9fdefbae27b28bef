/* The one loop over blocks of pulses. It takes each block along its route to the method, with
 * reading, copies and kernels overlapped. */
#ifndef IMF_PIPELINE_SAR_FORM_EXECUTOR_H
#define IMF_PIPELINE_SAR_FORM_EXECUTOR_H

#include "pipeline/sar/methods/method.h"

typedef struct imf_executor imf_executor;

/* Points of an image that follow each other, on one device or on both. */
typedef struct {
    size_t first_point, points;
    const imf_complex *host, *gpu; /* One of them may be NULL. */
    imf_queue *queue;              /* NULL, or the one whose work makes them */
} imf_formed_piece;

static inline imf_status imf_piece_await(const imf_formed_piece *piece, imf_error *error) {
    return piece->queue ? imf_queue_finish(piece->queue, error) : IMF_OK;
}

/* Waits for the piece, and copies it to `image` unless it is on the host already. */
imf_status imf_piece_fetch(const imf_formed_piece *piece, imf_complex *image, imf_error *error);

/* The part of a job's progress that a pass makes. */
typedef struct {
    double from, to;
} imf_progress_span;

/* Sets up the pass, which must outlive it. imf_executor_destroy must follow, even if this fails. */
imf_status imf_executor_create(imf_executor **executor, const imf_task *task, const imf_pass *pass,
                               imf_error *error);
/* Accepts NULL. */
void imf_executor_destroy(imf_executor *executor);

/* Streams all pulses to the method, whose sums start from zero. On the CPU they lie in `image`. It
 * may be called again for other samples, but not after a failure. */
imf_status imf_executor_stream(imf_executor *executor, imf_complex *image,
                               imf_progress_span progress, imf_error *error);
/* Before the finish, under a beam limit: copies each point's weight to the host, and keeps it from
 * dividing the image. */
imf_status imf_executor_take_coverage(imf_executor *executor, double *coverage, imf_error *error);
/* Turns the sums into the image, where they lie. */
imf_status imf_executor_normalise(imf_executor *executor, imf_formed_piece *piece,
                                  imf_error *error);
/* The same, and then fetches it into the `image` that was streamed to. */
imf_status imf_executor_finish(imf_executor *executor, imf_complex *image, imf_error *error);
/* Gives away the finished image on the GPU, or an empty buffer if it was formed on the CPU. The
 * executor can then only be destroyed. */
imf_buffer imf_executor_take_image(imf_executor *executor);

/* A whole pass: create, stream, finish and destroy. `image` is NULL if the method forms none. */
imf_status imf_execute(const imf_task *task, const imf_pass *pass, imf_complex *image,
                       imf_error *error);

#endif
