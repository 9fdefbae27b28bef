/* The framing of lossless JPEG (ITU-T T.81, process 14). */
#ifndef IMF_IO_CAMERA_LJPEG_H
#define IMF_IO_CAMERA_LJPEG_H

#include "base/coded_frame.h"
#include "io/file_reader.h"

enum {
    IMF_JPEG_LOSSLESS_FRAME = 0xc3,
    IMF_JPEG_TABLES = 0xc4,
    IMF_JPEG_RESTART = 0xd0,
    IMF_JPEG_START = 0xd8,
    IMF_JPEG_END = 0xd9,
    IMF_JPEG_SCAN = 0xda,
    IMF_JPEG_RESTART_INTERVAL = 0xdd
};

typedef struct {
    /* False for another JPEG process, subsampling, several scans and the like. Nothing else here
     * then holds. */
    bool supported;
    int width, height, components, precision, predictor;
    int restart_rows; /* 0 for none */
    imf_huffman_code codes[4];
    bool defined[4];
    int code_of[IMF_COMPONENTS_MAX];
    uint64_t data_offset, data_size; /* of all that follows the header */
} imf_ljpeg_header;

/* The JPEG is the `size` bytes at `offset`. */
imf_status imf_ljpeg_read_header(const imf_file *file, uint64_t offset, uint64_t size,
                                 imf_ljpeg_header *header, imf_error *error);

/* Adds the JPEG's streams to the frame, to fill `block`. */
imf_status imf_ljpeg_add_streams(imf_coded_frame *frame, const imf_file *file,
                                 const imf_ljpeg_header *header, imf_rect block, imf_error *error);

static inline uint64_t imf_ljpeg_samples(const imf_ljpeg_header *header) {
    return (uint64_t)header->width * header->height * header->components;
}

#endif
