/* LibRaw, used to unpack and for metadata only. */
#ifndef IMF_IO_CAMERA_LIBRAW_READER_H
#define IMF_IO_CAMERA_LIBRAW_READER_H

#include "base/coded_frame.h"

enum { IMF_LIBRAW_CURVE_SIZE = 1 << 14 };

/* Where and how a file keeps its samples, in LibRaw's terms. */
typedef struct {
    char decoder[48]; /* the name of LibRaw's function for them */
    uint64_t data_offset, table_offset;
    uint32_t bits, flags;
    uint32_t nikon_transfer; /* 2 for an 8-bit picture that Nikon's software has developed */
    uint16_t byte_order;     /* TIFF's mark */
    uint16_t slices[3];      /* Canon's: the number and width of all but the last, and its width */

    uint8_t is_plain_bayer;            /* a Bayer mosaic that LibRaw does not mend */
    uint16_t width, height, left, top; /* of the stored picture, and its margins */
    imf_rect masks[IMF_MASKS_MAX];     /* from which LibRaw takes the black level; or empty */
    uint8_t has_curve;
    uint16_t curve[IMF_LIBRAW_CURVE_SIZE];
} imf_libraw_storage;

/* Holds no pointers, so it can be copied between processes. */
typedef struct {
    bool unknown;  /* after a failure: LibRaw does not know the format at all */
    bool unlisted; /* the camera is not among those that LibRaw knows */
    /* The camera balanced each picture by itself, and did not record the result. */
    bool balance_is_lost;
    imf_raw_info info;
    float saturation;  /* where the maker says that the sensor clips, if below white; else 0 */
    char unpacker[64]; /* LibRaw's version, and its name for the format */
    unsigned frames;
    uint64_t zero_bytes;        /* of the samples as they are stored, in long runs */
    imf_libraw_storage storage; /* as it was when the file was opened */
} imf_libraw_facts;

typedef struct imf_libraw imf_libraw;
struct imf_file;

/* LibRaw takes a headerless file for some camera's if its size is that camera's. Unless
 * `trust_size` is set, such a file counts as unknown. The file must last until the reader is
 * closed. */
imf_status imf_libraw_open(imf_libraw **reader, const struct imf_file *file, bool trust_size,
                           imf_libraw_facts *facts, imf_error *error);
/* Decodes into LibRaw's own buffer, and brings the levels in `facts` up to date. */
imf_status imf_libraw_unpack(imf_libraw *reader, int threads, imf_libraw_facts *facts,
                             imf_error *error);
/* Fills `band` with the unpacked active area's rows from `first_row` on. */
void imf_libraw_copy(const imf_libraw *reader, int first_row, const imf_picture *band);
/* Accepts NULL. */
void imf_libraw_close(imf_libraw *reader);

#endif
