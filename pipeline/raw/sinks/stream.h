/* One output that takes all of a batch's pictures in order: standard output, or a file of bare
 * frames. The pictures are numbered from 0, and each one's thread waits for its turn to write. */
#ifndef IMF_PIPELINE_RAW_SINKS_STREAM_H
#define IMF_PIPELINE_RAW_SINKS_STREAM_H

#include "io/colour_space.h"
#include "io/file_writer.h"
#include "pipeline/core/run.h"

typedef struct {
    imf_writer writer;
    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    size_t turn;

    /* These belong to the thread whose turn it is. */
    imf_picture_format format; /* of the first bare frame */
    bool begun;                /* Some of this turn's picture has been written. */
    bool broken;               /* Nothing more can follow what was written. */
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

/* Waits for the turn. Fails if an earlier picture, or an earlier attempt at this one, was cut. */
imf_status imf_stream_begin_picture(imf_picture_stream *stream, size_t turn, imf_error *error);
imf_status imf_stream_write(imf_picture_stream *stream, const void *bytes, size_t size,
                            imf_error *error);
/* Must be called for every turn, whether its picture is `whole` or failed. It waits for the turn
 * and passes it on. Returns whether more pictures can follow. */
bool imf_stream_end_turn(imf_picture_stream *stream, size_t turn, bool whole);

#endif
