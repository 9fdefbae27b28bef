/* The files of a batch: finding them, and naming their pictures. */
#ifndef IMF_PIPELINE_RAW_BATCH_INPUTS_H
#define IMF_PIPELINE_RAW_BATCH_INPUTS_H

#include "pipeline/core/run.h"

/* --recursive, --frames and --name */
extern const imf_param_group imf_params_finding;

typedef struct {
    uint64_t device, inode;
} imf_file_identity;

typedef struct {
    char *path;
    size_t mirrored;            /* where in `path` the part begins that is mirrored in the output */
    imf_file_identity identity; /* zeros if there is no such file */
    uint64_t size;
    char *problem; /* why this directory gave no files; NULL for a file */
    int64_t frame;
    char *stem; /* of its picture; NULL for that of the file */
    char *output;
    int naming; /* how many times its picture's name has clashed with another's */
} imf_input_file;

/* Starts zeroed. */
typedef struct {
    imf_input_file *items;
    size_t count, capacity;
    size_t passed_over;
} imf_input_files;

/* Lists the run's inputs and the raw files in those that are directories, sorted and each once.
 * Does not descend into `output`, which may be NULL. */
imf_status imf_input_files_find(imf_input_files *found, imf_run *run, const char *output,
                                imf_error *error);
/* Adds a copy of `source`, without its output. */
imf_status imf_input_files_add(imf_input_files *list, const imf_input_file *source,
                               imf_error *error);
/* Gives every file a picture of its own in `directory`. The names depend only on the paths. */
imf_status imf_input_files_name(imf_input_files *found, const char *directory,
                                const char *extension, imf_error *error);
void imf_input_files_free(imf_input_files *found);

/* For qsort, bsearch and tsearch. */
int imf_compare_identities(const void *a, const void *b);
/* Follows links. Zeros if there is no such file. */
imf_file_identity imf_identity_of(const char *path);

#endif
