/* The public jobs that a team can share. Without a team, each only calls the job below it. */
#include "pipeline/core/jobs.h"
#include "pipeline/cluster/batch.h"
#include "pipeline/cluster/radar.h"
#include "pipeline/cluster/team.h"
#include "pipeline/core/outputs.h"

static bool is_shared(const imf_run *run) {
    return run->team && !imf_option_flag(run->options, "explain");
}

imform_status imform_raw(imform_context *context, const imform_options *options,
                         imform_paths inputs, const char *output) {
    imf_run run;
    imf_team team;
    imf_status status =
        imf_team_begin(&team, &run, imf_run_begin(&run, context, &imf_job_raw, options, inputs));
    if (status == IMF_OK)
        status =
            imf_run_follows(&run)
                ? imf_batch_follow(&run)
                : imf_develop_files(&run, output, is_shared(&run) ? imf_batch_lead : imf_batch_run);
    return imf_team_end(&run, status);
}

imform_status imform_sar(imform_context *context, const imform_options *options,
                         imform_paths inputs, imform_paths outputs) {
    imf_run run;
    imf_team team;
    imf_radar_job job = {.task.run = &run, .outputs = outputs};
    imf_status status = imf_run_begin(&run, context, &imf_job_sar, options, inputs);
    if (status == IMF_OK)
        status = imf_run_check_output_list(&run, outputs, &run.error);
    status = imf_team_begin(&team, &run, status);
    if (status == IMF_OK && imf_run_follows(&run))
        status = is_shared(&run) ? imf_radar_follow(&job) : IMF_OK;
    else if (status == IMF_OK)
        status = run.ranks > 1 ? imf_radar_lead(&job) : imf_form_files(&job);
    return imf_team_end(&run, status);
}
