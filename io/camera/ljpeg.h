/* Lossless JPEG (ITU-T T.81, process 14), decoded row by row through a small buffer. */
#ifndef IMF_IO_CAMERA_LJPEG_H
#define IMF_IO_CAMERA_LJPEG_H

#include "io/file_reader.h"

enum { IMF_LJPEG_LOOKUP_BITS = 11, IMF_LJPEG_MAX_COMPONENTS = 4 };

enum {
    IMF_JPEG_LOSSLESS_FRAME = 0xc3,
    IMF_JPEG_TABLES = 0xc4,
    IMF_JPEG_RESTART = 0xd0,
    IMF_JPEG_START = 0xd8,
    IMF_JPEG_END = 0xd9,
    IMF_JPEG_SCAN = 0xda,
    IMF_JPEG_RESTART_INTERVAL = 0xdd
};

/* A Huffman table. Its symbols are the number of bits, 0 to 16, in the difference that follows. */
typedef struct {
    uint8_t counts[17]; /* of the codes of each length */
    uint8_t symbols[256];
    bool defined;
} imf_ljpeg_codes;

typedef struct {
    /* False for another JPEG process, subsampling, several scans and the like. Nothing else here
     * then holds. */
    bool supported;
    int width, height, components, precision, predictor;
    int restart_rows; /* 0 for none */
    imf_ljpeg_codes tables[4];
    int table_of[IMF_LJPEG_MAX_COMPONENTS];
    size_t size; /* of the header, in bytes */
} imf_ljpeg_header;

/* The stream is the `size` bytes at `offset`. */
imf_status imf_ljpeg_read_header(const imf_file *file, uint64_t offset, uint64_t size,
                                 imf_ljpeg_header *header, imf_error *error);

typedef struct imf_ljpeg imf_ljpeg;

imf_status imf_ljpeg_open(imf_ljpeg **decoder, const imf_file *file, uint64_t offset, uint64_t size,
                          imf_ljpeg_header *header, imf_error *error);
/* The next row of interleaved components, which lasts until the next call. */
imf_status imf_ljpeg_row(imf_ljpeg *decoder, const uint16_t **row, imf_error *error);
/* Accepts NULL. */
void imf_ljpeg_close(imf_ljpeg *decoder);

#endif
