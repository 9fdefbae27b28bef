#include "pipeline/raw/sinks/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "io/file_reader.h"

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
    stream->is_pipe = fcntl(STDOUT_FILENO, F_GETPIPE_SZ) > 0;
    return IMF_OK;
}

imf_status imf_stream_finish(imf_picture_stream *stream, imf_status status, imf_error *error) {
    pthread_cond_destroy(&stream->turn_passed);
    pthread_mutex_destroy(&stream->lock);
    return imf_writer_finish(&stream->writer, status, error);
}

imf_status imf_stream_hold_picture(int *descriptor, imf_error *error) {
    *descriptor = memfd_create("imform-picture", MFD_CLOEXEC);
    return *descriptor >= 0 ? IMF_OK : IMF_FAIL_MEMORY(error);
}

void imf_stream_await_turn(imf_picture_stream *stream, size_t turn) {
    pthread_mutex_lock(&stream->lock);
    while (stream->turn < turn)
        pthread_cond_wait(&stream->turn_passed, &stream->lock);
    pthread_mutex_unlock(&stream->lock);
}

void imf_stream_end_turn(imf_picture_stream *stream, size_t turn) {
    imf_stream_await_turn(stream, turn);
    pthread_mutex_lock(&stream->lock);
    stream->turn = IMF_MAX(stream->turn, turn + 1);
    pthread_cond_broadcast(&stream->turn_passed);
    pthread_mutex_unlock(&stream->lock);
}

static imf_status pass_to_pipe(int pipe, const imf_file *picture, imf_error *error) {
    for (off_t done = 0; (uint64_t)done < picture->size;) {
        if (sendfile(pipe, picture->descriptor, &done, picture->size - (uint64_t)done) > 0 ||
            errno == EINTR)
            continue;
        if (errno == EPIPE)
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "was closed by the program that reads it; see why that ended");
        if (errno != EAGAIN)
            return IMF_FAIL(error, IMF_ERROR_INPUT, "cannot be written (%s); name a file",
                            strerror(errno));
        (void)poll(&(struct pollfd){pipe, POLLOUT}, 1, -1);
    }
    return IMF_OK;
}

static imf_status copy_to_file(imf_writer *writer, const imf_file *picture, imf_error *error) {
    uint8_t bytes[64 << 10];
    for (uint64_t done = 0; done < picture->size; done += sizeof bytes) {
        const size_t size = IMF_MIN(sizeof bytes, picture->size - done);
        IMF_TRY(imf_file_read(picture, done, bytes, size, error));
        IMF_TRY(imf_writer_append(writer, bytes, size, error));
    }
    return IMF_OK;
}

imf_status imf_stream_send(imf_picture_stream *stream, size_t turn, int descriptor,
                           imf_error *error) {
    const imf_file picture = {true, descriptor, .size = (uint64_t)lseek(descriptor, 0, SEEK_END)};
    imf_stream_await_turn(stream, turn);
    if (stream->broken)
        return IMF_FAIL(error, IMF_CANCELLED, "the output ended before this picture");
    const imf_status status = stream->is_pipe
                                  ? pass_to_pipe(stream->writer.descriptor, &picture, error)
                                  : copy_to_file(&stream->writer, &picture, error);
    stream->broken = status != IMF_OK;
    if (status == IMF_OK)
        imf_stream_end_turn(stream, turn);
    return status;
}
