/* Adding to a run's report from any thread, and passing messages on to the caller. */
#include <stdlib.h>
#include <string.h>

#include "pipeline/core/json.h"
#include "pipeline/core/run.h"

/* The run's lock is held. */
static void tell_caller(const imf_run *run, imform_message_kind kind, const char *message) {
    const imform_context *context = run->context;
    if (!context->on_message)
        return;
    imf_text text = {0};
    imf_text_add_printable(&text, message);
    context->on_message(context->message_user, kind,
                        text.failed ? "out of memory" : imf_text_string(&text));
    imf_text_free(&text);
}

static bool contains(const imf_strings *strings, const char *text) {
    for (size_t i = 0; i < strings->count; i++)
        if (strcmp(strings->items[i], text) == 0)
            return true;
    return false;
}

static void add_note(imf_run *run, bool warn, const char *format, va_list arguments)
    IMF_PRINTF(3, 0);

static void add_note(imf_run *run, bool warn, const char *format, va_list arguments) {
    imf_error note;
    vsnprintf(note.message, sizeof note.message, format, arguments);
    imf_report *report = &run->context->report;
    pthread_mutex_lock(&run->lock);
    if (!contains(&report->notes, note.message)) {
        report->incomplete |= !imf_strings_add(&report->notes, note.message);
        if (warn) {
            report->incomplete |= !imf_strings_add(&report->warnings, note.message);
            tell_caller(run, IMFORM_MESSAGE_WARNING, note.message);
        }
    }
    pthread_mutex_unlock(&run->lock);
}

void imf_run_note(imf_run *run, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_note(run, false, format, arguments);
    va_end(arguments);
}

void imf_run_warn(imf_run *run, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_note(run, true, format, arguments);
    va_end(arguments);
}

void imf_run_announce(imf_run *run, const char *text) {
    pthread_mutex_lock(&run->lock);
    if (run->context->on_notice)
        run->context->on_notice(run->context->notice_user, text);
    pthread_mutex_unlock(&run->lock);
}

imf_status imf_task_add(imf_task *task, imf_run *run, const char *input, const char *output,
                        imf_error *error) {
    pthread_mutex_lock(&run->lock);
    *task = (imf_task){run, imf_report_add_file(&run->context->report, input, output)};
    pthread_mutex_unlock(&run->lock);
    return task->report ? IMF_OK : IMF_FAIL_MEMORY(error);
}

/* The message with the task's input named before it. */
static imf_error about_input(const imf_task *task, const char *message) {
    const char *input = task->report->input;
    imf_error named;
    if (strncmp(message, input, strlen(input)) == 0 && strchr(":/", message[strlen(input)]))
        imf_error_set(&named, "%s", message);
    else
        imf_error_set(&named, "%s: %s", input, message);
    return named;
}

void imf_task_finish(const imf_task *task, imf_status status, const imf_error *error) {
    pthread_mutex_lock(&task->run->lock);
    task->report->status = status == IMF_OK ? IMF_FILE_OK : IMF_FILE_FAILED;
    if (status != IMF_OK) {
        const imf_error named = about_input(task, error->message);
        free(task->report->error);
        task->report->error = strdup(named.message);
        /* What ends the whole run is told once, as the run's own error. */
        if (status == IMF_ERROR_INPUT || status == IMF_ERROR_MEMORY)
            tell_caller(task->run, IMFORM_MESSAGE_FAILURE, named.message);
    }
    pthread_mutex_unlock(&task->run->lock);
}

void imf_task_skip(const imf_task *task) {
    pthread_mutex_lock(&task->run->lock);
    task->report->status = IMF_FILE_SKIPPED;
    pthread_mutex_unlock(&task->run->lock);
}

/* The frames of one input mostly have the same warnings, and the caller hears each once. */
static bool was_told_of_other_frame(imf_run *run, const imf_file_report *file,
                                    const char *message) {
    imf_report *report = &run->context->report;
    if (!json_object_get(file->details, "frame"))
        return false;
    if (contains(&report->frame_warnings, message))
        return true;
    report->incomplete |= !imf_strings_add(&report->frame_warnings, message);
    return false;
}

static void add_warning(void *owner, const char *message) {
    const imf_task *task = owner;
    pthread_mutex_lock(&task->run->lock);
    if (!contains(&task->report->warnings, message)) {
        task->run->context->report.incomplete |= !imf_strings_add(&task->report->warnings, message);
        const imf_error named = about_input(task, message);
        if (!was_told_of_other_frame(task->run, task->report, named.message))
            tell_caller(task->run, IMFORM_MESSAGE_WARNING, named.message);
    }
    pthread_mutex_unlock(&task->run->lock);
}

imf_warnings imf_task_warnings(imf_task *task) {
    return (imf_warnings){add_warning, task};
}

void imf_task_detail(const imf_task *task, const char *key, json_t *value) {
    pthread_mutex_lock(&task->run->lock);
    if (!task->report->details)
        task->report->details = json_object();
    imf_json_set(&task->report->details, key, value);
    task->run->context->report.incomplete |= !task->report->details;
    pthread_mutex_unlock(&task->run->lock);
}

void imf_task_record(const imf_task *task, imf_work work, imf_device device, double start_ms,
                     double ms) {
    imf_run *run = task->run;
    imf_row row = {.device = device,
                   .ms = ms,
                   .start_ms = start_ms - run->start_ms,
                   .end_ms = start_ms - run->start_ms + ms,
                   .amount = work.amount,
                   .unit = work.unit};
    snprintf(row.name, sizeof row.name, "%s", work.name);
    pthread_mutex_lock(&run->lock);
    run->context->report.incomplete |= !imf_rows_add(&task->report->rows, &row);
    pthread_mutex_unlock(&run->lock);
}
