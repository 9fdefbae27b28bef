#include "pipeline/core/context.h"

#include <stdlib.h>

#include "io/camera/libraw_version.h"
#include "io/camera/worker.h"

const char *imform_version(void) {
    return IMF_VERSION;
}

const char *imform_libraw_version(void) {
    return imf_libraw_version();
}

imform_context *imform_context_create(void) {
    return calloc(1, sizeof(imform_context));
}

void imf_context_clear(imform_context *context) {
    imf_report_free(&context->report);
    imf_text_free(&context->error);
    imf_text_free(&context->result);
    imf_text_free(&context->rendered);
}

void imform_context_destroy(imform_context *context) {
    if (!context)
        return;
    imf_context_clear(context);
    imf_worker_pool_destroy(context->workers);
    free(context);
}

void imform_context_cancel(imform_context *context) {
    context->cancelled = true;
}

imform_status imform_context_use_workers(imform_context *context, const char *program) {
    imf_worker_pool_destroy(context->workers);
    context->workers = program ? imf_worker_pool_create(program) : NULL;
    return program && !context->workers ? IMFORM_ERROR_MEMORY : IMFORM_OK;
}

bool imform_serve_if_worker(int argc, char *const *argv) {
    return imf_worker_serve(argc, argv);
}

void imform_context_on_message(imform_context *context, imform_message_fn *callback, void *user) {
    context->on_message = callback;
    context->message_user = user;
}

void imform_context_on_notice(imform_context *context, imform_notice_fn *callback, void *user) {
    context->on_notice = callback;
    context->notice_user = user;
}

void imform_context_on_progress(imform_context *context, imform_progress_fn *callback, void *user) {
    context->on_progress = callback;
    context->progress_user = user;
}

const char *imform_context_text(imform_context *context, imform_text_kind kind) {
    if (kind == IMFORM_TEXT_ERROR)
        return context->error.failed ? "out of memory" : imf_text_string(&context->error);
    if (kind == IMFORM_TEXT_RESULT)
        return imf_text_string(&context->result);
    imf_text_free(&context->rendered);
    if (kind == IMFORM_TEXT_TIMINGS)
        imf_report_write_table(&context->report, &context->rendered);
    else
        imf_report_write_json(&context->report, &context->rendered);
    return context->rendered.failed ? "" : imf_text_string(&context->rendered);
}
