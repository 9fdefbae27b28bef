/* The radar job: one collection in, and one image out to any number of sinks. The command line and
 * the library's plans both take these steps. */
#ifndef IMF_PIPELINE_SAR_JOB_H
#define IMF_PIPELINE_SAR_JOB_H

#include "pipeline/sar/stages/stages.h"

/* Opens the run's inputs, lays out the grid and prepares the stages. Reads no samples. */
imf_status imf_radar_job_open(imf_radar_job *job, imf_error *error);
/* Places the stages, for so many images of this geometry, and makes the schedule. */
imf_status imf_radar_job_place(imf_radar_job *job, double images, imf_error *error);
/* Explains the schedule, or runs it. */
imf_status imf_radar_job_run(imf_radar_job *job, imf_error *error);
void imf_radar_job_free(imf_radar_job *job);

/* All of these, for `imform sar`. The job has only its run and its outputs. */
imf_status imf_form_files(imf_radar_job *job);

#endif
