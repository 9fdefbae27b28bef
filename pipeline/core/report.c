#include "pipeline/core/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool imf_strings_add(imf_strings *strings, const char *text) {
    char **items = realloc(strings->items, (strings->count + 1) * sizeof *items);
    if (!items)
        return false;
    strings->items = items;
    items[strings->count] = strdup(text);
    if (!items[strings->count])
        return false;
    strings->count++;
    return true;
}

void imf_strings_free(imf_strings *strings) {
    for (size_t i = 0; i < strings->count; i++)
        free(strings->items[i]);
    free(strings->items);
}

bool imf_rows_add(imf_rows *rows, const imf_row *row) {
    for (size_t i = 0; i < rows->count; i++) {
        imf_row *sum = &rows->items[i];
        if (sum->device == row->device && strcmp(sum->name, row->name) == 0) {
            sum->ms += row->ms;
            sum->amount += row->amount;
            sum->start_ms = fmin(sum->start_ms, row->start_ms);
            sum->end_ms = fmax(sum->end_ms, row->end_ms);
            return true;
        }
    }
    imf_row *items = realloc(rows->items, (rows->count + 1) * sizeof *items);
    if (!items)
        return false;
    rows->items = items;
    size_t place = rows->count++; /* rows stand in the order in which they began */
    for (; place > 0 && items[place - 1].start_ms > row->start_ms; place--)
        items[place] = items[place - 1];
    items[place] = *row;
    return true;
}

static void free_file(imf_file_report *file) {
    free(file->input);
    free(file->output);
    free(file->error);
    imf_strings_free(&file->warnings);
    free(file->rows.items);
    json_decref(file->details);
    json_decref(file->thumbnails);
    free(file);
}

imf_file_report *imf_report_add_file(imf_report *report, const char *input, const char *output) {
    imf_file_report **files =
        realloc(report->files, (report->file_count + 1) * sizeof(imf_file_report *));
    if (!files)
        return NULL;
    report->files = files;
    imf_file_report *file = calloc(1, sizeof *file);
    if (!file)
        return NULL;
    file->input = strdup(input);
    file->output = output ? strdup(output) : NULL;
    if (!file->input || (output && !file->output)) {
        free_file(file);
        return NULL;
    }
    return files[report->file_count++] = file;
}

bool imf_report_sum_rows(const imf_report *report, imf_rows *sums) {
    for (size_t i = 0; i < report->file_count; i++)
        for (size_t j = 0; j < report->files[i]->rows.count; j++)
            if (!imf_rows_add(sums, &report->files[i]->rows.items[j]))
                return false;
    return true;
}

size_t imf_report_count(const imf_report *report, imf_file_status status) {
    size_t count = 0;
    for (size_t i = 0; i < report->file_count; i++)
        count += report->files[i]->status == status;
    return count;
}

const char *imf_bound_name(imf_bound bound) {
    static const char *const names[IMF_BOUND_COUNT] = {"decoding", "kernels", "encoding", "disk",
                                                       "gpu-start"};
    return names[bound];
}

imf_bound imf_summary_bound(const imf_batch_summary *summary) {
    imf_bound longest = IMF_BOUND_DECODING;
    for (imf_bound bound = IMF_BOUND_DECODING; bound < IMF_BOUND_COUNT; bound++)
        if (summary->spent_ms[bound] > summary->spent_ms[longest])
            longest = bound;
    return longest;
}

void imf_report_free(imf_report *report) {
    for (size_t i = 0; i < report->file_count; i++)
        free_file(report->files[i]);
    free(report->files);
    imf_strings_free(&report->notes);
    imf_strings_free(&report->warnings);
    imf_strings_free(&report->frame_warnings);
    json_decref(report->options);
    json_decref(report->ranks);
    *report = (imf_report){0};
}
