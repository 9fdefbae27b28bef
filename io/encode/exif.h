/* What a picture's file says about its capture. */
#ifndef IMF_IO_ENCODE_EXIF_H
#define IMF_IO_ENCODE_EXIF_H

#include "io/encode/picture_writer.h"

/* Adds the orientation, the program's name and, if the encoding has them, the capture and the
 * file's own metadata. Only a TIFF has its XMP among these tags. */
void imf_exif_add(imf_tiff_tree *tree, const imf_picture_format *format,
                  const imf_encoding *encoding);

/* NULL if there is none. */
static inline const char *imf_encoding_xmp(const imf_encoding *encoding) {
    return encoding->metadata ? encoding->metadata->xmp : NULL;
}

/* The same tags as a block for PNG or JPEG, which the caller frees; NULL if there is nothing to
 * say. */
imf_status imf_exif_build(const imf_picture_format *format, const imf_encoding *encoding,
                          uint8_t **bytes, size_t *size, imf_error *error);

#endif
