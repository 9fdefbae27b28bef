#include "pipeline/simulate/simulate.h"

#include "pipeline/core/jobs.h"

imform_status imform_simulate(imform_context *context, const imform_options *options,
                              const char *output) {
    imf_run run;
    const bool radar = options && options->job == &imf_job_simulate_sar;
    imf_status status =
        imf_run_begin(&run, context, radar ? &imf_job_simulate_sar : &imf_job_simulate_raw, options,
                      (imform_paths){0});
    if (status == IMF_OK && !output)
        status = IMF_FAIL(&run.error, IMF_ERROR_USAGE, "no output is named");
    if (status == IMF_OK)
        status = radar ? imf_simulate_sar(&run, output) : imf_simulate_raw(&run, output);
    return imf_run_end(&run, status);
}
