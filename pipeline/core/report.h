/* What a run did, file by file, and where its time went. run.h has the thread-safe ways to add. */
#ifndef IMF_PIPELINE_CORE_REPORT_H
#define IMF_PIPELINE_CORE_REPORT_H

#include <jansson.h>

#include "pipeline/core/schedule.h"

/* A stage, a fused group, a copy or the GPU's start, summed over the pieces of one file. */
typedef struct {
    char name[IMF_ROW_NAME_SIZE];
    imf_device device;
    double ms;               /* for which its work was running */
    double start_ms, end_ms; /* of its first and last piece, from the start of the run */
    double amount;           /* of work, in `unit` */
    const char *unit;        /* a literal such as "pixel" or "B"; NULL if a rate means nothing */
} imf_row;

typedef struct {
    imf_row *items;
    size_t count;
} imf_rows;

typedef struct {
    char **items;
    size_t count;
} imf_strings;

typedef enum { IMF_FILE_PENDING, IMF_FILE_OK, IMF_FILE_SKIPPED, IMF_FILE_FAILED } imf_file_status;

typedef struct {
    char *input, *output, *error; /* the last two may be NULL */
    imf_file_status status;
    imf_strings warnings;
    imf_rows rows;
    json_t *details;    /* NULL, or an object of further fields for this file's entry */
    json_t *thumbnails; /* NULL, or an object of JPEG files in base64, for the HTML report */
} imf_file_report;

/* What a file of a camera batch can be waiting for. */
typedef enum {
    IMF_BOUND_DECODING,
    IMF_BOUND_KERNELS, /* with their copies */
    IMF_BOUND_ENCODING,
    IMF_BOUND_DISK,
    IMF_BOUND_GPU_START,
    IMF_BOUND_COUNT
} imf_bound;

/* How a camera batch went as a whole. */
typedef struct {
    bool present;
    size_t passed_over; /* files in the input directories that are not raw files */
    int files_at_once;
    double spent_ms[IMF_BOUND_COUNT]; /* summed over the files */
    double first_file_ms;             /* from the start of the run until a picture was whole */
    double steady_files_per_s;        /* 0 if the batch ended before it was steady */
} imf_batch_summary;

const char *imf_bound_name(imf_bound bound);
imf_bound imf_summary_bound(const imf_batch_summary *summary);

typedef struct {
    double wall_ms;
    imf_batch_summary summary;
    imf_file_report **files; /* in sorted input order */
    size_t file_count;
    imf_strings notes;          /* about the whole run, such as why `auto` chose as it did */
    imf_strings warnings;       /* those of the notes that the caller has heard */
    json_t *options;            /* NULL, or an object with the fields "options" and "defaults" */
    const void *options_source; /* the imform_options that they were taken from */
    imf_strings frame_warnings; /* those of single frames that it has heard */
    json_t *ranks;              /* NULL, or an array that describes the processes of a team */
    bool incomplete;            /* memory ran out while recording */
} imf_report;

/* These return false, or NULL, if memory runs out. */
bool imf_strings_add(imf_strings *strings, const char *text);
/* Adds to the row of the same name and device, if there is one. */
bool imf_rows_add(imf_rows *rows, const imf_row *row);
imf_file_report *imf_report_add_file(imf_report *report, const char *input, const char *output);

/* Adds the rows of all files to `sums`. */
bool imf_report_sum_rows(const imf_report *report, imf_rows *sums);

size_t imf_report_count(const imf_report *report, imf_file_status status);
void imf_strings_free(imf_strings *strings);
void imf_report_free(imf_report *report);

void imf_report_write_table(const imf_report *report, imf_text *text);
/* The lines under the table. Warnings are left out, since the caller has heard of those. */
void imf_report_write_notes(const imf_report *report, imf_text *text);
void imf_report_write_json(const imf_report *report, imf_text *text);
/* The same a file at a time, from part 0 on. Returns whether more parts follow. */
bool imf_report_write_json_part(const imf_report *report, size_t part, imf_text *text);

#endif
