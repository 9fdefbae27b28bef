/* From a row of stored bytes to its samples. */
#ifndef IMF_IO_CAMERA_UNPACK_H
#define IMF_IO_CAMERA_UNPACK_H

#include "base/types.h"

/* The functions for integers may read, and ignore, this many bytes past a row. */
enum { IMF_UNPACK_SLACK = 8 };

/* As TIFF stores them: 16 bits in the given byte order, and fewer with the highest bit first. */
void imf_unpack_integers(const uint8_t *bytes, int bits, bool big_endian, uint16_t *samples,
                         size_t count);
/* With the lowest bit first. */
void imf_unpack_low_first(const uint8_t *bytes, int bits, uint16_t *samples, size_t count);
/* Floats of 16, 24 or 32 bits. Byte k of sample i is at i * sample_step + k * byte_step. */
void imf_unpack_floats(const uint8_t *bytes, int bits, bool big_endian, size_t sample_step,
                       size_t byte_step, float *samples, size_t count);
/* MIPI CSI-2 RAW10 or RAW12: the high bytes of a group, then one byte of their low bits. The last
 * group is whole too. */
void imf_unpack_mipi(const uint8_t *bytes, int bits, uint16_t *samples, size_t count);

#endif
