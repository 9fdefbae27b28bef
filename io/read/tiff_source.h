/* Opens an imf_file in libtiff, and keeps libtiff's messages off the terminal. */
#ifndef IMF_IO_READ_TIFF_SOURCE_H
#define IMF_IO_READ_TIFF_SOURCE_H

#include <tiffio.h>

#include "io/file_reader.h"

/* Must stay where it is while it is open. One thread at a time. */
typedef struct {
    TIFF *tiff;
    const imf_file *file;
    uint64_t position;
    uint64_t shift; /* added to the place of every read, to reach a later frame of a stack */
    bool out_of_memory;
    char cause[200]; /* of the first error */
} imf_tiff_source;

imf_status imf_tiff_source_open(imf_tiff_source *source, const imf_file *file, imf_error *error);
/* Fails with the cause that libtiff gave. */
imf_status imf_tiff_source_fail(const imf_tiff_source *source, imf_error *error);
/* Accepts a zeroed source. */
void imf_tiff_source_close(imf_tiff_source *source);

#endif
