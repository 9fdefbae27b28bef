/* One output that takes all of a batch's pictures in order: standard output, or a file of bare
 * frames. Each picture is first written to a file in memory, so that threads do that side by side,
 * and is then sent whole in its turn. A pipe takes over that file's pages without a copy. */
#ifndef IMF_PIPELINE_RAW_SINKS_STREAM_H
#define IMF_PIPELINE_RAW_SINKS_STREAM_H

#include "io/colour_space.h"
#include "io/file_writer.h"
#include "pipeline/core/run.h"

typedef struct {
    imf_writer writer;
    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    size_t turn; /* counted from 0 */
    bool is_pipe;
    _Atomic bool broken;       /* A picture was cut off, so no more can follow. */
    imf_picture_format format; /* of the first bare frame; it belongs to the turn's thread */
} imf_picture_stream;

/* "-" is the name of standard input and output. */
static inline bool imf_is_standard_stream(const char *path) {
    return path && path[0] == '-' && !path[1];
}

/* imf_stream_finish must follow, unless this fails. */
imf_status imf_stream_open(imf_picture_stream *stream, const char *path, bool replace,
                           imf_error *error);
/* Publishes a file if `status` is IMF_OK, and otherwise removes it. Returns the outcome. */
imf_status imf_stream_finish(imf_picture_stream *stream, imf_status status, imf_error *error);

/* Makes the file in memory for one picture. The caller closes it. */
imf_status imf_stream_hold_picture(int *descriptor, imf_error *error);
void imf_stream_await_turn(imf_picture_stream *stream, size_t turn);
/* Waits for the turn, sends that file, and if that succeeds ends the turn. */
imf_status imf_stream_send(imf_picture_stream *stream, size_t turn, int descriptor,
                           imf_error *error);
/* Must be called for every turn, even that of a picture which failed. Twice does no harm. */
void imf_stream_end_turn(imf_picture_stream *stream, size_t turn);

#endif
