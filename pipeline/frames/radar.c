/* One frame of a radar plan. */
#include <stdlib.h>

#include "pipeline/frames/frames.h"
#include "pipeline/html/thumbnail.h"
#include "pipeline/sar/job.h"

typedef struct imf_radar_frames {
    imf_radar_job job;
    imform_array samples; /* that the collection reads */
    bool reusable;
    imf_formation *formation;
    bool fed_on_gpu; /* the formation was */
} radar_frames;

void imf_radar_frames_drop(imform_plan *plan) {
    if (!plan->radar)
        return;
    imf_formation_drop(&plan->radar->formation);
    imf_radar_job_free(&plan->radar->job);
    free(plan->radar);
    plan->radar = NULL;
}

/* Whether the image is all that is asked for. Anything more is left to the whole job. */
static bool only_forms(const imform_plan *plan) {
    const imform_options *options = plan->options;
    return plan->output.files.count == 0 && !imf_option_flag(options, "explain") &&
           !imf_option_flag(options, "autofocus") && !imf_option_flag(options, "verify") &&
           !imf_option_given(options, "point-target") && imf_thumbnail_step(&plan->task, 1, 1) == 0;
}

static bool is_read_in_place(const imform_array *samples) {
    return !imf_view_on_gpu(samples) &&
           (imf_view_is_packed(samples) || imf_view_is_fortran(samples));
}

/* The layout in which the collection sees the input. Without data, it is still to be staged. */
static imform_array samples_of(const imform_array *input) {
    return is_read_in_place(input) ? *input : imf_view_packed_at(input, NULL);
}

static bool is_prepared(const imform_plan *plan) {
    if (!plan->radar || !plan->radar->reusable || !plan->input.array || !only_forms(plan))
        return false;
    const imform_array samples = samples_of(plan->input.array), *before = &plan->radar->samples;
    return imf_view_matches(&samples, before) &&
           imf_view_is_fortran(&samples) == imf_view_is_fortran(before);
}

static imf_status prepare(imform_plan *plan, imf_error *error) {
    imf_radar_frames_drop(plan);
    radar_frames *self = plan->radar = calloc(1, sizeof *self);
    if (!self)
        return IMF_FAIL_MEMORY(error);
    imf_radar_job *job = &self->job;
    job->task = plan->task;
    job->outputs = plan->output.files;
    if (job->outputs.count > 0)
        IMF_TRY(imf_check_radar_outputs(&plan->run, job->outputs, &job->needs, error));
    if (plan->input.array) {
        self->samples = samples_of(plan->input.array);
        plan->run.input_array = &self->samples;
    }
    self->reusable = plan->input.array && only_forms(plan);
    return imf_radar_job_prepare(job, error);
}

static imf_status resume(imform_plan *plan, imf_error *error) {
    radar_frames *self = plan->radar;
    imf_radar_job *job = &self->job;
    job->task = plan->task;
    self->samples = samples_of(plan->input.array);
    imf_collection_forget_samples(&job->scene.collection);
    imf_task_detail(&job->task, "grid", imf_grid_record(&job->scene, plan->options, NULL));
    double cpu_ms, gpu_ms;
    imf_form_estimate(&plan->run, &job->scene.collection.echoes, &job->scene.grid, &cpu_ms,
                      &gpu_ms);
    const imf_placement before = job->placement;
    IMF_TRY(imf_frame_place(plan, cpu_ms, gpu_ms, &job->placement, error));
    if (!imf_same_placement(&before, &job->placement))
        imf_formation_drop(&self->formation);
    return IMF_OK;
}

static imf_status stage_samples(imform_plan *plan, imf_error *error) {
    imform_array *samples = &plan->radar->samples;
    return plan->input.array && !samples->data ? imf_frame_stage_input(plan, samples, error)
                                               : IMF_OK;
}

static imf_number_rows numbers_of(const imf_complex *values, size_t count) {
    return (imf_number_rows){values, IMF_F32, 1, 2 * count};
}

/* Gives NULL unless the GPU can take the samples just as they lie there. */
static imf_status find_gpu_samples(imform_plan *plan, const imf_complex **samples,
                                   imf_error *error) {
    const imform_array *input = plan->input.array;
    const imf_radar_job *job = &plan->radar->job;
    const imf_collection *collection = &job->scene.collection;
    const imf_echoes *echoes = &collection->echoes;
    const imf_stage *first = echoes->range_step == 0 ? &imf_stage_compress : &imf_stage_backproject;
    const imf_array *layout = &collection->parts[0].array;
    *samples = NULL;
    if (!imf_view_on_gpu(input) || !imf_view_is_packed(input) || layout->type != IMF_NUMBER_F32 ||
        !layout->is_complex || imf_option_flag(plan->options, "transpose") ||
        imf_collection_corrects(collection) || job->correction.echoes ||
        imf_placement_of(&job->placement, first) != IMF_GPU)
        return IMF_OK;
    const imf_complex *selected =
        (const imf_complex *)input->data + collection->skipped_pulses * echoes->sample_count;
    uint32_t peak;
    IMF_TRY(imf_frame_peak(plan, input,
                           numbers_of(selected, echoes->pulse_count * echoes->sample_count), &peak,
                           error));
    *samples = peak < IMF_PEAK_NOT_FINITE ? selected : NULL;
    return IMF_OK;
}

/* An image on the GPU comes to the host only if something is wrong with it. */
static imf_status check_image(imform_plan *plan, const imf_complex *image, bool on_gpu,
                              imf_error *error) {
    imf_radar_job *job = &plan->radar->job;
    const imform_array *output = plan->output.array;
    if (on_gpu) {
        uint32_t peak;
        IMF_TRY(imf_frame_peak(plan, output, numbers_of(image, imf_grid_points(&job->scene.grid)),
                               &peak, error));
        if (peak > 0 && peak < IMF_PEAK_NOT_FINITE)
            return IMF_OK;
        IMF_TRY(imf_host_buffer_fit(&plan->staged_output, imf_view_bytes(output), 0, error));
        IMF_TRY(imf_view_read(output, plan->staged_output.data, error));
    }
    imf_radar_job_warn_if_unsound(job, on_gpu ? plan->staged_output.data : image);
    return IMF_OK;
}

static imf_status form(imform_plan *plan, imf_error *error) {
    radar_frames *self = plan->radar;
    imf_radar_job *job = &self->job;
    const imform_array *output = plan->output.array;
    const bool direct = imf_view_is_packed(output) &&
                        (uintptr_t)output->data % sizeof(imf_complex) == 0 &&
                        (!imf_view_on_gpu(output) ||
                         imf_placement_of(&job->placement, &imf_stage_backproject) == IMF_GPU);
    if (!direct)
        IMF_TRY(imf_host_buffer_fit(&plan->staged_output, imf_view_bytes(output), 0, error));
    imf_radar_frame frame = {.image = direct ? output->data : plan->staged_output.data};
    IMF_TRY(find_gpu_samples(plan, &frame.gpu_samples, error));
    if (!frame.gpu_samples)
        IMF_TRY(stage_samples(plan, error));
    if (self->fed_on_gpu != (frame.gpu_samples != NULL))
        imf_formation_drop(&self->formation);
    self->fed_on_gpu = frame.gpu_samples != NULL;
    IMF_TRY(imf_form_frame(&self->formation, &job->task, &job->placement,
                           &job->scene.collection.echoes, &job->scene.grid, frame, error));
    imf_collection_report_samples(&job->scene.collection, &job->task);
    IMF_TRY(check_image(plan, frame.image, direct && imf_view_on_gpu(output), error));
    return direct ? IMF_OK : imf_frame_deliver(plan, frame.image, error);
}

static imform_array array_for(const imf_radar_scene *scene) {
    const imf_array layout = imf_radar_image_layout(scene);
    imform_array array = {.type = IMFORM_COMPLEX64, .rank = layout.rank};
    memcpy(array.shape, layout.shape, sizeof array.shape);
    return array;
}

imf_status imf_radar_frame_run(imform_plan *plan, imf_error *error) {
    IMF_TRY(is_prepared(plan) ? resume(plan, error) : prepare(plan, error));
    imf_radar_job *job = &plan->radar->job;
    if (imf_option_flag(plan->options, "explain"))
        return imf_radar_job_run(job, error);
    const imform_array result = array_for(&job->scene);
    if (plan->output.array)
        IMF_TRY(imf_frame_open_output(plan, &result, error));
    if (only_forms(plan))
        return form(plan, error);
    IMF_TRY(stage_samples(plan, error));
    IMF_TRY(imf_radar_job_run(job, error));
    if (plan->output.array)
        IMF_TRY(imf_frame_deliver(plan, job->image.host, error));
    imf_radar_image_free(&job->image);
    return IMF_OK;
}

bool imform_plan_grid(const imform_plan *plan, imform_axis axes[3]) {
    const imf_grid *grid = plan->radar ? &plan->radar->job.scene.layout : NULL;
    if (!grid || grid->voxels)
        return false;
    const imf_axis own[3] = {grid->x, grid->y, grid->z};
    for (int i = 0; i < 3; i++)
        axes[i] = (imform_axis){own[i].first, own[i].step, own[i].count};
    return true;
}
