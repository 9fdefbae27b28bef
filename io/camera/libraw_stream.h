/* What LibRaw's C interface lacks: reading from a file of ours, and its account of the storage. */
#ifndef IMF_IO_CAMERA_LIBRAW_STREAM_H
#define IMF_IO_CAMERA_LIBRAW_STREAM_H

#include <libraw/libraw.h>

#include "io/camera/libraw_reader.h"

/* LibRaw's view of a file, which notes what LibRaw itself passes over. */
typedef struct {
    imf_status (*read)(const void *file, uint64_t offset, void *target, size_t size,
                       imf_error *error);
    const void *file;
    uint64_t size;
    int filler; /* if it is not 0, reads past the end succeed, and give this byte */

    uint64_t missing; /* bytes that were asked for past the end */
    uint64_t zeros;   /* bytes that were read in long runs of zeros */
    imf_status status;
    imf_error error;
    void *stream;
} imf_libraw_input;

IMF_BEGIN_C
/* Returns LibRaw's code. The input must stay where it is until it is released, after `raw`. */
int imf_libraw_open_input(libraw_data_t *raw, imf_libraw_input *input);
void imf_libraw_release_input(imf_libraw_input *input);
/* Sets the fields of `storage` from `decoder` to `slices`. */
void imf_libraw_find_storage(libraw_data_t *raw, imf_libraw_storage *storage);
IMF_END_C

#endif
