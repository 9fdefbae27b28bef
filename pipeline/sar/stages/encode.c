/* The encode stage's entry points. The sinks are in sar/sinks/. */
#include "pipeline/sar/sinks/targets.h"
#include "pipeline/sar/sinks/thumbnail.h"
#include "pipeline/sar/stages/stages.h"

static imf_status prepare(imf_radar_job *job, imf_error *error) {
    for (size_t i = 0; i < job->outputs.count; i++)
        IMF_TRY(
            imf_collection_check_not_read(&job->setup.collection, job->outputs.items[i], error));
    return IMF_OK;
}

static imf_status run(imf_radar_job *job, imf_error *error) {
    const imf_radar_setup *setup = &job->setup;
    for (size_t i = 0; i < job->outputs.count; i++)
        IMF_TRY(imf_write_radar_output(&job->task, job->outputs.items[i], setup, job->image.host,
                                       &job->detected, error));
    IMF_TRY(imf_radar_thumbnail(&job->task, &setup->layout, &job->image, &job->detected, error));
    return imf_measure_targets(&job->task, &job->placement, setup, job->image.host, error);
}

const imf_radar_stage imf_stage_encode_radar = {
    {"encode", "image", "files", imf_radar_sink_params, .host_only = true}, prepare, .run = run};
