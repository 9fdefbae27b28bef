/* The sink for --format rgb: bare interleaved rows, in the machine's byte order, with no header. */
#include <stdlib.h>

#include "pipeline/raw/sinks/sink.h"

/* As ffmpeg's -pixel_format calls it. */
static const char *pixel_format(const imf_picture_format *format) {
    static const char *const names[2][3] = {{"gray", "gray16le", "grayf32le"},
                                            {"rgb24", "rgb48le", "rgbf32le"}};
    return names[format->channels == 3][format->type];
}

/* Nothing in the stream could tell its reader that the size has changed. */
static imf_status join_stream(const imf_sink_target *target, imf_error *error) {
    const imf_picture_format *own = &target->format;
    imf_picture_format *first = &target->stream->format;
    IMF_TRY(imf_stream_begin_picture(target->stream, target->turn, error));
    if (first->width == 0)
        *first = *own;
    if (own->width == first->width && own->height == first->height &&
        own->channels == first->channels)
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "gives %dx%d %s, and is left out of a stream of %dx%d %s; develop it apart",
                    own->width, own->height, pixel_format(own), first->width, first->height,
                    pixel_format(first));
}

/* The state is a file of this frame's own, if there is no stream. */
static imf_status begin(const imf_sink_target *target, void **state, imf_error *error) {
    const imf_picture_format *format = &target->format;
    if (target->stream)
        IMF_TRY(join_stream(target, error));
    imf_run_note(target->task->run, "bare frames: -f rawvideo -pixel_format %s -video_size %dx%d",
                 pixel_format(format), format->width, format->height);
    if (target->stream)
        return IMF_OK;
    *state = calloc(1, sizeof(imf_writer));
    if (!*state)
        return IMF_FAIL_MEMORY(error);
    return imf_about(target->path,
                     imf_writer_open(*state, target->path, target->encoding.replace, error), error);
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
        status = target->stream
                     ? imf_stream_write(target->stream, imf_picture_row(band, y), size, error)
                     : imf_writer_append(state, imf_picture_row(band, y), size, error);
    imf_task_record_cpu(target->task, (imf_work){"write", (double)row_bytes * band->height, "B"},
                        start_ms);
    return imf_about(target->path, status, error);
}

static imf_status finish(const imf_sink_target *target, void *state, imf_status status,
                         imf_error *error) {
    const imf_status finished = state ? imf_writer_finish(state, status, error) : status;
    free(state);
    return status == IMF_OK ? imf_about(target->path, finished, error) : status;
}

const imf_raw_sink imf_sink_rgb = {
    .begin = begin,
    .add = add,
    .finish = finish,
    .format = {"bare RGB", "rgb", "rgb", IMF_FORMAT_TIFF, IMF_U8, IMF_F32, IMF_COMPRESS_NONE}};
