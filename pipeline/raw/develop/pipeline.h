/* The one path of a camera frame, for batches and for the library's plans: decode it, plan its
 * stages, and hand the picture to the sinks band by band. One thread uses a pipeline at a time. */
#ifndef IMF_PIPELINE_RAW_DEVELOP_PIPELINE_H
#define IMF_PIPELINE_RAW_DEVELOP_PIPELINE_H

#include "pipeline/raw/execute/developer.h"
#include "pipeline/raw/sinks/fingerprint.h"
#include "pipeline/raw/sources/decode.h"
#include "pipeline/runtime/buffer.h"

/* What is kept from frame to frame. It starts zeroed. */
typedef struct {
    imf_developer *developer;
    imf_buffer samples, band;
    imf_queue queue; /* on the GPU, once a frame is decoded or encoded there */
    imf_encoder_scratch encoder;
    /* What the developer was prepared for, if that can serve another frame. */
    bool prepared;
    imf_raw_info info;
    imf_develop_settings settings;
    imf_picture_format format; /* of the picture last planned */
} imf_raw_pipeline;

/* One frame on its way. The caller sets the first group of fields, and zeroes the rest. */
typedef struct {
    imf_task *task; /* its report's output names the file to write, if there is one */
    const imf_output_kind *output;
    imf_decoder *decoder; /* NULL if the caller's mosaic is developed where it lies */
    imf_raw_frame frame;
    imf_develop_settings settings; /* the band and the encoder each get half as much memory again */
    const imform_array *array; /* NULL, or where the picture goes; it may be set after planning */
    /* It is the object that the pipeline last planned, so what was prepared may serve again. */
    bool recurs;
    double gpu_frames; /* that will pass through the buffers to a GPU, which may repay pinning */
    imf_status (*progress)(void *owner, double done, imf_error *error);
    void *owner;

    imf_schedule schedule;              /* from decoding to encoding */
    const imf_gpu_encoder *gpu_encoder; /* NULL unless the file is encoded on the GPU */
    imf_fingerprint fingerprint;        /* empty unless a file is made from a file */
    double spent_ms[IMF_BOUND_COUNT];
} imf_raw_frame_job;

/* Reads a file's metadata, or if `array` is not NULL takes that as the file. The caller closes the
 * job's decoder, and keeps `warnings` until then. */
imf_status imf_raw_pipeline_open(imf_raw_frame_job *job, const imform_array *array,
                                 const imf_warnings *warnings, imf_error *error);
/* Of the settings, this needs only the threads. */
imf_status imf_raw_pipeline_decode(imf_raw_pipeline *pipeline, imf_raw_frame_job *job,
                                   imf_error *error);
/* Sets the schedule and the pipeline's format. --verify and --save-stage do their work here. */
imf_status imf_raw_pipeline_plan(imf_raw_pipeline *pipeline, imf_raw_frame_job *job,
                                 imf_error *error);
imf_status imf_raw_pipeline_run(imf_raw_pipeline *pipeline, imf_raw_frame_job *job,
                                imf_error *error);
/* For --explain: what imf_raw_pipeline_run would do, and the memory that it would need. */
void imf_raw_pipeline_describe(const imf_raw_pipeline *pipeline, const imf_raw_frame_job *job,
                               imf_text *text);

/* Drops what a failed GPU may have left unusable. The samples stay. */
void imf_raw_pipeline_reset(imf_raw_pipeline *pipeline);
void imf_raw_pipeline_free(imf_raw_pipeline *pipeline);

/* The most that a band takes, unless the picture's rows are very long. */
enum { IMF_MOST_BAND_BYTES = 20 << 20 };

#endif
