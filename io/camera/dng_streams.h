/* A DNG's blocks as a coded frame, which either device can unpack. */
#ifndef IMF_IO_CAMERA_DNG_STREAMS_H
#define IMF_IO_CAMERA_DNG_STREAMS_H

#include "io/camera/dng.h"

static inline bool imf_dng_has_streams(const imf_dng *dng) {
    const imf_dng_layout *layout = &dng->layout;
    return imf_dng_is_direct(dng) && !dng->levels.uneven && !layout->floating &&
           (layout->compression == IMF_DNG_LOSSLESS_JPEG || layout->compression == IMF_DNG_PLAIN);
}

/* Adds one block of lossless JPEG, which is the `size` bytes at `offset`. */
imf_status imf_dng_add_jpeg(const imf_dng *dng, uint64_t offset, uint64_t size, imf_rect block,
                            imf_coded_frame *frame, imf_error *error);
/* The frame points to the DNG's tables, and
 * imf_streams_free must follow, even if this fails. */
imf_status imf_dng_find_streams(const imf_dng *dng, imf_coded_frame *frame, imf_error *error);

#endif
