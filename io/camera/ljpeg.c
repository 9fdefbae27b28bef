/* Finds a lossless JPEG's streams: one, or one for each restart interval. */
#include "io/camera/ljpeg.h"

#include <stdlib.h>

#include "io/camera/raw_info.h"
#include "io/camera/streams.h"

static imf_coded_stream whole_stream(const imf_ljpeg_header *header, imf_rect block) {
    imf_coded_stream stream = {.rows = header->height,
                               .row_samples = header->width * header->components,
                               .limit = 1u << header->precision,
                               .block = block,
                               .components = header->components,
                               .predictor = header->predictor,
                               .code_count = 1};
    for (int c = 0; c < header->components; c++) {
        stream.initial[c] = (uint16_t)(1 << (header->precision - 1));
        stream.codes[c] = header->codes[header->code_of[c]];
        if (memcmp(&stream.codes[c], &stream.codes[0], sizeof *stream.codes) != 0)
            stream.code_count = header->components;
    }
    return stream;
}

/* Steps past the next marker, and returns it; or 0 at the end. Markers may be padded with 0xff. */
static int next_marker(imf_bytes *bytes) {
    for (;;) {
        const uint8_t *escape =
            memchr(bytes->data + bytes->position, 0xff, bytes->size - bytes->position);
        if (!escape || escape + 1 == bytes->data + bytes->size)
            return 0;
        bytes->position = escape - bytes->data + (escape[1] == 0xff ? 1 : 2);
        if (escape[1] != 0 && escape[1] != 0xff)
            return escape[1];
    }
}

static imf_status add_intervals(imf_coded_frame *frame, const imf_coded_stream *whole, int rows,
                                imf_bytes bytes, imf_error *error) {
    for (int top = 0; top < whole->rows; top += rows) {
        const size_t start = bytes.position;
        const bool last = top + rows >= whole->rows;
        if (!last && next_marker(&bytes) != IMF_JPEG_RESTART + top / rows % 8)
            return IMF_FAIL_DAMAGED(error, "its lossless JPEG data lacks a restart marker");
        imf_coded_stream stream = *whole;
        stream.offset += start;
        stream.size = (last ? bytes.size : bytes.position) - start;
        stream.rows = IMF_MIN(rows, whole->rows - top);
        stream.skipped = (uint32_t)top * whole->row_samples;
        IMF_TRY(imf_streams_add(frame, &stream, error));
    }
    return IMF_OK;
}

imf_status imf_ljpeg_add_streams(imf_coded_frame *frame, const imf_file *file,
                                 const imf_ljpeg_header *header, imf_rect block, imf_error *error) {
    if (!header->supported)
        return IMF_FAIL_DAMAGED(error, "a block is not plain lossless JPEG");
    imf_coded_stream stream = whole_stream(header, block);
    stream.offset = header->data_offset;
    stream.size = header->data_size;
    if (header->restart_rows == 0 || header->restart_rows >= header->height)
        return imf_streams_add(frame, &stream, error);
    uint8_t *bytes;
    IMF_TRY(imf_file_load(file, stream.offset, stream.size, &bytes, error));
    const imf_status status = add_intervals(frame, &stream, header->restart_rows,
                                            imf_bytes_over(bytes, stream.size, true), error);
    free(bytes);
    return status;
}
