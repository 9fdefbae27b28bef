/* The JSON report. Programs read it, so fields may be added but never changed or removed. */
#include <math.h>

#include "pipeline/core/json.h"
#include "pipeline/core/report.h"

enum { REPORT_VERSION = 1 };

static json_t *milliseconds(double ms) {
    return imf_json_number(round(ms * 1e4) / 1e4);
}

static json_t *strings_json(const imf_strings *strings) {
    return imf_json_texts((const char *const *)strings->items, strings->count);
}

static json_t *row_json(const imf_row *row) {
    json_t *object =
        json_pack("{s:s, s:s, s:o, s:o, s:o}", "name", row->name, "device",
                  imf_device_name(row->device), "ms", milliseconds(row->ms), "start_ms",
                  milliseconds(row->start_ms), "end_ms", milliseconds(row->end_ms));
    if (row->unit) {
        imf_json_set(&object, "amount", imf_json_number(row->amount));
        imf_json_set(&object, "unit", json_string(row->unit));
    }
    return object;
}

static json_t *file_json(const imf_file_report *file) {
    const char *status = file->status == IMF_FILE_OK        ? "ok"
                         : file->status == IMF_FILE_SKIPPED ? "skipped"
                                                            : "failed";
    json_t *rows = json_array();
    for (size_t i = 0; i < file->rows.count; i++)
        imf_json_append(&rows, row_json(&file->rows.items[i]));
    json_t *object = json_pack("{s:o, s:o, s:s, s:o, s:o}", "input", imf_json_text(file->input),
                               "output", imf_json_text(file->output), "status", status, "warnings",
                               strings_json(&file->warnings), "stages", rows);
    if (file->status == IMF_FILE_FAILED || file->status == IMF_FILE_PENDING)
        imf_json_set(&object, "error",
                     imf_json_text(file->error ? file->error : "the run stopped before this file"));
    const char *key;
    json_t *value;
    json_object_foreach(file->details, key, value) imf_json_set(&object, key, json_incref(value));
    return object;
}

void imf_report_write_json(const imf_report *report, imf_text *text) {
    json_t *files = json_array();
    for (size_t i = 0; i < report->file_count; i++)
        imf_json_append(&files, file_json(report->files[i]));
    text->failed |= report->incomplete;
    imf_json_write(text, json_pack("{s:i, s:o, s:o, s:o}", "version", REPORT_VERSION, "wall_ms",
                                   milliseconds(report->wall_ms), "notes",
                                   strings_json(&report->notes), "files", files));
}
