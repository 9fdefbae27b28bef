/* The sink for --format rgb: bare interleaved rows, in the machine's byte order, with no header. */
#include <stdlib.h>
#include <unistd.h>

#include "pipeline/raw/sinks/sink.h"

/* As ffmpeg's -pixel_format calls it. */
static const char *pixel_format(const imf_picture_format *format) {
    static const char *const names[2][3] = {{"gray", "gray16le", "grayf32le"},
                                            {"rgb24", "rgb48le", "rgbf32le"}};
    return names[format->channels == 3][format->type];
}

/* Nothing in the stream could tell its reader that the size has changed. */
static imf_status join_stream(const imf_sink_target *target, int held, imf_error *error) {
    const imf_picture_format *own = &target->format;
    imf_picture_format *first = &target->stream->format;
    imf_stream_await_turn(target->stream, target->turn);
    if (first->width == 0)
        *first = *own;
    if (own->width == first->width && own->height == first->height &&
        own->channels == first->channels)
        return imf_about(target->path, imf_stream_send(target->stream, target->turn, held, error),
                         error);
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "gives %dx%d %s, and is left out of a stream of %dx%d %s; develop it apart",
                    own->width, own->height, pixel_format(own), first->width, first->height,
                    pixel_format(first));
}

/* The state is the frame's writer. For a stream, that has only the descriptor of a file in memory.
 */
static imf_status begin(const imf_sink_target *target, void **state, imf_error *error) {
    imf_writer *writer = *state = calloc(1, sizeof *writer);
    if (!writer)
        return IMF_FAIL_MEMORY(error);
    if (target->stream)
        return imf_stream_hold_picture(&writer->descriptor, error);
    return imf_about(target->path,
                     imf_writer_open(writer, target->path, target->encoding.replace, error), error);
}

static imf_status add(const imf_sink_target *target, void *state, int first_row,
                      const imf_picture *band, imf_error *error) {
    (void)first_row;
    IMF_RANGE("write");
    const double start_ms = imf_now_ms();
    const size_t row_bytes = imf_format_row_bytes(&target->format);
    const int rows = band->stride == row_bytes ? band->height : 1;
    const size_t size = row_bytes * (size_t)rows;
    imf_status status = IMF_OK;
    for (int y = 0; y < band->height && status == IMF_OK; y += rows)
        status = imf_writer_append(state, imf_picture_row(band, y), size, error);
    imf_task_record_cpu(target->task, (imf_work){"write", (double)row_bytes * band->height, "B"},
                        start_ms);
    return imf_about(target->path, status, error);
}

static imf_status finish(const imf_sink_target *target, void *state, imf_status status,
                         imf_error *error) {
    imf_writer *writer = state;
    const imf_picture_format *format = &target->format;
    if (status == IMF_OK)
        status = target->stream
                     ? join_stream(target, writer->descriptor, error)
                     : imf_about(target->path, imf_writer_finish(writer, IMF_OK, error), error);
    else if (writer)
        imf_writer_finish(writer, status, error);
    if (writer && target->stream && writer->descriptor >= 0)
        close(writer->descriptor);
    free(writer);
    if (status == IMF_OK)
        imf_run_note(target->task->run,
                     "bare frames: -f rawvideo -pixel_format %s -video_size %dx%d",
                     pixel_format(format), format->width, format->height);
    return status;
}

const imf_raw_sink imf_sink_rgb = {
    .begin = begin,
    .add = add,
    .finish = finish,
    .format = {"bare RGB", "rgb", "rgb", IMF_FORMAT_TIFF, IMF_U8, IMF_F32, IMF_COMPRESS_NONE}};
