/* One camera frame on its way, and the steps that need only the host: opening its input, choosing
 * where it is decoded and encoded, and reading it. pipeline.h has the steps that follow. */
#ifndef IMF_PIPELINE_RAW_DEVELOP_FRAME_JOB_H
#define IMF_PIPELINE_RAW_DEVELOP_FRAME_JOB_H

#include "pipeline/raw/execute/developer.h"
#include "pipeline/raw/sinks/fingerprint.h"
#include "pipeline/raw/sources/decode.h"

/* The host's memory for a frame's input, which is kept from frame to frame. It starts zeroed. */
typedef struct {
    imf_buffer samples, packed; /* The second holds the bytes that the GPU decodes. */
} imf_frame_input;

/* The caller sets the first group of fields, and zeroes the rest. */
typedef struct {
    imf_task *task;
    const imf_output_kind *output;
    imf_frame_input *input;
    imf_frame_source source;
    const char *path;           /* of the file to write, if the output has a sink */
    imf_picture_stream *stream; /* NULL, or what takes that file's place in this `turn` */
    size_t turn;
    /* The band and the CPU's encoder each get half as much memory again as the stages. */
    imf_develop_settings settings;
    const imform_array *array; /* NULL, or where the picture goes; it may be set after planning */
    /* It is the object that the pipeline last planned, so what was prepared may serve again. */
    bool recurs;
    double gpu_frames; /* that will pass through the buffers to a GPU, which may repay pinning */
    imf_status (*progress)(void *owner, double done, imf_error *error);
    void *owner;
    sem_t *cores; /* may be NULL */

    imf_decoder *decoder; /* NULL if the caller sets `frame` to a mosaic where it lies */
    imf_raw_frame frame;
    imf_fingerprint fingerprint; /* empty unless a file is made from a file */
    bool is_read, decodes_on_gpu;
    const imf_gpu_encoder *gpu_encoder; /* NULL unless the file is encoded on the GPU */
    size_t gpu_bytes;                   /* that decoding and encoding take there */
    imf_schedule schedule;              /* from decoding to encoding */
    double opened_at_ms, opening_ms, spent_ms[IMF_BOUND_COUNT];
} imf_frame_job;

/* Reads the source's metadata. It closes any decoder
 * that the job has. The caller closes the new one, and keeps `warnings` until then. */
imf_status imf_frame_job_open(imf_frame_job *job, const imf_warnings *warnings, imf_error *error);
/* Adds decoding and encoding to imf_develop_estimate, as far as a GPU could take them over. */
void imf_frame_job_estimate(const imf_frame_job *job, double *core_ms, double *gpu_ms);
/* What the GPU's encoder would add to the GPU's start, if it may be used. */
double imf_gpu_encoder_start_ms(const imf_run *run, const imf_output_kind *output);
/* If decoding cannot go to a GPU, this does it now, while the GPU may still be starting. Of the
 * settings it needs only the threads. */
imf_status imf_frame_job_read_early(imf_frame_job *job, imf_error *error);
/* Follows the settings' placement as far as the formats and `gpu_memory` bytes allow. Then, unless
 * that has been done, it decodes on the CPU or loads the bytes for the GPU. */
imf_status imf_frame_job_read(imf_frame_job *job, size_t gpu_memory, imf_error *error);

/* Whether something on the host will look at the samples, wherever they are decoded. */
bool imf_host_reads_samples(const imf_run *run, const imf_placement *placement);
/* Fits a host buffer that each frame passes through `uses` times on its way to or from a GPU. */
imf_status imf_frame_job_fit(imf_frame_job *job, imf_buffer *buffer, size_t bytes, double uses,
                             imf_error *error);
/* Points the frame's samples at room on the host. */
imf_status imf_frame_job_hold_samples(imf_frame_job *job, imf_error *error);
void imf_frame_input_free(imf_frame_input *input);

#endif
