/* LibRaw, used to unpack and for metadata only. */
#ifndef IMF_IO_CAMERA_LIBRAW_READER_H
#define IMF_IO_CAMERA_LIBRAW_READER_H

#include "base/raw_frame.h"

/* Holds no pointers, so it can be copied between processes. */
typedef struct {
    bool unknown;  /* after a failure: LibRaw does not know the format at all */
    bool unlisted; /* the camera is not among those that LibRaw knows */
    imf_raw_info info;
    float saturation;  /* where the maker says that the sensor clips, if below white; else 0 */
    char unpacker[64]; /* LibRaw's version, and its name for the format */
} imf_libraw_facts;

typedef struct imf_libraw imf_libraw;

/* LibRaw takes a headerless file for some camera's if its size is that camera's. Unless
 * `trust_size` is set, such a file counts as unknown. */
imf_status imf_libraw_open(imf_libraw **reader, const char *path, bool trust_size,
                           imf_libraw_facts *facts, imf_error *error);
/* Decodes into LibRaw's own buffer, and brings the levels in `facts` up to date. */
imf_status imf_libraw_unpack(imf_libraw *reader, int threads, imf_libraw_facts *facts,
                             imf_error *error);
/* Fills `band` with the unpacked active area's rows from `first_row` on. */
void imf_libraw_copy(const imf_libraw *reader, int first_row, const imf_picture *band);
/* Accepts NULL. */
void imf_libraw_close(imf_libraw *reader);

#endif
