/* A small 8-bit RGB picture as a JPEG file in memory. */
#ifndef IMF_IO_ENCODE_SMALL_JPEG_H
#define IMF_IO_ENCODE_SMALL_JPEG_H

#include "base/types.h"

/* Returns the bytes, which the caller frees, or NULL if memory runs out. */
uint8_t *imf_small_jpeg(const imf_picture *picture, int quality, size_t *size);

#endif
