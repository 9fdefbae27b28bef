/* Writes simulated frames as DNG, or with the samples coded as in a NEF or a CR2. Those two keep
 * the DNG's tags for levels and colour, which LibRaw reads in any file. */
#ifndef IMF_IO_CAMERA_DNG_WRITER_H
#define IMF_IO_CAMERA_DNG_WRITER_H

#include "base/raw_frame.h"
#include "io/file_writer.h"

/* The first three are in the order of IMF_DNG_STORAGE_NAMES. */
typedef enum {
    IMF_STORE_PLAIN,
    IMF_STORE_PACKED,
    IMF_STORE_LOSSLESS,
    IMF_STORE_NEF,
    IMF_STORE_CR2
} imf_dng_storage;

#define IMF_DNG_STORAGE_NAMES "plain|packed|lossless"

/* Takes one channel of integers below 32768, with one black level and one daylight matrix, in a
 * file of under 4 GiB. A NEF or a CR2 takes a packed Bayer mosaic of 14 bits. The writer is open
 * and empty. */
imf_status imf_dng_write(imf_writer *writer, const imf_raw_frame *frame, imf_dng_storage storage,
                         imf_error *error);

#endif
