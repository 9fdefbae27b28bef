/* Decodes a DNG's blocks of JPEG XL, through libjxl, which is loaded only now. */
#ifndef IMF_IO_CAMERA_DNG_JPEG_XL_H
#define IMF_IO_CAMERA_DNG_JPEG_XL_H

#include "io/camera/dng.h"

typedef struct {
    const imf_dng *dng;
    const imf_picture *frame;
    imf_rect place; /* as imf_dng_block gives it */
    int plane;
    int threads; /* to use inside the block */
} imf_jpeg_xl_block;

/* Puts the block's samples in their places in the frame. */
imf_status imf_dng_decode_jpeg_xl(const imf_jpeg_xl_block *block, const uint8_t *stored,
                                  size_t size, imf_error *error);

#endif
