#include "io/camera/streams.h"

#include <stdlib.h>

imf_status imf_streams_add(imf_coded_frame *frame, const imf_coded_stream *stream,
                           imf_error *error) {
    const size_t count = frame->stream_count;
    if ((count & (count - 1)) == 0) { /* The room doubles at each power of two. */
        void *larger = reallocarray(frame->streams, IMF_MAX(2 * count, 1), sizeof *stream);
        if (!larger)
            return IMF_FAIL_MEMORY(error);
        frame->streams = larger;
    }
    frame->streams[frame->stream_count++] = *stream;
    return IMF_OK;
}

imf_status imf_streams_add_rows(imf_coded_frame *frame, uint64_t offset, imf_rect block,
                                uint32_t limit, imf_error *error) {
    const int most = (int)IMF_DIV_UP(256u << 10, frame->row_bytes);
    for (int top = 0; top < block.height; top += most) {
        const int rows = IMF_MIN(most, block.height - top);
        const imf_coded_stream band = {offset + (uint64_t)top * frame->row_bytes,
                                       (uint64_t)rows * frame->row_bytes,
                                       rows,
                                       block.width,
                                       limit,
                                       .block = {block.x, block.y + top, block.width, rows}};
        IMF_TRY(imf_streams_add(frame, &band, error));
    }
    return IMF_OK;
}

void imf_streams_free(imf_coded_frame *frame) {
    free(frame->streams);
    frame->streams = NULL;
    frame->stream_count = 0;
}
