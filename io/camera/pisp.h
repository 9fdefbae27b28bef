/* The Raspberry Pi 5's raw compression, PiSP mode 1, with the offset of 2048 that its drivers set.
 * Eight bytes hold eight samples: one little-endian word for the even ones, and one for the odd. */
#ifndef IMF_IO_CAMERA_PISP_H
#define IMF_IO_CAMERA_PISP_H

#include "base/types.h"

/* Gives 16-bit samples. The last group of bytes is whole too. */
void imf_unpack_pisp(const uint8_t *bytes, uint16_t *samples, size_t count);

#endif
