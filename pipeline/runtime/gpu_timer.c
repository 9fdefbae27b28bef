#include "pipeline/runtime/gpu_timer.h"

static imf_status collect_oldest(imf_gpu_timer *timer, imf_error *error) {
    const imf_gpu_span *span = &timer->spans[timer->collected++ % IMF_GPU_TIMER_SPANS];
    double since_origin, ms;
    IMF_TRY(imf_gpu_event_await(span->end, error));
    IMF_TRY(imf_gpu_event_ms(timer->origin, span->begin, &since_origin, error));
    IMF_TRY(imf_gpu_event_ms(span->begin, span->end, &ms, error));
    imf_task_record(&span->task, span->work, IMF_GPU, timer->origin_ms + since_origin, ms);
    return IMF_OK;
}

static imf_status start_clock(imf_gpu_timer *timer, const imf_gpu_stream *stream,
                              imf_error *error) {
    for (size_t i = 0; i < IMF_GPU_TIMER_SPANS; i++) {
        imf_gpu_span *span = &timer->spans[i];
        if (!span->begin)
            IMF_TRY(imf_gpu_event_create(&span->begin, error));
        if (!span->end)
            IMF_TRY(imf_gpu_event_create(&span->end, error));
    }
    IMF_TRY(imf_gpu_event_create(&timer->origin, error));
    IMF_TRY(imf_gpu_event_record(stream, timer->origin, error));
    IMF_TRY(imf_gpu_event_await(timer->origin, error));
    timer->origin_ms = imf_now_ms();
    return IMF_OK;
}

imf_status imf_gpu_timer_begin(imf_gpu_timer *timer, const imf_gpu_stream *stream,
                               imf_error *error) {
    if (!timer->origin)
        IMF_TRY(start_clock(timer, stream, error));
    if (stream->rehearsing)
        return IMF_OK;
    if (timer->opened - timer->collected == IMF_GPU_TIMER_SPANS)
        IMF_TRY(collect_oldest(timer, error));
    return imf_gpu_event_record(stream, timer->spans[timer->opened % IMF_GPU_TIMER_SPANS].begin,
                                error);
}

imf_status imf_gpu_timer_end(imf_gpu_timer *timer, const imf_gpu_stream *stream,
                             const imf_task *task, imf_work work, imf_error *error) {
    if (stream->rehearsing)
        return IMF_OK;
    imf_gpu_span *span = &timer->spans[timer->opened++ % IMF_GPU_TIMER_SPANS];
    span->task = *task;
    span->work = work;
    return imf_gpu_event_record(stream, span->end, error);
}

imf_status imf_gpu_timer_collect(imf_gpu_timer *timer, imf_error *error) {
    while (timer->collected < timer->opened)
        IMF_TRY(collect_oldest(timer, error));
    return IMF_OK;
}

void imf_gpu_timer_free(imf_gpu_timer *timer) {
    for (size_t i = 0; i < IMF_GPU_TIMER_SPANS; i++) {
        imf_gpu_event_destroy(timer->spans[i].begin);
        imf_gpu_event_destroy(timer->spans[i].end);
    }
    imf_gpu_event_destroy(timer->origin);
    *timer = (imf_gpu_timer){0};
}
