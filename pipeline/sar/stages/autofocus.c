/* The autofocus stage's entry points. Its work is in sar/autofocus/. */
#include "pipeline/sar/stages/stages.h"

static imf_status prepare(imf_radar_job *job, imf_error *error) {
    job->holds_image |= imf_option_flag(imf_job_options(job), "autofocus");
    return imf_autofocus_prepare(&job->task, &job->setup, job->outputs, &job->correction, error);
}

static bool has_work(const imf_radar_job *job) {
    return imf_option_flag(imf_job_options(job), "autofocus");
}

static imf_status explain(imf_radar_job *job, imf_error *error) {
    (void)error;
    imf_autofocus_explain(job->task.run, &job->setup, imf_run_result(job->task.run));
    return IMF_OK;
}

static imf_status run(imf_radar_job *job, imf_error *error) {
    return imf_autofocus_run(&job->task, &job->placement, &job->setup, &job->correction,
                             &job->image, error);
}

/* The tolerance is a share of the entropy reached, as rounding may change which points are chosen.
 */
const imf_radar_stage imf_stage_autofocus = {
    {"autofocus", "complex image", "complex image", imf_autofocus_params, .tolerance = 0.01},
    prepare,
    has_work,
    explain,
    .run = run};
