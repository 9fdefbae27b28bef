/* The files of data/, which the build puts into the library. */
#ifndef IMF_PIPELINE_CORE_DATA_H
#define IMF_PIPELINE_CORE_DATA_H

#include "base/error.h"
#include "base/types.h"

typedef struct {
    const char *path;  /* within data/, such as "presets/linear.json" */
    const char *bytes; /* aligned to 64, and followed by a zero, so that a text is a string */
    size_t size;
} imf_data_file;

/* Sorted by path. An entry without a path ends it. */
extern const imf_data_file imf_data_files[];

/* The file whose path is given as for printf, or NULL if there is none. */
IMF_PRINTF(1, 2) const imf_data_file *imf_data_find(const char *format, ...);

#endif
