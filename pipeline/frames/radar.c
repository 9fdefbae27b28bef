/* One frame of a radar plan. */
#include <stdlib.h>

#include "pipeline/core/thumbnail.h"
#include "pipeline/frames/frames.h"
#include "pipeline/sar/job.h"
#include "pipeline/sar/sinks/record.h"

typedef struct imf_radar_frames {
    imf_radar_job job;
    imform_array samples; /* that the collection reads */
} radar_frames;

void imf_radar_frames_drop(imform_plan *plan) {
    if (!plan->radar)
        return;
    imf_radar_job_free(&plan->radar->job);
    free(plan->radar);
    plan->radar = NULL;
}

/* Whether the image in an array is all that is asked for, so that the job can be kept. */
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
    if (!plan->radar || !plan->radar->job.repeats || !plan->input.array || !only_forms(plan))
        return false;
    const imform_array samples = samples_of(plan->input.array), *before = &plan->radar->samples;
    return imf_view_matches(&samples, before) &&
           imf_view_is_fortran(&samples) == imf_view_is_fortran(before);
}

static imf_status stage_samples(imform_plan *plan, imf_error *error) {
    imform_array *samples = &plan->radar->samples;
    return plan->input.array && !samples->data ? imf_frame_stage_input(plan, samples, error)
                                               : IMF_OK;
}

static imf_status prepare(imform_plan *plan, imf_error *error) {
    imf_radar_frames_drop(plan);
    radar_frames *self = plan->radar = calloc(1, sizeof *self);
    if (!self)
        return IMF_FAIL_MEMORY(error);
    imf_radar_job *job = &self->job;
    job->task = plan->task;
    job->array = plan->output.array;
    job->outputs = plan->output.files;
    if (job->outputs.count > 0)
        IMF_TRY(imf_check_radar_outputs(&plan->run, job->outputs, error));
    if (plan->input.array) {
        self->samples = samples_of(plan->input.array);
        plan->run.input_array = &self->samples;
    }
    job->repeats = plan->input.array && only_forms(plan);
    const bool measures_band =
        imf_option_given(plan->options, "traces") && !imf_option_given(plan->options, "band");
    if (measures_band)
        IMF_TRY(stage_samples(plan, error));
    IMF_TRY(imf_radar_job_open(job, error));
    job->repeats &=
        !job->setup.beam.measured && !measures_band; /* other samples may differ in those */
    return IMF_OK;
}

static void resume(imform_plan *plan) {
    radar_frames *self = plan->radar;
    imf_radar_job *job = &self->job;
    job->task = plan->task;
    job->array = plan->output.array;
    self->samples = samples_of(plan->input.array);
    imf_collection_forget_samples(&job->setup.collection);
    imf_task_detail(&job->task, "grid", imf_grid_record(&job->setup, plan->options, NULL));
}

/* Gives NULL unless the GPU can take the samples just as they lie there. */
static imf_status find_gpu_samples(imform_plan *plan, const imf_complex **samples,
                                   imf_error *error) {
    const imform_array *input = plan->input.array;
    const imf_radar_job *job = &plan->radar->job;
    const imf_collection *collection = &job->setup.collection;
    const imf_echoes *echoes = &collection->echoes;
    const imf_array *layout = &collection->parts[0].array;
    *samples = NULL;
    if (!imf_view_on_gpu(input) || !imf_view_is_packed(input) || layout->type != IMF_NUMBER_F32 ||
        !layout->is_complex || imf_option_flag(plan->options, "transpose") ||
        imf_collection_corrects(collection) || job->correction.echoes ||
        job->schedule.groups[1].device != IMF_GPU)
        return IMF_OK;
    const imf_complex *selected =
        (const imf_complex *)input->data + collection->skipped_pulses * echoes->sample_count;
    uint32_t peak;
    const imf_number_rows numbers = {selected, IMF_F32, 1,
                                     2 * echoes->pulse_count * echoes->sample_count};
    IMF_TRY(imf_view_peak(input, numbers, 1, &plan->peak_scratch, &peak, error));
    *samples = peak < IMF_PEAK_NOT_FINITE ? selected : NULL;
    return IMF_OK;
}

/* Lets the job take the samples where they lie on the GPU, if it can. */
static imf_status connect_gpu_samples(imform_plan *plan, imf_error *error) {
    imf_radar_job *job = &plan->radar->job;
    imf_echoes *echoes = &job->setup.collection.echoes;
    const bool was_fed_on_gpu = echoes->gpu_samples != NULL;
    IMF_TRY(find_gpu_samples(plan, &echoes->gpu_samples, error));
    if (was_fed_on_gpu != (echoes->gpu_samples != NULL)) {
        imf_formation_destroy(job->formation);
        job->formation = NULL;
    }
    return IMF_OK;
}

static imform_array array_for(const imf_radar_setup *setup) {
    const imf_array layout = imf_radar_image_layout(setup);
    imform_array array = {.type = IMFORM_COMPLEX64, .rank = layout.rank};
    memcpy(array.shape, layout.shape, sizeof array.shape);
    return array;
}

imf_status imf_radar_frame_run(imform_plan *plan, imf_error *error) {
    if (is_prepared(plan))
        resume(plan);
    else
        IMF_TRY(prepare(plan, error));
    imf_radar_job *job = &plan->radar->job;
    IMF_TRY(imf_radar_job_place(job, plan->frames, error));
    if (imf_option_flag(plan->options, "explain"))
        return imf_radar_job_run(job, error);
    const imform_array result = array_for(&job->setup);
    if (plan->output.array)
        IMF_TRY(imf_frame_open_output(plan, &result, error));
    if (!job->holds_image)
        IMF_TRY(connect_gpu_samples(plan, error));
    if (!job->setup.collection.echoes.gpu_samples)
        IMF_TRY(stage_samples(plan, error));
    return imf_radar_job_run(job, error);
}

bool imform_plan_grid(const imform_plan *plan, imform_axis axes[3]) {
    const imf_grid *grid = plan->radar ? &plan->radar->job.setup.layout : NULL;
    if (!grid || grid->voxels)
        return false;
    const imf_axis own[3] = {grid->x, grid->y, grid->z};
    for (int i = 0; i < 3; i++)
        axes[i] = (imform_axis){own[i].first, own[i].step, own[i].count};
    return true;
}
