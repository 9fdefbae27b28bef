/* What a file's first bytes say it is. */
#ifndef IMF_IO_CAMERA_SIGNATURE_H
#define IMF_IO_CAMERA_SIGNATURE_H

#include "io/file_reader.h"

typedef enum {
    IMF_SIGNATURE_NONE, /* a bare dump, or one of the rarer raw formats */
    IMF_SIGNATURE_DNG,
    IMF_SIGNATURE_CAMERA,  /* a maker's raw format, or a TIFF that may be one */
    IMF_SIGNATURE_PICTURE, /* PNG, PGM, or a TIFF of one grey channel */
    IMF_SIGNATURE_JPEG,    /* which a few cameras follow with raw data */
    IMF_SIGNATURE_FOVEON
} imf_signature;

imf_signature imf_signature_of(const imf_file *file);

#endif
