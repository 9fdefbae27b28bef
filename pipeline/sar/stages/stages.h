/* The radar job's stages, and the state that they share. */
#ifndef IMF_PIPELINE_SAR_STAGES_STAGES_H
#define IMF_PIPELINE_SAR_STAGES_STAGES_H

#include "pipeline/sar/autofocus/autofocus.h"
#include "pipeline/sar/form/stage.h"
#include "pipeline/sar/sinks/encode.h"

/* Starts zeroed but for the task, the outputs and their needs, and must stay where it is. */
typedef struct imf_radar_job {
    imf_task task;
    imform_paths outputs;
    imf_output_needs needs;
    /* NULL, or a packed array of the caller's that is all the output. The image is then formed
     * straight into it, and the formation is kept for other samples. */
    const imform_array *target;

    imf_radar_setup setup;
    imf_placement placement;
    imf_schedule schedule;
    imf_correction correction;
    imf_formation *formation;
    imf_buffer peak_scratch;
    imf_radar_image image;
    imf_detected detected;
} imf_radar_job;

extern const imf_radar_stage imf_stage_interference, imf_stage_compress, imf_stage_backproject,
    imf_stage_autofocus, imf_stage_detect, imf_stage_encode_radar;

static inline const imform_options *imf_job_options(const imf_radar_job *job) {
    return job->task.run->options;
}

/* --verify, once the image is formed and focused; see verify/verify.h. It does nothing without the
 * option. */
imf_status imf_verify_sar(imf_radar_job *job, imf_error *error);

#endif
