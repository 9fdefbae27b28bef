/* From LibRaw's description of a file to ours. */
#ifndef IMF_IO_CAMERA_LIBRAW_METADATA_H
#define IMF_IO_CAMERA_LIBRAW_METADATA_H

#include <libraw/libraw.h>

#include "io/camera/libraw_reader.h"

/* Refuses sensors that we cannot develop properly. Levels are final only after unpacking. */
imf_status imf_libraw_describe(libraw_data_t *raw, imf_libraw_facts *facts, imf_error *error);
/* Call it after that, and before unpacking. */
void imf_libraw_describe_storage(libraw_data_t *raw, imf_libraw_facts *facts);

#endif
