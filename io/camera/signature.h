/* What a file's headers say it is, and how long. */
#ifndef IMF_IO_CAMERA_SIGNATURE_H
#define IMF_IO_CAMERA_SIGNATURE_H

#include "io/file_reader.h"

typedef enum {
    IMF_SIGNATURE_NONE, /* a bare dump, or one of the rarer raw formats */
    IMF_SIGNATURE_DNG,
    IMF_SIGNATURE_CAMERA,    /* a maker's raw format, or a TIFF that may be one */
    IMF_SIGNATURE_GREY_TIFF, /* an ordinary picture, or one of a few makers' formats */
    IMF_SIGNATURE_PICTURE,   /* PNG or PGM */
    IMF_SIGNATURE_JPEG,      /* which a few cameras follow with raw data */
    IMF_SIGNATURE_FOVEON
} imf_signature;

imf_signature imf_signature_of(const imf_file *file);

/* Fails if a TIFF-based or RAF file ends before its samples do. Several of LibRaw's decoders read
 * past the end without a word. */
imf_status imf_check_not_cut_short(const imf_file *file, imf_error *error);

#endif
