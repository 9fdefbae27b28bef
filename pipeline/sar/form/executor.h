/* The one loop over blocks of pulses. It takes each block along its route to the method, with
 * reading, copies and kernels overlapped. */
#ifndef IMF_PIPELINE_SAR_FORM_EXECUTOR_H
#define IMF_PIPELINE_SAR_FORM_EXECUTOR_H

#include "pipeline/sar/methods/method.h"

typedef struct imf_executor imf_executor;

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
/* Turns the sums into the image, and leaves it in `image`. That is on the host, or on the GPU that
 * backprojects. */
imf_status imf_executor_finish(imf_executor *executor, imf_complex *image, imf_error *error);
/* Gives away the finished image on the GPU, or an empty buffer if it was formed on the CPU. The
 * executor can then only be destroyed. */
imf_buffer imf_executor_take_image(imf_executor *executor);

/* A whole pass: create, stream, finish and destroy. `image` is NULL if the method forms none. */
imf_status imf_execute(const imf_task *task, const imf_pass *pass, imf_complex *image,
                       imf_error *error);

#endif
