/* The detect stage's entry points. Its work is in sar/detect/. */
#include "pipeline/sar/stages/stages.h"

static bool has_work(const imf_radar_job *job) {
    return job->needs.detection;
}

static imf_status prepare(imf_radar_job *job, imf_error *error) {
    return has_work(job) ? imf_detect_check(imf_job_options(job), &job->setup.layout, error)
                         : IMF_OK;
}

static imf_status run(imf_radar_job *job, imf_error *error) {
    return imf_detect(&job->task, imf_placement_named(&job->placement, "detect"),
                      &job->setup.layout, &job->image, job->needs.magnitudes, &job->detected,
                      error);
}

const imf_radar_stage imf_stage_detect = {
    {"detect", "complex image", "levels", imf_detect_params, .tolerance = 1.0 / 255},
    prepare,
    has_work,
    .run = run};
