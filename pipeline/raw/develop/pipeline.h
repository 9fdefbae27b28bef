/* The one path of a camera frame, for batches and for the library's plans, from where frame_job.h
 * ends: plan its stages, and hand the picture to the sinks band by band. One thread uses a pipeline
 * at a time. */
#ifndef IMF_PIPELINE_RAW_DEVELOP_PIPELINE_H
#define IMF_PIPELINE_RAW_DEVELOP_PIPELINE_H

#include "pipeline/raw/develop/frame_job.h"

/* What is kept from frame to frame. It starts zeroed. */
typedef struct {
    imf_developer *developer;
    imf_buffer samples, band; /* on the GPU, and on the host */
    imf_queue queue;          /* on the GPU, once a frame is decoded or encoded there */
    imf_decode_scratch decoder;
    imf_encoder_scratch encoder;
    /* What the developer was prepared for, if that can serve another frame. */
    bool prepared;
    imf_raw_info info;
    imf_develop_settings settings;
    imf_picture_format format; /* of the picture last planned */
} imf_raw_pipeline;

/* Sets the schedule and the pipeline's format. Decoding on the GPU, --verify and --save-stage do
 * their work here. */
imf_status imf_raw_pipeline_plan(imf_raw_pipeline *pipeline, imf_frame_job *job, imf_error *error);
imf_status imf_raw_pipeline_run(imf_raw_pipeline *pipeline, imf_frame_job *job, imf_error *error);
/* For --explain: what imf_raw_pipeline_run would do, and the memory that it would need. */
void imf_raw_pipeline_describe(const imf_raw_pipeline *pipeline, const imf_frame_job *job,
                               imf_text *text);

void imf_raw_pipeline_free(imf_raw_pipeline *pipeline);

/* The most that a band takes, unless the picture's rows are very long. */
enum { IMF_MOST_BAND_BYTES = 20 << 20 };

#endif
