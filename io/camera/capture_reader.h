/* Reads a camera file's EXIF. */
#ifndef IMF_IO_CAMERA_CAPTURE_READER_H
#define IMF_IO_CAMERA_CAPTURE_READER_H

#include "base/raw_frame.h"
#include "io/file_reader.h"

/* Sets the fields that a TIFF-based, RAF, CR3 or MRW file records, and leaves the others alone.
 * Damaged EXIF is passed over, since the picture does not depend on it. */
void imf_capture_read(const imf_file *file, imf_capture *capture);

#endif
