/* The readers behind io/read/picture_reader.h. After a failure the caller frees what they loaded.
 */
#ifndef IMF_IO_READ_FORMATS_H
#define IMF_IO_READ_FORMATS_H

#include "io/read/picture_reader.h"

typedef imf_status imf_read_fn(const imf_file *file, imf_picture_request request,
                               imf_loaded_picture *loaded, imf_error *error);

imf_read_fn imf_read_png, imf_read_tiff, imf_read_jpeg, imf_read_pnm;

/* Checks the limits and allocates the picture, whose type and channels are set. */
imf_status imf_loaded_picture_allocate(imf_loaded_picture *loaded, uint64_t width, uint64_t height,
                                       imf_error *error);
imf_status imf_loaded_picture_keep_profile(imf_loaded_picture *loaded, const void *profile,
                                           size_t size, imf_error *error);
/* Big-endian 16-bit samples to the machine's order. `target` may be `source`. */
void imf_samples_from_big_endian(uint16_t *target, const uint8_t *source, size_t count);

#define IMF_FAIL_FRAME(error, frame)                                                               \
    IMF_FAIL(error, IMF_ERROR_INPUT,                                                               \
             "its frame %d cannot be read; save the frames as pages of a TIFF", frame)

#define IMF_FAIL_DAMAGED(error, format, cause)                                                     \
    IMF_FAIL(error, IMF_ERROR_INPUT, "is a damaged %s file (%s); copy it again from its source",   \
             format, cause)

#endif
