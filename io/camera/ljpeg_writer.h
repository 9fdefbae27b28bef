/* Encodes mosaics with Huffman codes, the way that cameras and DNG converters do. */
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
/* The same as Nikon codes 14 bits without loss. The first two rows are predicted from 0. */
size_t imf_nikon_encode(const uint16_t *samples, int width, int height, uint8_t *bytes);

#endif
