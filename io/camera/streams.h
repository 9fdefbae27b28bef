/* Builds the list of a coded frame's streams. */
#ifndef IMF_IO_CAMERA_STREAMS_H
#define IMF_IO_CAMERA_STREAMS_H

#include "base/coded_frame.h"
#include "io/file_reader.h"

imf_status imf_streams_add(imf_coded_frame *frame, const imf_coded_stream *stream,
                           imf_error *error);
/* Adds a block of rows without Huffman codes, which starts at `offset`, in bands that stay in the
 * cache. The frame's `row_bytes` must be set. Samples must be below `limit`. */
imf_status imf_streams_add_rows(imf_coded_frame *frame, uint64_t offset, imf_rect block,
                                uint32_t limit, imf_error *error);
/* Accepts a zeroed frame. */
void imf_streams_free(imf_coded_frame *frame);

/* Decodes a frame's window into 16-bit samples. The kernels for it lie above io/. */
typedef imf_status imf_unpack_fn(const imf_coded_frame *frame, const imf_file *file, int threads,
                                 const imf_picture *target, imf_error *error);

#endif
