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

/* Where the headers of a TIFF-based, RAF or CR3 file say that its samples end; else 0. */
uint64_t imf_declared_end(const imf_file *file);
/* Fails if the file ends before that. */
imf_status imf_check_not_cut_short(const imf_file *file, imf_error *error);

#endif
