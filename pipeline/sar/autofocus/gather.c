#include "pipeline/sar/autofocus/gather.h"

#include "pipeline/core/run_gpu.h"
#include "pipeline/sar/form/executor.h"

/* Low enough for the least upsampling, with which a chip spans the most resolution cells. */
static const double ACCURACY_DB = 20;

typedef struct {
    imf_gathering *job;
    int threads;
    imf_chip_cutting on_gpu; /* for one block */
    size_t done, last;       /* pulses so far, and in the last block */
} gatherer;

static imf_status take(void *owner, const imf_pulse_block *block, const imf_gpu_stream *stream,
                       imf_error *error) {
    __typeof__(&imf_cut_chips_gpu) const launch = IMF_GPU_ENTRY(imf_cut_chips_gpu);
    gatherer *self = owner;
    imf_chip_cutting cutting = self->job->cutting;
    cutting.chips += self->done;
    self->last = block->count;
    self->done += block->count;
    if (stream && launch)
        return launch(&self->job->constants, block, &self->on_gpu, stream, error);
    imf_cut_chips_cpu(&self->job->constants, block, &cutting, self->threads);
    return IMF_OK;
}

static imf_status fetch(void *owner, const imf_gpu_stream *stream, imf_error *error) {
    const gatherer *self = owner;
    const imf_chip_cutting *host = &self->job->cutting;
    return imf_gpu_copy_rows(stream, host->chips + (self->done - self->last),
                             host->stride * sizeof(imf_chip), self->on_gpu.chips,
                             self->on_gpu.stride * sizeof(imf_chip), self->last * sizeof(imf_chip),
                             (size_t)host->count, error);
}

static imf_status stream_pulses(imf_task *task, gatherer *self, const imf_design *design,
                                imf_error *error) {
    const imf_gathering *job = self->job;
    const imf_profile_sink sink = {take, fetch, (size_t)job->cutting.count * sizeof(imf_chip),
                                   self};
    imf_execution execution = {task, design, .progress_to = 1, .sink = &sink};
    if (job->device == IMF_GPU || (job->compress_device == IMF_GPU && design->compresses))
        IMF_TRY(imf_run_gpu(task->run, task, &execution.gpu, error));
    const size_t gpu_half = execution.gpu ? imf_run_gpu_memory(task->run, execution.gpu) / 2 : 0;
    execution.block_pulses = imf_blocking_for(design, job->memory, gpu_half).block_pulses;
    if (job->device == IMF_GPU) {
        const double start_ms = imf_now_ms();
        execution.block_pulses = self->on_gpu.stride =
            IMF_CLAMP(gpu_half / sink.bytes_a_pulse, 1, execution.block_pulses);
        IMF_TRY(imf_gpu_alloc((void **)&self->on_gpu.chips,
                              execution.block_pulses * sink.bytes_a_pulse, error));
        imf_task_record_gpu_start(task, start_ms);
    }
    return imf_execute(&execution, error);
}

imf_status imf_gather(imf_task *task, imf_gathering *job, imf_error *error) {
    const imf_grid list = {
        {0, 1, (size_t)job->cutting.count}, {0, 1, 1}, {0, 1, 1}, .voxels = job->cutting.points[0]};
    const imf_lookup lookup = job->echoes->range_step != 0 ? IMF_LOOKUP_LINEAR : IMF_LOOKUP_CUBIC;
    const imf_design_request request = {.accuracy_db = ACCURACY_DB,
                                        .barred_models = ~(1u << IMF_MODEL_EXACT),
                                        .barred_lookups = ~(1u << lookup),
                                        .compress_device = job->compress_device,
                                        .backproject_device = job->device,
                                        .threads = task->run->threads};
    gatherer self = {job, task->run->threads, job->cutting};
    self.on_gpu.chips = NULL;
    imf_design design;
    imf_status status = imf_design_create(&design, &request, job->echoes, &list, error);
    job->constants = design.backprojection;
    if (status == IMF_OK)
        status = stream_pulses(task, &self, &design, error);
    imf_gpu_free(self.on_gpu.chips);
    imf_design_free(&design);
    return status;
}
