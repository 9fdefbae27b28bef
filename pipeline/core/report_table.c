/* The table that ends a run: each row summed over the files. */
#include <stdlib.h>
#include <string.h>

#include "pipeline/core/report.h"

static void write_rows(const imf_rows *rows, double wall_ms, imf_text *text) {
    int width = (int)strlen("wall clock");
    for (size_t i = 0; i < rows->count; i++)
        width = IMF_MAX(width, (int)strlen(rows->items[i].name));
    imf_text_add(text, "%-*s  %-6s  %10s  %16s\n", width, "stage", "device", "ms", "throughput");
    for (size_t i = 0; i < rows->count; i++) {
        const imf_row *row = &rows->items[i];
        imf_text_add(text, "%-*s  %-6s  %10.2f", width, row->name, imf_device_name(row->device),
                     row->ms);
        if (row->unit && row->ms > 0 && row->amount > 0)
            imf_text_add(text, "  %16s",
                         imf_phrase_rate(row->amount / row->ms * 1e3, row->unit).text);
        imf_text_add(text, "\n");
    }
    imf_text_add(text, "%-*s  %-6s  %10.2f\n", width, "wall clock", "", wall_ms);
}

static void write_outcomes(const imf_report *report, imf_text *text) {
    const size_t done = imf_report_count(report, IMF_FILE_OK);
    const size_t skipped = imf_report_count(report, IMF_FILE_SKIPPED);
    const bool only_planned = imf_report_count(report, IMF_FILE_PENDING) > 0;
    if (only_planned || (report->file_count <= 1 && skipped == 0))
        return;
    imf_text_add(text, "%zu done, %zu skipped%s, %zu failed", done, skipped,
                 skipped ? " (already there; --overwrite replaces them)" : "",
                 imf_report_count(report, IMF_FILE_FAILED));
    if (done > 1)
        imf_text_add(text, "; %.1f files/s", (double)done / report->wall_ms * 1e3);
    imf_text_add(text, "\n");
}

static void write_bound(const imf_batch_summary *summary, imf_text *text) {
    double total_ms = 0;
    for (imf_bound bound = IMF_BOUND_DECODING; bound < IMF_BOUND_COUNT; bound++)
        total_ms += summary->spent_ms[bound];
    imf_text_add(text, "bounded by %s", imf_bound_name(imf_summary_bound(summary)));
    for (imf_bound bound = IMF_BOUND_DECODING; bound < IMF_BOUND_COUNT; bound++)
        if (bound != IMF_BOUND_GPU_START || summary->spent_ms[bound] > 0)
            imf_text_add(text, "%s%s %.0f%%", bound == IMF_BOUND_DECODING ? " (" : ", ",
                         imf_bound_name(bound), summary->spent_ms[bound] / total_ms * 100);
    imf_text_add(text, ")\n");
}

static void write_summary(const imf_report *report, imf_text *text) {
    const imf_batch_summary *summary = &report->summary;
    const size_t done = imf_report_count(report, IMF_FILE_OK);
    if (summary->passed_over > 0)
        imf_text_add(text, "%zu other file%s passed over (not raw)\n", summary->passed_over,
                     summary->passed_over > 1 ? "s" : "");
    if (done > 1) {
        imf_text_add(text, "first file after %.0f ms; ", summary->first_file_ms);
        if (summary->steady_files_per_s > 0)
            imf_text_add(text, "steady state %.1f files/s", summary->steady_files_per_s);
        else
            imf_text_add(text, "too few files for a steady state");
        imf_text_add(text, ", %d at a time\n", summary->files_at_once);
    }
    if (done > 0)
        write_bound(summary, text);
}

void imf_report_write_table(const imf_report *report, imf_text *text) {
    imf_rows sums = {0};
    text->failed |= !imf_report_sum_rows(report, &sums);
    if (sums.count > 0)
        write_rows(&sums, report->wall_ms, text);
    free(sums.items);
    write_outcomes(report, text);
    if (report->summary.present)
        write_summary(report, text);
    imf_report_write_notes(report, text);
}

void imf_report_write_notes(const imf_report *report, imf_text *text) {
    for (size_t i = 0, warning = 0; i < report->notes.count; i++) {
        const char *note = report->notes.items[i];
        if (warning < report->warnings.count &&
            strcmp(note, report->warnings.items[warning]) == 0) {
            warning++;
            continue;
        }
        imf_text_add_printable(text, note);
        imf_text_add(text, "\n");
    }
}
