/* Times GPU work with CUDA events, without making the host wait for it. One thread at a time. */
#ifndef IMF_PIPELINE_RUNTIME_GPU_TIMER_H
#define IMF_PIPELINE_RUNTIME_GPU_TIMER_H

#include "pipeline/core/run.h"

enum { IMF_GPU_TIMER_SPANS = 32 };

typedef struct {
    imf_gpu_event *begin, *end;
    imf_task task;
    imf_work work; /* its name must last until the span is collected */
} imf_gpu_span;

/* Starts zeroed. Spans wait in a ring, and reach the report when it is full or is collected. */
typedef struct {
    imf_gpu_span spans[IMF_GPU_TIMER_SPANS];
    size_t opened, collected;
    imf_gpu_event *origin; /* ties the GPU's clock to the host's */
    double origin_ms;
} imf_gpu_timer;

/* These bracket work that is queued on `stream`. In a rehearsal they only create their events. */
imf_status imf_gpu_timer_begin(imf_gpu_timer *timer, const imf_gpu_stream *stream,
                               imf_error *error);
imf_status imf_gpu_timer_end(imf_gpu_timer *timer, const imf_gpu_stream *stream,
                             const imf_task *task, imf_work work, imf_error *error);
/* Waits for all the bracketed work, and records it. */
imf_status imf_gpu_timer_collect(imf_gpu_timer *timer, imf_error *error);
void imf_gpu_timer_free(imf_gpu_timer *timer);

#endif
