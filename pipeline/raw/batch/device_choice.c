#include "pipeline/raw/batch/device_choice.h"

#include <math.h>

#include "pipeline/raw/develop/frame_job.h"
#include "pipeline/runtime/device.h"

static bool gpu_is_named(const imf_device_choice *choice) {
    return imf_placement_uses(&choice->run->placement, IMF_GPU);
}

double imf_gpu_saving_ms(const imf_workload *work) {
    const double each = work->core_ms / work->threads - work->gpu_ms;
    return each * fmax(work->files_left / work->files_at_once, 1);
}

static void *start_encoder(void *argument) {
    const imf_device_choice *choice = argument;
    const imf_gpu *gpu;
    imf_error unused; /* The files that need the GPU say what is wrong with it. */
    if (imf_run_gpu(choice->run, NULL, &gpu, &unused) == IMF_OK)
        choice->encoder->start(gpu);
    return NULL;
}

void imf_device_choice_foresee(imf_device_choice *choice, const imf_output_kind *output,
                               double bytes) {
    const double least_core_ms_a_byte = 4e-6;
    imf_run *run = choice->run;
    const double encoder_ms = imf_gpu_encoder_start_ms(run, output);
    choice->overhead_ms += encoder_ms;
    const bool repays = imf_placement_uses(&run->placement, IMF_AUTO) &&
                        bytes * least_core_ms_a_byte / run->threads > choice->overhead_ms;
    if (bytes == 0 || !(repays || gpu_is_named(choice)))
        return;
    imf_run_start_gpu(run);
    if (encoder_ms == 0 || imf_option_flag(run->options, "explain"))
        return;
    choice->encoder = imf_output_gpu_encoder(output);
    if (pthread_create(&choice->starter, NULL, start_encoder, choice) != 0)
        choice->encoder = NULL;
}

void imf_device_choice_join(imf_device_choice *choice) {
    if (choice->encoder)
        pthread_join(choice->starter, NULL);
    choice->encoder = NULL;
}

void imf_device_choice_weigh(imf_device_choice *choice, const imf_workload *work) {
    imf_run *run = choice->run;
    if (gpu_is_named(choice) || !imf_placement_uses(&run->placement, IMF_AUTO))
        return;
    choice->weighed = true;
    if (!choice->gpu_wanted && imf_gpu_saving_ms(work) > choice->overhead_ms) {
        imf_run_start_gpu(run);
        choice->gpu_wanted = true;
    }
}

static bool auto_takes_gpu(imf_device_choice *choice, const imf_task *task,
                           const imf_workload *work, const imf_gpu **gpu) {
    const double saving_ms = work->core_ms / work->threads - work->gpu_ms;
    /* A plan is for the whole batch, not for the files that come up while the GPU starts. */
    const bool ready =
        imf_run_gpu_start_finished(choice->run) || imf_option_flag(choice->run->options, "explain");
    /* On average, half of the start is still to come. */
    if (!choice->gpu_wanted || choice->run->gpu_given_up ||
        saving_ms <= (ready ? 0 : choice->overhead_ms / 2))
        return false;
    imf_error cause;
    if (imf_run_gpu(choice->run, task, gpu, &cause) == IMF_OK)
        return true;
    *gpu = NULL;
    choice->run->gpu_given_up = true;
    imf_run_note(choice->run, "--device auto chose the CPU: %s", cause.message);
    return false;
}

imf_status imf_device_choice_place(imf_device_choice *choice, const imf_task *task,
                                   const imf_workload *work, imf_placement *placement,
                                   const imf_gpu **gpu, imf_error *error) {
    *gpu = NULL;
    *placement = choice->run->placement;
    if (gpu_is_named(choice))
        IMF_TRY(imf_run_gpu(choice->run, task, gpu, error));
    const bool on_gpu = *gpu || auto_takes_gpu(choice, task, work, gpu);
    imf_placement_resolve(placement, on_gpu ? IMF_GPU : IMF_CPU);
    if (on_gpu)
        choice->gpu_used = true;
    return IMF_OK;
}

imf_device_choice imf_device_choice_begin(imf_run *run) {
    if (imf_placement_uses(&run->placement, IMF_GPU))
        imf_run_start_gpu(run);
    return (imf_device_choice){.run = run, .overhead_ms = imf_run_gpu_overhead_ms(run)};
}

imf_status imf_device_choice_end(imf_device_choice *choice, imf_error *error) {
    const imf_gpu *gpu;
    if (gpu_is_named(choice) && !choice->gpu_used)
        return imf_run_gpu(choice->run, NULL, &gpu, error);
    if (!choice->weighed || choice->gpu_used || choice->run->gpu_given_up)
        return IMF_OK;
    imf_error reason = {"a GPU would not repay its start and copies"};
    if (choice->gpu_wanted && imf_run_gpu(choice->run, NULL, &gpu, &reason) == IMF_OK)
        imf_error_set(&reason, "it had taken on every file before the GPU was ready");
    imf_run_note(choice->run, "--device auto chose the CPU: %s", reason.message);
    return IMF_OK;
}
