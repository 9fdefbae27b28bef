/* The GPU versions of the encode stage. One compresses a band as one strip of the file, and brings
 * the result to the host. The picture writer adds the framing and the metadata, as it does for the
 * CPU's strips. */
#ifndef IMF_PIPELINE_RAW_SINKS_GPU_ENCODER_H
#define IMF_PIPELINE_RAW_SINKS_GPU_ENCODER_H

#include "io/encode/picture_writer.h"
#include "pipeline/runtime/queue.h"

/* Starts zeroed, and is kept from picture to picture. */
typedef struct {
    imf_buffer band, work, output; /* on the GPU */
    imf_buffer tables, strip;      /* on the host */
    struct imf_nvjpeg *nvjpeg;
} imf_encoder_scratch;

typedef struct {
    imf_queue *queue;
    imf_encoder_scratch *kept;
    const imf_encoding *encoding;
    imf_picture band; /* RGB, on the GPU */
    bool last;
    double gpu_copies; /* that are still to pass through the host's buffers */
} imf_gpu_strip;

typedef struct {
    /* Whether a library that it needs can be loaded. NULL if it needs none. */
    imf_status (*load)(imf_error *error);
    /* The height of the strips. It depends on nothing else, so that a file's bytes do not either.
     */
    int (*strip_rows)(const imf_picture_format *format, const imf_encoding *encoding);
    imf_status (*compress)(const imf_gpu_strip *strip, imf_compressed_strip *compressed,
                           imf_error *error);
    int memory_factor; /* It needs so many times a strip's bytes on the GPU, the strip included. */
    /* What its library would still take to start, in milliseconds. NULL if it needs none. */
    double (*start_ms)(void);
    /* Starts it ahead of time on the selected GPU. A failure shows again in `compress`. */
    void (*start)(const imf_gpu *gpu);
} imf_gpu_encoder;

extern const imf_gpu_encoder imf_gpu_encoder_png, imf_gpu_encoder_jpeg;

/* Fits a buffer whose need differs a little from picture to picture, with room to spare. */
imf_status imf_encoder_fit(const imf_gpu_strip *strip, imf_buffer *buffer, imf_device device,
                           size_t bytes, imf_error *error);
/* Gives a compressed strip whose size is set its place on the host. */
imf_status imf_encoder_make_room(const imf_gpu_strip *strip, imf_compressed_strip *compressed,
                                 imf_error *error);
void imf_encoder_scratch_free(imf_encoder_scratch *kept);
/* Accepts NULL. */
void imf_nvjpeg_destroy(struct imf_nvjpeg *encoder);

/* The height of equal strips of at most `most_rows`, which is a multiple of `multiple`. */
static inline int imf_even_strip_rows(int height, int most_rows, int multiple) {
    return IMF_ROUND_UP(IMF_DIV_UP(height, IMF_DIV_UP(height, most_rows)), multiple);
}

#endif
