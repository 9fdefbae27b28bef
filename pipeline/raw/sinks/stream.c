#include "pipeline/raw/sinks/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

imf_status imf_stream_open(imf_picture_stream *stream, const char *path, bool replace,
                           imf_error *error) {
    *stream = (imf_picture_stream){
        {.descriptor = STDOUT_FILENO}, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    if (!imf_is_standard_stream(path))
        return imf_about(path, imf_writer_open(&stream->writer, path, replace, error), error);
    if (isatty(STDOUT_FILENO))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "-o - would write pictures to the terminal; send them to a pipe or a file");
    (void)fcntl(STDOUT_FILENO, F_SETPIPE_SZ, 1 << 20); /* A larger pipe only saves time. */
    return IMF_OK;
}

imf_status imf_stream_finish(imf_picture_stream *stream, imf_status status, imf_error *error) {
    pthread_cond_destroy(&stream->turn_passed);
    pthread_mutex_destroy(&stream->lock);
    return imf_writer_finish(&stream->writer, status, error);
}

static void await_turn(imf_picture_stream *stream, size_t turn) {
    pthread_mutex_lock(&stream->lock);
    while (stream->turn != turn)
        pthread_cond_wait(&stream->turn_passed, &stream->lock);
    pthread_mutex_unlock(&stream->lock);
}

imf_status imf_stream_begin_picture(imf_picture_stream *stream, size_t turn, imf_error *error) {
    await_turn(stream, turn);
    if (stream->broken)
        return IMF_FAIL(error, IMF_CANCELLED, "the output ended before this picture");
    if (stream->begun)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "a picture was cut off; run again with --device cpu");
    return IMF_OK;
}

imf_status imf_stream_write(imf_picture_stream *stream, const void *bytes, size_t size,
                            imf_error *error) {
    stream->begun = true;
    const imf_status status = imf_writer_append(&stream->writer, bytes, size, error);
    if (status != IMF_OK && errno == EPIPE)
        return IMF_FAIL(error, status,
                        "was closed by the program that reads it; see why that ended");
    return status;
}

bool imf_stream_end_turn(imf_picture_stream *stream, size_t turn, bool whole) {
    await_turn(stream, turn);
    const bool broken = stream->broken |= stream->begun && !whole;
    stream->begun = false;
    pthread_mutex_lock(&stream->lock);
    stream->turn++;
    pthread_cond_broadcast(&stream->turn_passed);
    pthread_mutex_unlock(&stream->lock);
    return !broken;
}
