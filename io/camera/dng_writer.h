/* Writes simulated frames as DNG. */
#ifndef IMF_IO_CAMERA_DNG_WRITER_H
#define IMF_IO_CAMERA_DNG_WRITER_H

#include "base/raw_frame.h"
#include "io/file_writer.h"

/* In the order of IMF_DNG_STORAGE_NAMES. */
typedef enum { IMF_STORE_PLAIN, IMF_STORE_PACKED, IMF_STORE_LOSSLESS } imf_dng_storage;

#define IMF_DNG_STORAGE_NAMES "plain|packed|lossless"

/* Takes one channel of integers below 32768, with one black level and one daylight matrix, in a
 * file of under 4 GiB. The writer is open and empty. */
imf_status imf_dng_write(imf_writer *writer, const imf_raw_frame *frame, imf_dng_storage storage,
                         imf_error *error);

#endif
