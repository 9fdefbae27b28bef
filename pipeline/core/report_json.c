/* The JSON report. Programs read it, so fields may be added but never changed or removed. */
#include <math.h>
#include <string.h>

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

static json_t *summary_json(const imf_report *report) {
    const imf_batch_summary *summary = &report->summary;
    const size_t done = imf_report_count(report, IMF_FILE_OK);
    const size_t skipped = imf_report_count(report, IMF_FILE_SKIPPED);
    const double steady = summary->steady_files_per_s;
    json_t *spent = json_object();
    for (imf_bound bound = IMF_BOUND_DECODING; bound < IMF_BOUND_COUNT; bound++)
        imf_json_set(&spent, imf_bound_name(bound), milliseconds(summary->spent_ms[bound]));
    json_t *object = json_pack(
        "{s:I, s:I, s:I, s:I, s:i}", "done", (json_int_t)done, "skipped", (json_int_t)skipped,
        "failed", (json_int_t)(report->file_count - done - skipped), "passed_over",
        (json_int_t)summary->passed_over, "files_at_once", summary->files_at_once);
    imf_json_set(&object, "first_file_ms", milliseconds(done ? summary->first_file_ms : NAN));
    imf_json_set(&object, "steady_files_per_s", imf_json_number(steady > 0 ? steady : NAN));
    imf_json_set(&object, "bound_by",
                 imf_json_text(done ? imf_bound_name(imf_summary_bound(summary)) : NULL));
    imf_json_set(&object, "spent_ms", spent);
    return object;
}

/* All but the list of files, which is left open. */
static void write_head(const imf_report *report, imf_text *text) {
    json_t *head = json_pack("{s:i, s:o, s:o}", "version", REPORT_VERSION, "wall_ms",
                             milliseconds(report->wall_ms), "notes", strings_json(&report->notes));
    if (report->options && json_object_update(head, report->options) != 0)
        text->failed = true;
    if (report->summary.present)
        imf_json_set(&head, "summary", summary_json(report));
    if (report->ranks)
        imf_json_set(&head, "ranks", json_incref(report->ranks));
    text->failed |= report->incomplete;
    imf_json_write(text, head);
    if (!text->failed)
        text->length -= strlen("\n}\n");
    imf_text_add(text, ",\n  \"files\": [");
}

static void write_file(const imf_file_report *file, imf_text *text) {
    imf_text entry = {0};
    imf_json_write(&entry, file_json(file));
    text->failed |= entry.failed;
    for (const char *line = entry.data; !entry.failed && *line; line += strcspn(line, "\n") + 1)
        imf_text_add(text, "\n    %.*s", (int)strcspn(line, "\n"), line);
    imf_text_free(&entry);
}

bool imf_report_write_json_part(const imf_report *report, size_t part, imf_text *text) {
    if (part == 0)
        write_head(report, text);
    if (part < report->file_count)
        write_file(report->files[part], text);
    const bool more = part + 1 < report->file_count;
    imf_text_add(text, "%s", more ? "," : "\n  ]\n}\n");
    return more;
}

void imf_report_write_json(const imf_report *report, imf_text *text) {
    for (size_t part = 0; imf_report_write_json_part(report, part, text);)
        part++;
}
