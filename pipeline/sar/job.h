/* The steps of a radar job, for the public functions that run one. */
#ifndef IMF_PIPELINE_SAR_JOB_H
#define IMF_PIPELINE_SAR_JOB_H

#include "pipeline/sar/autofocus/autofocus.h"
#include "pipeline/sar/crew/crew.h"
#include "pipeline/sar/output/encode.h"

/* Starts zeroed but for the task, the outputs and their needs, and must stay where it is. */
typedef struct {
    imf_task task;
    imform_paths outputs;
    imf_output_needs needs;
    imf_radar_scene scene;
    imf_placement placement;
    imf_correction correction;
    imf_crew crew;
    imf_radar_image image;
    imf_detected detected;
} imf_radar_job;

/* Opens the run's inputs, lays out the grid and places the stages. Reads no samples. */
imf_status imf_radar_job_prepare(imf_radar_job *job, imf_error *error);
/* Explains the job, or forms the image and writes the outputs. */
imf_status imf_radar_job_run(imf_radar_job *job, imf_error *error);
/* Warns if the image, which is on the host, is blank or not finite. */
void imf_radar_job_warn_if_unsound(imf_radar_job *job, const imf_complex *image);
void imf_radar_job_free(imf_radar_job *job);

#endif
