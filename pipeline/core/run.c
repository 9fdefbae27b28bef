#include "pipeline/core/run.h"

#include <stdlib.h>
#include <string.h>

#include "io/file_writer.h"
#include "io/path.h"
#include "pipeline/core/idle_options.h"
#include "pipeline/core/outputs.h"
#include "pipeline/core/report_html.h"

_Static_assert((int)IMF_ERROR_INPUT == (int)IMFORM_ERROR_INPUT &&
                   (int)IMF_ERROR_USAGE == (int)IMFORM_ERROR_USAGE &&
                   (int)IMF_ERROR_DEVICE == (int)IMFORM_ERROR_DEVICE &&
                   (int)IMF_ERROR_MEMORY == (int)IMFORM_ERROR_MEMORY &&
                   (int)IMF_CANCELLED == (int)IMFORM_CANCELLED,
               "internal and public statuses are cast into each other");

static void read_limits(imf_run *run) {
    const imform_options *options = run->options;
    run->threads = imf_option_given(options, "threads")
                       ? (int)imf_option_integer(options, "threads")
                       : imf_host_threads();
    run->isa = imf_isa_best();
    if (imf_option_given(options, "isa"))
        run->isa = IMF_MIN(run->isa, (imf_isa)imf_option_integer(options, "isa"));
    run->fuse = !imf_option_flag(options, "no-fuse");
    run->memory = imf_option_given(options, "memory")
                      ? (size_t)imf_option_integer(options, "memory")
                      : imf_host_memory() / 4 * 3;
}

static void reset(imf_run *run, imform_context *context, const imform_options *options,
                  imform_paths inputs) {
    imf_context_clear(context);
    context->cancelled = false;
    *run = (imf_run){.context = context,
                     .options = options,
                     .inputs = inputs,
                     .ranks = 1,
                     .local_ranks = 1,
                     .start_ms = imf_now_ms(),
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .store = &run->own_store,
                     .own_store.lock = PTHREAD_MUTEX_INITIALIZER,
                     .gpu_start.lock = PTHREAD_MUTEX_INITIALIZER};
}

static imf_status check_and_place(imf_run *run) {
    const imform_paths reports = imf_option_list(run->options, "report");
    for (size_t i = 0; i < reports.count; i++)
        IMF_TRY(imf_run_check_report(run, reports.items[i], &run->error));
    const char *spec = imf_option_text(run->options, "device");
    return imf_placement_parse(&run->placement, run->options->job, spec ? spec : "cpu",
                               &run->error);
}

/* `known` is NULL, or the same options' record, which it takes over. */
static void record_options(const imf_run *run, json_t *known) {
    imf_report *report = &run->context->report;
    report->options_source = run->options;
    report->options = known
                          ? known
                          : json_pack("{s:o, s:o}", "options", imf_options_given_json(run->options),
                                      "defaults", imf_options_defaults_json(run->options));
    report->incomplete |= !report->options;
}

imf_status imf_run_begin(imf_run *run, imform_context *context, const imf_job *job,
                         const imform_options *options, imform_paths inputs) {
    reset(run, context, options, inputs);
    if (!options || options->job != job)
        return IMF_FAIL(&run->error, IMF_ERROR_USAGE,
                        "the options were not created for the job \"%s\"", job->name);
    read_limits(run);
    imf_warn_of_idle_options(run);
    record_options(run, NULL);
    return check_and_place(run);
}

imf_status imf_run_begin_again(imf_run *run, imform_paths inputs) {
    const imf_run before = *run;
    const imf_report *last = &before.context->report;
    json_t *known = last->options_source == before.options ? json_incref(last->options) : NULL;
    reset(run, before.context, before.options, inputs);
    record_options(run, known);
    run->threads = before.threads;
    run->isa = before.isa;
    run->fuse = before.fuse;
    run->memory = before.memory;
    return check_and_place(run);
}

/* A file's entry at a time, so that a long batch's report is never whole in memory. */
static imf_status write_report(const imf_run *run, const char *path, imf_error *error) {
    const imf_report *report = &run->context->report;
    IMF_TRY(imf_run_check_report(run, path, error));
    imf_writer writer;
    imf_writer_sweep_beside(path);
    imf_status status = imf_writer_open(&writer, path, true, error);
    bool more = true;
    for (size_t part = 0; more && status == IMF_OK; part++) {
        imf_text text = {0};
        more = imf_path_has_extension(path, "html")
                   ? imf_report_write_html_part(report, run->options->job->name, part, &text)
                   : imf_report_write_json_part(report, part, &text);
        status = text.failed ? IMF_FAIL_MEMORY(error)
                             : imf_writer_append(&writer, text.data, text.length, error);
        imf_text_free(&text);
    }
    return imf_about(path, imf_writer_finish(&writer, status, error), error);
}

/* A run that was refused before it took on a file leaves earlier reports alone. */
static imf_status write_reports(const imf_run *run, imf_error *error) {
    if (run->context->report.file_count == 0 || imf_option_flag(run->options, "explain"))
        return IMF_OK;
    const imform_paths paths = imf_option_list(run->options, "report");
    for (size_t i = 0; i < paths.count; i++)
        IMF_TRY(write_report(run, paths.items[i], error));
    return IMF_OK;
}

/* The outcome of a run that went through all its files. */
static imf_status outcome_of_files(const imf_report *report, imf_error *error) {
    const size_t failed = imf_report_count(report, IMF_FILE_FAILED);
    if (failed == 0)
        return IMF_OK;
    if (report->file_count == 1 && report->files[0]->error)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "%s", report->files[0]->error);
    return IMF_FAIL(error, IMF_ERROR_INPUT, "%zu of %zu files failed", failed, report->file_count);
}

void imf_run_join_gpu_start(imf_run *run) {
    imf_gpu_start *start = &run->gpu_start;
    pthread_mutex_lock(&start->lock);
    if (start->joinable)
        pthread_join(start->thread, NULL);
    start->joinable = false;
    pthread_mutex_unlock(&start->lock);
}

imform_status imf_run_end(imf_run *run, imf_status status) {
    imform_context *context = run->context;
    imf_run_join_gpu_start(run);
    context->report.wall_ms = imf_now_ms() - run->start_ms;
    if (status == IMF_OK && imf_option_flag(run->options, "explain"))
        imf_report_write_notes(&context->report, &context->result); /* a plan has no table */
    if (status == IMF_OK && (context->result.failed || context->report.incomplete))
        status = IMF_FAIL_MEMORY(&run->error);
    if (status == IMF_OK)
        status = outcome_of_files(&context->report, &run->error);
    imf_error report_error;
    const imf_status reported = write_reports(run, &report_error);
    if (reported != IMF_OK && status == IMF_OK)
        status = IMF_FAIL(&run->error, reported, "%s", report_error.message);
    else if (reported != IMF_OK)
        imf_run_warn(run, "%s", report_error.message);
    if (status != IMF_OK)
        imf_text_add_printable(&context->error, run->error.message);
    for (size_t i = 0; i < IMF_COUNT(run->own_store.items); i++)
        free(run->own_store.items[i]);
    pthread_mutex_destroy(&run->own_store.lock);
    pthread_mutex_destroy(&run->lock);
    pthread_mutex_destroy(&run->gpu_start.lock);
    return (imform_status)status;
}

imf_status imf_run_progress(imf_run *run, double fraction, imf_error *error) {
    const imform_context *context = run->context;
    if (context->cancelled)
        run->cancelled = true;
    if (context->on_progress) {
        pthread_mutex_lock(&run->lock);
        run->fraction = fraction;
        if (!context->on_progress(context->progress_user, fraction))
            run->cancelled = true;
        pthread_mutex_unlock(&run->lock);
    }
    return run->cancelled ? IMF_FAIL(error, IMF_CANCELLED, "stopped on request") : IMF_OK;
}

imf_status imf_run_poll(imf_run *run, imf_error *error) {
    pthread_mutex_lock(&run->lock);
    const double fraction = run->fraction;
    pthread_mutex_unlock(&run->lock);
    return imf_run_progress(run, fraction, error);
}
