/* The interference stage. It changes samples on their way to compression. */
#include "pipeline/sar/design/notcher.h"
#include "pipeline/sar/stages/stages.h"

static const imf_param params[] = {
    {"interference", IMF_PARAM_CHOICE, "keep|remove", "keep",
     .help = "Notch narrow-band interference out of each pulse. A pulse without any stays as it "
             "is."},
    {0},
};

static imf_status prepare(imf_radar_job *job, imf_error *error) {
    const imf_collection *c = &job->setup.collection;
    if (!imf_notch.is_wanted(imf_job_options(job)))
        return IMF_OK;
    if (c->echoes.range_step != 0)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--interference remove needs samples in time or over frequency, not ready "
                        "range profiles; leave it out");
    if (fmin((double)c->echoes.sample_count, c->band[1] - c->band[0] + 1) <
        IMF_FEWEST_NOTCHED_SAMPLES)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--interference remove needs %d or more samples and frequencies in a "
                        "pulse; leave it out",
                        IMF_FEWEST_NOTCHED_SAMPLES);
    return IMF_OK;
}

/* The tolerance allows for a peak right at the threshold, which only one device may notch. */
const imf_radar_stage imf_stage_interference = {
    {"interference", "samples", "samples", params, .tolerance = 1e-2},
    prepare,
    .samples = &imf_notch};
