/* The camera job: its stages in the order that they run, and its other options. */
#include "pipeline/core/jobs.h"
#include "pipeline/raw/batch/inputs.h"
#include "pipeline/raw/develop/saved_stages.h"
#include "pipeline/raw/sinks/encode.h"
#include "pipeline/raw/sources/colour_model.h"
#include "pipeline/raw/sources/decode.h"
#include "pipeline/raw/stages/lens.h"
#include "pipeline/verify/verify.h"

const imf_job imf_job_raw = {
    .name = "raw",
    .stages =
        {
            &imf_stage_decode,

            &imf_stage_linearize.stage,
            &imf_stage_greens.stage,
            &imf_stage_fringes.stage,
            &imf_stage_demosaic.stage,
            &imf_stage_denoise.stage,
            &imf_stage_geometry.stage,
            &imf_stage_gain.stage,
            &imf_stage_color.stage,
            &imf_stage_local.stage,
            &imf_stage_tone.stage,
            &imf_stage_grade.stage,
            &imf_stage_sharpen.stage,

            &imf_stage_encode,

            NULL,
        },
    .groups =
        {
            &imf_params_colour,

            &imf_params_lens,
            &imf_params_picture,
            &imf_params_inspection,
            &imf_params_finding,
            &imf_params_device,
            &imf_params_cpu,
            &imf_params_plan,
            &imf_params_verify,
            &imf_params_overwrite,
            &imf_params_report,
            &imf_params_presets,
        },
};
