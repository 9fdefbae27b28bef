/* The detect stage. Its work is done band by band, on the way to the sinks; see detect/bands.h. */
#include "pipeline/sar/stages/stages.h"

static bool has_work(const imf_radar_job *job) {
    return job->products[IMF_MAGNITUDES].wanted || job->products[IMF_LEVELS].wanted;
}

const imf_radar_stage imf_stage_detect = {
    {"detect", "complex image", "levels", imf_detect_params, .tolerance = 1.0 / 255},
    .has_work = has_work};
