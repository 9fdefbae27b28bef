#include "pipeline/cluster/records.h"

#include <stdlib.h>
#include <string.h>

/* A row's unit is a literal, whose address means nothing in another process. */
static const char *own_unit(const char *unit) {
    static const char *const units[] = {"B", "bp", "pixel", "sample"};
    for (size_t i = 0; unit && i < IMF_COUNT(units); i++)
        if (strcmp(unit, units[i]) == 0)
            return units[i];
    return NULL;
}

void imf_put_rows(imf_message *message, const imf_task *task) {
    imf_rows *rows = &task->report->rows;
    IMF_MESSAGE_PUT(message, rows->count);
    for (size_t i = 0; i < rows->count; i++) {
        IMF_MESSAGE_PUT(message, rows->items[i]);
        imf_message_put_text(message, rows->items[i].unit);
    }
    rows->count = 0;
}

void imf_take_rows(imf_message *message, const imf_task *task) {
    size_t count = 0;
    imf_row row;
    IMF_MESSAGE_TAKE(message, count);
    pthread_mutex_lock(&task->run->lock);
    for (; count > 0 && IMF_MESSAGE_TAKE(message, row); count--) {
        row.unit = own_unit(imf_message_take_text(message));
        task->run->context->report.incomplete |= !imf_rows_add(&task->report->rows, &row);
    }
    pthread_mutex_unlock(&task->run->lock);
}

/* A NULL text ends the list. */
static void put_strings(imf_message *message, imf_strings *strings) {
    for (size_t i = 0; i < strings->count; i++)
        imf_message_put_text(message, strings->items[i]);
    imf_message_put_text(message, NULL);
    imf_strings_free(strings);
    *strings = (imf_strings){0};
}

static void put_json(imf_message *message, json_t **value) {
    imf_message_put_json(message, *value);
    json_decref(*value);
    *value = NULL;
}

void imf_put_file(imf_message *message, const imf_task *task, imf_status status) {
    imf_file_report *file = task->report;
    IMF_MESSAGE_PUT(message, file->status);
    IMF_MESSAGE_PUT(message, status);
    imf_message_put_text(message, file->error);
    put_strings(message, &file->warnings);
    imf_put_rows(message, task);
    put_json(message, &file->details);
    put_json(message, &file->thumbnails);
    pthread_mutex_lock(&task->run->lock);
    imf_text *result = imf_run_result(task->run);
    task->run->context->report.incomplete |= result->failed;
    imf_message_put_text(message, result->length > 0 ? result->data : NULL);
    imf_text_free(result);
    pthread_mutex_unlock(&task->run->lock);
}

void imf_take_file(imf_message *message, imf_task *task) {
    imf_file_status ending = IMF_FILE_PENDING;
    imf_status status = IMF_OK;
    IMF_MESSAGE_TAKE(message, ending);
    IMF_MESSAGE_TAKE(message, status);
    const char *cause = imf_message_take_text(message), *text;
    const imf_warnings warnings = imf_task_warnings(task);
    while ((text = imf_message_take_text(message)))
        imf_warn(&warnings, "%s", text);
    imf_take_rows(message, task);
    task->report->details = imf_message_take_json(message);
    task->report->thumbnails = imf_message_take_json(message);
    text = imf_message_take_text(message);
    if (text) {
        pthread_mutex_lock(&task->run->lock);
        imf_text *result = imf_run_result(task->run);
        imf_text_add(result, "%s%s", result->length > 0 ? "\n" : "", text);
        pthread_mutex_unlock(&task->run->lock);
    }
    imf_error error;
    imf_error_set(&error, "%s", cause ? cause : "out of memory");
    if (ending == IMF_FILE_SKIPPED)
        imf_task_skip(task);
    else if (ending != IMF_FILE_PENDING)
        imf_task_finish(task, status, &error);
}

void imf_put_notes(imf_message *message, imf_run *run) {
    imf_report *report = &run->context->report;
    put_strings(message, &report->warnings);
    put_strings(message, &report->notes);
    IMF_MESSAGE_PUT(message, report->incomplete);
}

void imf_take_notes(imf_message *message, imf_run *run) {
    const char *text;
    while ((text = imf_message_take_text(message)))
        imf_run_warn(run, "%s", text);
    while ((text = imf_message_take_text(message)))
        imf_run_note(run, "%s", text);
    bool incomplete = false;
    IMF_MESSAGE_TAKE(message, incomplete);
    pthread_mutex_lock(&run->lock);
    run->context->report.incomplete |= incomplete;
    pthread_mutex_unlock(&run->lock);
}
