/* Files that are plainly not a camera's, so that a message can say what they are. */
#ifndef IMF_IO_CAMERA_OTHER_FORMATS_H
#define IMF_IO_CAMERA_OTHER_FORMATS_H

#include "io/file_reader.h"

/* Fails, with the remedy, for radar formats, archives and text. */
imf_status imf_refuse_other_format(const imf_file *file, imf_error *error);

#endif
