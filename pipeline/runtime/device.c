#include "pipeline/runtime/device.h"

/* Creating a CUDA context and tearing it down at exit, as measured on an H100. */
static const double GPU_OVERHEAD_MS = 450;

/* A machine's ranks take its GPUs in turn. */
static int choose_gpu(imf_gpu_start *start, int index) {
    int count = 0;
    if (!start->by_local_rank)
        return index;
    if (imf_gpu_count(&count, &start->error) != IMF_OK || count == 0)
        return 0; /* opening it says why */
    start->sharers = IMF_DIV_UP(start->sharers - index % count, count);
    return index % count;
}

static void *start_gpu(void *argument) {
    IMF_RANGE("gpu-start");
    imf_run *run = argument;
    imf_gpu_start *start = &run->gpu_start;
    start->start_ms = imf_now_ms();
    const int index = choose_gpu(start, run->placement.gpu_index);
    start->status = imf_gpu_open(index, &run->context->gpu, &start->error);
    if (start->status != IMF_OK)
        imf_error_set(&start->error, "GPU %d is not usable: %s", index, start->error.message);
    start->end_ms = imf_now_ms();
    start->finished = true;
    return NULL;
}

void imf_run_start_gpu(imf_run *run) {
    imf_gpu_start *start = &run->gpu_start;
    pthread_mutex_lock(&start->lock);
    if (!start->begun) {
        start->begun = true;
        start->joinable = pthread_create(&start->thread, NULL, start_gpu, run) == 0;
        if (!start->joinable)
            start_gpu(run);
    }
    pthread_mutex_unlock(&start->lock);
}

void imf_run_resume_gpu(imf_run *run) {
    imf_gpu_start *start = &run->gpu_start;
    if (run->context->gpu_started && run->context->gpu.index == run->placement.gpu_index) {
        start->begun = start->recorded = true;
        start->finished = true;
    }
}

bool imf_run_gpu_start_finished(const imf_run *run) {
    return run->gpu_start.finished;
}

imf_status imf_run_gpu(imf_run *run, const imf_task *task, const imf_gpu **gpu, imf_error *error) {
    imf_gpu_start *start = &run->gpu_start;
    imf_run_start_gpu(run);
    imf_run_join_gpu_start(run);
    if (start->status != IMF_OK)
        return IMF_FAIL(error, start->status, "%s", start->error.message);
    pthread_mutex_lock(&start->lock);
    run->context->gpu_started = true;
    if (task && !start->recorded) {
        start->recorded = true;
        imf_task_record(task, (imf_work){.name = "gpu-start"}, IMF_GPU, start->start_ms,
                        start->end_ms - start->start_ms);
    }
    pthread_mutex_unlock(&start->lock);
    *gpu = &run->context->gpu;
    return imf_gpu_select(*gpu, error);
}

double imf_run_gpu_overhead_ms(const imf_run *run) {
    const bool paid = run->context->gpu_started || imf_placement_uses(&run->placement, IMF_GPU);
    return paid ? 0 : GPU_OVERHEAD_MS;
}

static bool auto_takes_gpu(imf_run *run, const imf_task *task, double cpu_ms, double gpu_ms) {
    const imf_gpu *gpu;
    imf_error cause = {"a GPU would not repay its start and copies"};
    if (cpu_ms > gpu_ms + imf_run_gpu_overhead_ms(run) &&
        imf_run_gpu(run, task, &gpu, &cause) == IMF_OK)
        return true;
    imf_run_note(run, "--device auto chose the CPU: %s", cause.message);
    return false;
}

imf_status imf_run_place(imf_run *run, const imf_task *task, double cpu_ms, double gpu_ms,
                         imf_placement *placement, imf_error *error) {
    const imf_gpu *gpu;
    *placement = run->placement;
    if (imf_placement_uses(placement, IMF_GPU))
        IMF_TRY(imf_run_gpu(run, task, &gpu, error));
    if (!imf_placement_uses(placement, IMF_AUTO))
        return IMF_OK;
    const bool on_gpu = !run->gpu_given_up && auto_takes_gpu(run, task, cpu_ms, gpu_ms);
    imf_placement_resolve(placement, on_gpu ? IMF_GPU : IMF_CPU);
    return IMF_OK;
}

imf_status imf_run_attempt(imf_run *run, imf_placement *placement, imf_attempt_fn *attempt,
                           void *work, imf_error *error) {
    const imf_status status = attempt(work, false, error);
    if (status != IMF_ERROR_DEVICE || run->needs_gpu ||
        imf_placement_uses(&run->placement, IMF_GPU))
        return status;
    run->gpu_given_up = true;
    imf_run_warn(run, "--device auto carries on with the CPU: %s", error->message);
    if (placement) {
        *placement = run->placement;
        imf_placement_resolve(placement, IMF_CPU);
    }
    return attempt(work, true, error);
}

size_t imf_run_gpu_memory(const imf_run *run, const imf_gpu *gpu) {
    const size_t usable = gpu->free_memory / 8 * 7; /* the rest is for code and FFT plans */
    if (imf_option_given(run->options, "gpu-memory"))
        return IMF_MIN((size_t)imf_option_integer(run->options, "gpu-memory"), usable);
    return imf_option_given(run->options, "memory")
               ? IMF_MIN(run->memory, usable)
               : usable / (size_t)IMF_MAX(run->gpu_start.sharers, 1);
}
