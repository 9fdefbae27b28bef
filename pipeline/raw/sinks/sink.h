/* A sink takes a camera picture band by band: a file format, the caller's array, the report's
 * thumbnail. All of them are listed in sinks.c; see docs/stages.md. */
#ifndef IMF_PIPELINE_RAW_SINKS_SINK_H
#define IMF_PIPELINE_RAW_SINKS_SINK_H

#include "pipeline/raw/sinks/gpu_encoder.h"
#include "pipeline/raw/sinks/stream.h"
#include "pipeline/runtime/cores.h"

typedef struct imf_raw_sink imf_raw_sink;

/* One picture, and where it is to go. */
typedef struct {
    imf_task *task;
    imf_picture_format format;
    const imf_raw_sink *file_sink; /* NULL if no file is written */
    const char *path;
    imf_encoding encoding;
    const imform_array *array; /* NULL, or the caller's, with the picture's shape */
    imf_device bands_on;       /* the device whose memory holds the bands */
    /* If the file is encoded on the GPU: its queue, and what is kept for it. Bands are then strips.
     */
    imf_queue *queue;
    imf_encoder_scratch *kept;
    sem_t *cores;      /* of which writing then takes one */
    double gpu_frames; /* that will pass through the kept buffers, which may repay pinning */
    imf_picture_stream *stream; /* NULL, or what takes the place of a file at `path` */
    size_t turn;
} imf_sink_target;

/* What the options need to know of a sink that writes files. */
typedef struct {
    const char *title;
    const char *extension, *extensions; /* the one that is written, and all that imply it */
    imf_file_format codec;
    imf_sample_type usual, deepest;
    imf_compression compression;
    const imf_gpu_encoder *gpu; /* for the usual compression; may be NULL */
} imf_sink_format;

/* `state` is the sink's own for one picture, and starts as NULL. A sink records its own times. */
struct imf_raw_sink {
    /* Whether it takes this picture. NULL for a file format, which the options choose. */
    bool (*wanted)(const imf_sink_target *target);
    /* May be NULL, as may `finish`. */
    imf_status (*begin)(const imf_sink_target *target, void **state, imf_error *error);
    /* Bands come from top to bottom. */
    imf_status (*add)(const imf_sink_target *target, void *state, int first_row,
                      const imf_picture *band, imf_error *error);
    /* Follows every `begin`. It frees the state, and keeps the result only if `status` is IMF_OK.
     * Returns the outcome. */
    imf_status (*finish)(const imf_sink_target *target, void *state, imf_status status,
                         imf_error *error);
    imf_sink_format format;
};

extern const imf_raw_sink imf_sink_png, imf_sink_tiff, imf_sink_jpeg, imf_sink_rgb, imf_sink_array,
    imf_sink_thumbnail;

enum { IMF_MOST_SINKS = 12 };
/* Ends with NULL. The file formats come first, in the order of --format's choices. */
extern const imf_raw_sink *const imf_raw_sinks[IMF_MOST_SINKS];

/* The sinks that one picture goes to. It starts zeroed, but for the target. */
typedef struct {
    imf_sink_target target;
    const imf_raw_sink *begun[IMF_MOST_SINKS];
    void *states[IMF_MOST_SINKS];
    int count;
} imf_sinks;

/* The first band begins the sinks, so that the report's rows stand in the order of the work. */
imf_status imf_sinks_add(imf_sinks *sinks, int first_row, const imf_picture *band,
                         imf_error *error);
imf_status imf_sinks_finish(imf_sinks *sinks, imf_status status, imf_error *error);

#endif
