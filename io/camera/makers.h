/* The makers' formats that imform unpacks itself: Nikon's NEF, Canon's CR2 and Sony's ARW. LibRaw
 * says where their samples lie. Its account may come from a worker that has run wild, so every part
 * of it is checked. */
#ifndef IMF_IO_CAMERA_MAKERS_H
#define IMF_IO_CAMERA_MAKERS_H

#include "io/camera/libraw_reader.h"
#include "io/camera/streams.h"

/* Starts zeroed. imf_streams_free releases it. */
typedef struct {
    imf_coded_frame frame; /* has no streams if the file is left to LibRaw */
    const char *name;      /* such as "lossless" */
    bool beyond_libraw;    /* this version of LibRaw cannot unpack it */
    uint16_t curve[IMF_CURVE_SIZE];
} imf_maker_format;

imf_status imf_maker_find_streams(const imf_libraw_facts *facts, const imf_file *file,
                                  imf_maker_format *format, imf_error *error);

/* Nikon's code for lossless samples of 14 bits. */
const imf_huffman_code *imf_nikon_lossless_code(void);

#endif
