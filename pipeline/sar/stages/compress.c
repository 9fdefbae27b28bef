/* The compress stage. Its work is the last step before the method; see design/route.h. */
#include "pipeline/sar/stages/stages.h"

static bool has_work(const imf_radar_job *job) {
    return job->setup.collection.echoes.range_step == 0;
}

const imf_radar_stage imf_stage_compress = {
    {"compress", "samples", "range profiles", .tolerance = 2e-6}, .has_work = has_work};
