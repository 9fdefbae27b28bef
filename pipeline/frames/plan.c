/* imform_plan: each frame is a run of its own, over executors that stay. */
#include <stdlib.h>

#include "pipeline/core/jobs.h"
#include "pipeline/core/outputs.h"
#include "pipeline/frames/frames.h"

imform_plan *imform_plan_create(imform_context *context, const imform_options *options) {
    imform_plan *plan = context && options ? malloc(sizeof *plan) : NULL;
    if (plan)
        *plan = (imform_plan){context, options, .store.lock = PTHREAD_MUTEX_INITIALIZER};
    return plan;
}

static void drop_kept(imform_plan *plan) {
    imf_camera_frames_drop(plan);
    imf_radar_frames_drop(plan);
    for (size_t i = 0; i < IMF_COUNT(plan->store.items); i++) {
        free(plan->store.items[i]);
        plan->store.items[i] = NULL;
    }
    imf_buffer_free(&plan->staged_input);
    imf_buffer_free(&plan->staged_output);
    imf_buffer_free(&plan->peak_scratch);
}

void imform_plan_destroy(imform_plan *plan) {
    if (!plan)
        return;
    drop_kept(plan);
    pthread_mutex_destroy(&plan->store.lock);
    free(plan);
}

void imform_plan_on_allocate(imform_plan *plan, imform_allocate_fn *callback, void *user) {
    plan->allocate = callback;
    plan->allocate_user = user;
}

/* An array on a GPU decides which GPU is used, and that `auto` uses it. */
static imf_status follow_arrays(imform_plan *plan, imf_error *error) {
    imf_placement *placement = &plan->run.placement;
    bool fixed = strchr(imf_option_text(plan->options, "device"), ':') != NULL;
    const imform_array *arrays[] = {plan->input.array, plan->output.array};
    for (size_t i = 0; i < IMF_COUNT(arrays); i++) {
        if (!imf_view_on_gpu(arrays[i]))
            continue;
        if (arrays[i]->gpu < 0 || (fixed && arrays[i]->gpu != placement->gpu_index))
            return IMF_FAIL(
                error, IMF_ERROR_USAGE,
                "an array is on GPU %d, but the job runs on GPU %d; use one GPU for all",
                arrays[i]->gpu, placement->gpu_index);
        fixed = plan->run.needs_gpu = true;
        placement->gpu_index = arrays[i]->gpu;
        imf_placement_resolve(placement, IMF_GPU);
    }
    return IMF_OK;
}

static imf_status check_request(const imform_plan *plan, imf_error *error) {
    if ((plan->input.array != NULL) == (plan->input.files.count > 0))
        return IMF_FAIL(error, IMF_ERROR_USAGE, "give either files or an array as the input");
    if (!plan->output.array && plan->output.files.count == 0 &&
        !imf_option_flag(plan->options, "explain"))
        return IMF_FAIL(error, IMF_ERROR_USAGE, "give files or an array as the output");
    return plan->input.array ? imf_about(plan->run.inputs.items[0],
                                         imf_view_check(plan->input.array, error), error)
                             : IMF_OK;
}

static imf_status begin_frame(imform_plan *plan, const imf_job *job) {
    static const char *const mosaic = "<mosaic>", *const bytes = "<bytes>",
                             *const samples = "<samples>";
    const imform_array *array = plan->input.array;
    const bool is_file = array && array->rank == 1 && array->type == IMFORM_UINT8;
    const imform_paths inputs = array ? (imform_paths){job == &imf_job_sar ? &samples
                                                       : is_file           ? &bytes
                                                                           : &mosaic,
                                                       1}
                                      : plan->input.files;
    imf_run *run = &plan->run;
    const bool same_options = plan->begun && plan->revision == plan->options->revision;
    plan->begun = false;
    IMF_TRY(same_options ? imf_run_begin_again(run, inputs)
                         : imf_run_begin(run, plan->context, job, plan->options, inputs));
    IMF_TRY(check_request(plan, &run->error));
    IMF_TRY(imf_run_check_output_list(run, plan->output.files, &run->error));
    IMF_TRY(follow_arrays(plan, &run->error));
    if (!same_options || plan->gpu_index != run->placement.gpu_index)
        drop_kept(plan);
    plan->begun = true;
    plan->revision = plan->options->revision;
    plan->gpu_index = run->placement.gpu_index;
    plan->frames++;
    run->store = &plan->store;
    run->gpu_given_up = plan->gpu_given_up;
    if (plan->frames > 1) /* the first frame finds how much of the GPU's memory is free */
        imf_run_resume_gpu(run);
    const imform_paths outputs = plan->output.files;
    return imf_task_add(&plan->task, run, inputs.items[0], outputs.count ? outputs.items[0] : NULL,
                        &run->error);
}

static imf_status run_frame(void *work, bool again, imf_error *error) {
    imform_plan *plan = work;
    if (again)
        drop_kept(plan);
    const imf_gpu *gpu;
    if (plan->run.needs_gpu)
        IMF_TRY(imf_run_gpu(&plan->run, &plan->task, &gpu, error));
    IMF_TRY(imf_view_await(plan->input.array, error));
    return plan->options->job == &imf_job_sar ? imf_radar_frame_run(plan, error)
                                              : imf_camera_frame_run(plan, error);
}

imform_status imform_plan_run(imform_plan *plan, imform_input input, imform_output output) {
    const bool radar = plan->options->job == &imf_job_sar;
    const imf_job *job = radar ? &imf_job_sar : &imf_job_raw;
    imf_run *run = &plan->run;
    plan->input = input;
    plan->output = output;
    plan->allocated = false;
    imf_status status = begin_frame(plan, job);
    if (status == IMF_OK) {
        status = imf_run_attempt(run, NULL, run_frame, plan, &run->error);
        plan->gpu_given_up = run->gpu_given_up ||
                             (imf_run_gpu_start_finished(run) && run->gpu_start.status != IMF_OK);
        imf_task_finish(&plan->task, status, &run->error);
        if (status != IMF_OK)
            drop_kept(plan);
        if (status == IMF_ERROR_INPUT)
            status = IMF_OK; /* the failed entry makes the run fail */
    }
    const imform_status outcome = imf_run_end(run, status);
    if (outcome != IMFORM_OK && plan->allocated)
        imform_array_free(output.array);
    return outcome;
}
