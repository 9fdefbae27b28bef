/* The ICC profile that says what a picture's values mean. */
#ifndef IMF_IO_ENCODE_ICC_H
#define IMF_IO_ENCODE_ICC_H

#include "base/error.h"
#include "io/colour_space.h"

typedef struct {
    uint8_t bytes[1024];
    size_t size; /* 0 for IMF_SPACE_CAMERA, which has no profile */
} imf_icc_profile;

/* Gives the same bytes on every run. A picture with one channel gets a grey profile. */
imf_status imf_icc_build(const imf_picture_format *format, imf_icc_profile *profile,
                         imf_error *error);

#endif
