#include "pipeline/sar/stages/verify_steps.h"

#include <math.h>
#include <string.h>

#include "pipeline/sar/design/route.h"

enum { MOST_BLOCK_BYTES = 8 << 20 };

typedef struct {
    const imf_task *task;
    const imf_design *design;
    const imf_pulse_step *step;
    size_t sample_bytes, result_bytes; /* of one pulse */
    size_t block_pulses;
    imf_queue cpu, queue;    /* for the baseline, and for the chosen device */
    void *chosen, *baseline; /* the kernel's states */
    imf_complex *samples, *chosen_results, *baseline_results;
    imf_complex *device_samples, *device_results;
} step_check;

static imf_status begin_kernel(step_check *self, void **state, imf_queue *queue, imf_error *error) {
    const imf_pulse_kernel *kernel = self->step->kernel;
    IMF_TRY(imf_queue_alloc(&self->cpu, (void *)state, kernel->state_bytes + 1, error));
    IMF_TRY(imf_queue_clear(&self->cpu, *state, kernel->state_bytes, error));
    return kernel->begin(*state, self->design, queue, error);
}

static imf_status set_up(step_check *self, imf_error *error) {
    const imf_run *run = self->task->run;
    self->cpu = imf_queue_over(NULL, IMF_ISA_BASELINE, run->threads);
    self->block_pulses =
        IMF_MIN(run->memory / 8, (size_t)MOST_BLOCK_BYTES) / self->result_bytes + 1;
    const size_t samples = self->block_pulses * self->sample_bytes;
    const size_t results = self->block_pulses * self->result_bytes;
    IMF_TRY(imf_queue_alloc(&self->cpu, &self->samples, samples, error));
    IMF_TRY(imf_queue_alloc(&self->cpu, &self->chosen_results, results, error));
    IMF_TRY(imf_queue_alloc(&self->cpu, &self->baseline_results, results, error));
    IMF_TRY(begin_kernel(self, &self->baseline, &self->cpu, error));
    IMF_TRY(imf_queue_open(&self->queue, self->task, self->step->device, error));
    self->queue.task = NULL; /* The check's work is not the job's. */
    IMF_TRY(imf_queue_alloc(&self->queue, &self->device_samples, samples, error));
    IMF_TRY(imf_queue_alloc(&self->queue, &self->device_results, results, error));
    return begin_kernel(self, &self->chosen, &self->queue, error);
}

static imf_status run_as_chosen(step_check *self, size_t pulses, imf_error *error) {
    imf_queue *queue = &self->queue;
    const size_t samples = pulses * self->sample_bytes, results = pulses * self->result_bytes;
    IMF_TRY(
        imf_queue_copy(queue, imf_copy_of(self->device_samples, self->samples, samples), error));
    IMF_TRY(self->step->kernel->run(self->chosen, self->device_samples, pulses,
                                    self->device_results, error));
    IMF_TRY(imf_queue_copy(queue, imf_copy_of(self->chosen_results, self->device_results, results),
                           error));
    return imf_queue_finish(queue, error);
}

static imf_status compare_blocks(step_check *self, imf_measures *found, imf_error *error) {
    const imf_echoes *echoes = self->design->echoes;
    imf_run *run = self->task->run;
    IMF_TRY(set_up(self, error));
    for (size_t first = 0; first < echoes->pulse_count; first += self->block_pulses) {
        const size_t pulses = IMF_MIN(self->block_pulses, echoes->pulse_count - first);
        IMF_TRY(imf_run_poll(run, error));
        IMF_TRY(echoes->read(echoes->source, first, pulses, self->samples, error));
        IMF_TRY(run_as_chosen(self, pulses, error));
        IMF_TRY(self->step->kernel->run(self->baseline, self->samples, pulses,
                                        self->baseline_results, error));
        imf_add_differences(found, self->chosen_results, self->baseline_results,
                            pulses * self->result_bytes / sizeof(float), IMF_F32, run->isa);
    }
    return IMF_OK;
}

static const imf_stage *stage_named(const imf_job *job, const char *name) {
    const imf_stage *const *stage = job->stages;
    while (strcmp((*stage)->name, name) != 0)
        stage++;
    return *stage;
}

imf_status imf_compare_steps(const imf_task *task, const imf_placement *placement,
                             const imf_echoes *echoes, const imf_grid *grid, imf_findings *findings,
                             imf_error *error) {
    const imf_design_request request = imf_design_request_of(task->run, placement);
    imf_design design;
    imf_status status = imf_design_create(&design, &request, echoes, grid, error);
    const imf_route route = status == IMF_OK ? imf_route_of(&design) : (imf_route){0};
    for (int i = 0; status == IMF_OK && i + 1 < route.count; i++) {
        step_check check = {task, &design, &route.steps[i],
                            echoes->sample_count * sizeof(imf_complex), route.input_bytes[i + 1]};
        imf_measures found = {0};
        status = compare_blocks(&check, &found, error);
        imf_queue_close(&check.queue);
        imf_queue_close(&check.cpu);
        imf_findings_add(findings, stage_named(placement->job, route.steps[i].name), placement)
            ->difference = found.invalid        ? INFINITY
                           : found.max_abs == 0 ? 0
                                                : sqrt(found.error_energy / found.b_energy);
    }
    imf_design_free(&design);
    return status;
}
