#include "pipeline/sar/stages/verify_profiles.h"

#include "pipeline/sar/design/compressor.h"
#include "pipeline/verify/findings.h"

enum { MOST_BLOCK_BYTES = 8 << 20 };

typedef struct {
    const imf_task *task;
    imf_run *run;
    imf_design design;
    imf_queue cpu, queue; /* for the baseline, and for the chosen device */
    imf_compressor chosen, baseline;
    size_t block_pulses, sample_bytes, profile_bytes; /* the last two of one pulse */
    imf_complex *samples, *chosen_profiles, *baseline_profiles;
    imf_complex *device_samples, *device_profiles;
} profile_check;

static imf_status set_up(profile_check *self, imf_error *error) {
    imf_run *run = self->run;
    self->cpu = imf_queue_over(NULL, IMF_ISA_BASELINE, run->threads);
    self->sample_bytes = self->design.echoes->sample_count * sizeof(imf_complex);
    self->profile_bytes = self->design.backprojection.stride * sizeof(imf_complex);
    self->block_pulses =
        IMF_MIN(run->memory / 8, (size_t)MOST_BLOCK_BYTES) / self->profile_bytes + 1;
    const size_t samples = self->block_pulses * self->sample_bytes;
    const size_t profiles = self->block_pulses * self->profile_bytes;
    IMF_TRY(imf_queue_alloc(&self->cpu, &self->samples, samples, error));
    IMF_TRY(imf_queue_alloc(&self->cpu, &self->chosen_profiles, profiles, error));
    IMF_TRY(imf_queue_alloc(&self->cpu, &self->baseline_profiles, profiles, error));
    IMF_TRY(imf_compression.begin(&self->baseline, &self->design, &self->cpu, error));
    IMF_TRY(imf_queue_open(&self->queue, self->task, self->design.request.compress_device, error));
    self->queue.task = NULL; /* The check's work is not the job's. */
    IMF_TRY(imf_queue_alloc(&self->queue, &self->device_samples, samples, error));
    IMF_TRY(imf_queue_alloc(&self->queue, &self->device_profiles, profiles, error));
    return imf_compression.begin(&self->chosen, &self->design, &self->queue, error);
}

static imf_status compress_as_chosen(profile_check *self, size_t pulses, imf_error *error) {
    imf_queue *queue = &self->queue;
    const size_t samples = pulses * self->sample_bytes, profiles = pulses * self->profile_bytes;
    IMF_TRY(
        imf_queue_copy(queue, imf_copy_of(self->device_samples, self->samples, samples), error));
    IMF_TRY(imf_compression.run(&self->chosen, self->device_samples, pulses, self->device_profiles,
                                error));
    IMF_TRY(imf_queue_copy(
        queue, imf_copy_of(self->chosen_profiles, self->device_profiles, profiles), error));
    return imf_queue_finish(queue, error);
}

static imf_status compare_blocks(profile_check *self, imf_measures *found, imf_error *error) {
    const imf_echoes *echoes = self->design.echoes;
    IMF_TRY(set_up(self, error));
    for (size_t first = 0; first < echoes->pulse_count; first += self->block_pulses) {
        const size_t pulses = IMF_MIN(self->block_pulses, echoes->pulse_count - first);
        IMF_TRY(imf_run_poll(self->run, error));
        IMF_TRY(echoes->read(echoes->source, first, pulses, self->samples, error));
        IMF_TRY(compress_as_chosen(self, pulses, error));
        IMF_TRY(imf_compression.run(&self->baseline, self->samples, pulses, self->baseline_profiles,
                                    error));
        imf_add_differences(found, self->chosen_profiles, self->baseline_profiles,
                            pulses * self->profile_bytes / sizeof(float), IMF_F32, self->run->isa);
    }
    return IMF_OK;
}

imf_status imf_compare_profiles(const imf_task *task, const imf_placement *placement,
                                const imf_echoes *echoes, const imf_grid *grid, imf_measures *found,
                                imf_error *error) {
    const imf_design_request request = imf_design_request_of(task->run, placement);
    profile_check self = {task, task->run};
    imf_status status = imf_design_create(&self.design, &request, echoes, grid, error);
    if (status == IMF_OK)
        status = compare_blocks(&self, found, error);
    imf_queue_close(&self.queue);
    imf_queue_close(&self.cpu);
    imf_design_free(&self.design);
    return status;
}
