/* Pairs the files of two directories by name. */
#ifndef IMF_PIPELINE_COMPARE_PAIRING_H
#define IMF_PIPELINE_COMPARE_PAIRING_H

#include "pipeline/core/report.h"

typedef struct {
    const char *a, *b; /* paths; one is NULL for a file without a partner */
    const char *name;  /* the path under its directory, A's if there is one */
} imf_file_pair;

typedef struct {
    imf_strings files[2];
    imf_file_pair *pairs; /* sorted by name */
    size_t count;
    imf_strings passed_over; /* files of other kinds, and subdirectories that were not entered */
} imf_pairing;

/* Equal names pair first, and then names that differ only in their extension. After a failure too,
 * the pairing must be freed. */
imf_status imf_pairing_make(imf_pairing *pairing, const char *a, const char *b, bool recursive,
                            imf_error *error);
void imf_pairing_free(imf_pairing *pairing);

#endif
