/* Encodes a tile of a mosaic as lossless JPEG, the way that DNG converters do. */
#ifndef IMF_IO_CAMERA_LJPEG_WRITER_H
#define IMF_IO_CAMERA_LJPEG_WRITER_H

#include "base/types.h"

/* The most bytes that `samples` samples can take. */
static inline size_t imf_ljpeg_bound(size_t samples) {
    return 8 * samples + 128;
}

/* `samples` are rows of `width` pixels of 1 or 2 components, of up to 15 bits. Returns the size. */
size_t imf_ljpeg_encode(const uint16_t *samples, int width, int height, int components,
                        int precision, uint8_t *bytes);

#endif
