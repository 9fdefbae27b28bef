/* One frame of a camera plan. */
#include <stdlib.h>

#include "pipeline/frames/mosaic.h"

typedef struct imf_camera_frames {
    imf_mosaic mosaic;
    imf_output_kind kind;
} camera_frames;

void imf_camera_frames_drop(imform_plan *plan) {
    if (!plan->camera)
        return;
    imf_mosaic_free(&plan->camera->mosaic);
    free(plan->camera);
    plan->camera = NULL;
}

static const char *output_file(const imform_plan *plan) {
    return plan->output.files.count > 0 ? plan->output.files.items[0] : NULL;
}

/* Without --depth or a file, an array that is there decides the type. */
static imf_status choose_output(imform_plan *plan, imf_output_kind *kind, imf_error *error) {
    const imform_array *array = plan->output.array;
    const char *file = output_file(plan);
    if (plan->run.inputs.count > 1 || plan->output.files.count > 1)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "a plan develops one file into one picture; run it for each");
    if (imf_option_given(plan->options, "frames") || imf_option_given(plan->options, "name") ||
        imf_is_standard_stream(file))
        return IMF_FAIL(
            error, IMF_ERROR_USAGE,
            "--frames, --name and the output - are for batches; a plan makes one picture");
    IMF_TRY(imf_output_kind_read(&plan->run, file, kind, error));
    if (file)
        return imf_run_check_output(&plan->run, file, error);
    kind->sink = NULL;
    if (imf_placement_demands_gpu(&plan->run.placement, &imf_stage_encode))
        return IMF_FAIL(
            error, IMF_ERROR_USAGE,
            "--device encode=gpu: an array is not encoded; name an output file, or leave it out");
    if (imf_option_given(plan->options, "save-stage"))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--save-stage writes beside an output file; name one, or leave it out");
    if (array && array->data && !imf_option_given(plan->options, "depth"))
        kind->type = array->type == IMFORM_FLOAT32  ? IMF_F32
                     : array->type == IMFORM_UINT16 ? IMF_U16
                                                    : IMF_U8;
    return IMF_OK;
}

static imf_status place_and_read(imform_plan *plan, imf_frame_job *job, imf_error *error) {
    imf_run *run = &plan->run;
    imf_placement *placement = &job->settings.placement;
    double core_ms, gpu_ms;
    imf_frame_job_estimate(job, &core_ms, &gpu_ms);
    IMF_TRY(imf_run_place(run, &plan->task, core_ms / run->threads * plan->frames,
                          gpu_ms * plan->frames + imf_gpu_encoder_start_ms(run, job->output),
                          placement, error));
    const bool on_gpu = imf_placement_uses(placement, IMF_GPU);
    return imf_frame_job_read(job, on_gpu ? imf_run_gpu_memory(run, &run->context->gpu) : 0, error);
}

static imf_status advance(void *run, double done, imf_error *error) {
    return imf_run_progress(run, done, error);
}

static imform_array array_for(const imf_picture_format *format) {
    static const imform_type types[] = {IMFORM_UINT8, IMFORM_UINT16, IMFORM_FLOAT32};
    const bool colour = format->channels > 1;
    return (imform_array){.type = types[format->type],
                          .rank = 2 + colour,
                          .shape = {format->height, format->width, colour ? format->channels : 0}};
}

static imf_status make_picture(imform_plan *plan, imf_mosaic *mosaic, imf_error *error) {
    const imform_array result = array_for(&mosaic->pipeline.format);
    if (plan->output.array)
        IMF_TRY(imf_frame_open_output(plan, &result, error));
    mosaic->job.array = plan->output.array;
    IMF_TRY(imf_raw_pipeline_run(&mosaic->pipeline, &mosaic->job, error));
    return imf_run_progress(&plan->run, 1, error);
}

imf_status imf_camera_frame_run(imform_plan *plan, imf_error *error) {
    camera_frames *self = plan->camera = plan->camera ? plan->camera : calloc(1, sizeof *self);
    if (!self)
        return IMF_FAIL_MEMORY(error);
    imf_run *run = &plan->run;
    imf_mosaic *mosaic = &self->mosaic;
    IMF_TRY(choose_output(plan, &self->kind, error));
    if (imf_placement_uses(&run->placement, IMF_GPU))
        imf_run_start_gpu(run);
    imf_decoder_close(mosaic->job.decoder);
    mosaic->job = (imf_frame_job){
        .task = &plan->task,
        .output = &self->kind,
        .input = &mosaic->input,
        .path = output_file(plan),
        .settings = {.threads = run->threads, .memory = run->memory / 2, .output = self->kind.type},
        .recurs = true,
        .progress = advance,
        .owner = run};
    IMF_TRY(imf_mosaic_take(mosaic, plan, imf_host_reads_samples(run, &run->placement), error));
    IMF_TRY(place_and_read(plan, &mosaic->job, error));
    IMF_TRY(imf_raw_pipeline_plan(&mosaic->pipeline, &mosaic->job, error));
    if (!imf_option_flag(plan->options, "explain"))
        return make_picture(plan, mosaic, error);
    imf_raw_pipeline_describe(&mosaic->pipeline, &mosaic->job, imf_run_result(run));
    return IMF_OK;
}
