/* Starting a run's GPU, and deciding what `auto` means. CUDA is not touched until one of these
 * needs it. */
#ifndef IMF_PIPELINE_RUNTIME_DEVICE_H
#define IMF_PIPELINE_RUNTIME_DEVICE_H

#include "pipeline/core/run.h"

/* Begins the start on a thread of its own, so that it hides behind reading and decoding. */
void imf_run_start_gpu(imf_run *run);
/* Takes over the GPU that the context's last run started, if this run names the same. */
void imf_run_resume_gpu(imf_run *run);
/* Whether imf_run_gpu would return at once. */
bool imf_run_gpu_start_finished(const imf_run *run);
/* Starts the GPU if need be, waits for it, and selects it for the calling thread. The first `task`
 * to ask gets the start's time on its gpu-start row; it may be NULL. */
imf_status imf_run_gpu(imf_run *run, const imf_task *task, const imf_gpu **gpu, imf_error *error);

/* What starting and later releasing the GPU would still add to this run, in milliseconds. */
double imf_run_gpu_overhead_ms(const imf_run *run);

/* Gives the run's placement with `auto` resolved, from the job's estimates of the time that its
 * kernels need on each device (copies included, the start not). If the result uses the GPU, the GPU
 * has started. Fails if one that was asked for by name is not usable; notes why `auto` chose the
 * CPU when it does. */
imf_status imf_run_place(imf_run *run, const imf_task *task, double cpu_ms, double gpu_ms,
                         imf_placement *placement, imf_error *error);

/* `again` is true on the second attempt, which must first drop what the first one left. */
typedef imf_status imf_attempt_fn(void *work, bool again, imf_error *error);
/* The one way back to the CPU. If `attempt` fails on a GPU that only `auto` chose, this warns,
 * keeps the rest of the run on the CPU, moves `placement` there unless it is NULL, and calls
 * `attempt` once more. */
imf_status imf_run_attempt(imf_run *run, imf_placement *placement, imf_attempt_fn *attempt,
                           void *work, imf_error *error);

/* The budget for the GPU's memory: the run's, within what is free. */
size_t imf_run_gpu_memory(const imf_run *run, const imf_gpu *gpu);

/* For the allocations, plans and rehearsals that belong on the gpu-start row. */
static inline void imf_task_record_gpu_start(const imf_task *task, double start_ms) {
    imf_task_record(task, (imf_work){.name = "gpu-start"}, IMF_GPU, start_ms,
                    imf_now_ms() - start_ms);
}

#endif
