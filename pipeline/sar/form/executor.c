#include "pipeline/sar/form/executor.h"

#include <stdlib.h>

#include "pipeline/sar/form/feed.h"

static const size_t PADDING_BYTES = IMF_PROFILE_PADDING * sizeof(imf_complex);

/* Room on the GPU for one block as it arrives. */
typedef struct {
    imf_pulse_block block;
    imf_fence arrived, used;
} upload_slot;

/* A step of the route, set up on its device. */
typedef struct {
    upload_slot slots[IMF_UPLOAD_SLOTS]; /* if its blocks come from the host */
    imf_complex *downloaded;             /* if they come from the GPU */
    void *state;
    imf_complex *output;
} station;

struct imf_executor {
    const imf_task *task;
    const imf_pass *pass;
    const imf_echoes *echoes;
    imf_route route;
    imf_feed feed;
    imf_queue queues[2]; /* for the kernels, by device */
    imf_queue uploads;
    station stations[IMF_MOST_ROUTE_STEPS];
    imf_pass_state method;
};

static bool is_uploaded_to(const imf_executor *self, int step) {
    return step < self->route.count && self->route.steps[step].device == IMF_GPU &&
           imf_route_crosses(&self->route, step);
}

/* ---- One block ---- */

/* Makes `block` the copy in the slot. */
static imf_status upload(imf_executor *self, upload_slot *slot, size_t pulse_bytes,
                         imf_pulse_block *block, imf_error *error) {
    IMF_RANGE("upload");
    imf_queue *queue = &self->uploads;
    const imf_pulse_block *there = &slot->block;
    const size_t count = block->count;
    const imf_copy parts[] = {
        imf_copy_of((void *)there->pulses, block->pulses, count * sizeof(imf_pulse)),
        imf_copy_of((void *)there->couplings, block->couplings, count * sizeof(imf_coupling)),
        imf_copy_of((void *)there->beams, block->beams, count * sizeof(imf_beam)),
        imf_copy_of((void *)there->profiles, block->profiles, count * pulse_bytes)};
    IMF_TRY(imf_queue_await(queue, &slot->used, error));
    IMF_TRY(imf_queue_begin(queue, error));
    for (size_t i = 0; i < IMF_COUNT(parts); i++)
        if (parts[i].source)
            IMF_TRY(imf_queue_copy(queue, parts[i], error));
    IMF_TRY(imf_queue_end(queue, (imf_work){"upload", (double)(count * pulse_bytes), "B"}, error));
    IMF_TRY(imf_queue_signal(queue, &slot->arrived, error));
    *block = *there;
    block->count = count;
    return imf_queue_await(&self->queues[IMF_GPU], &slot->arrived, error);
}

/* Brings the block, which starts at pulse `first`, to the device of a step. */
static imf_status move_to(imf_executor *self, int step, size_t first, imf_pulse_block *block,
                          imf_error *error) {
    station *at = &self->stations[step];
    const size_t bytes = self->route.input_bytes[step];
    if (is_uploaded_to(self, step))
        return upload(self, &at->slots[first / self->feed.block_pulses % IMF_UPLOAD_SLOTS], bytes,
                      block, error);
    if (!at->downloaded)
        return IMF_OK;
    imf_queue *gpu = &self->queues[IMF_GPU];
    IMF_TRY(imf_queue_download(
        gpu, imf_copy_of(at->downloaded, block->profiles, block->count * bytes), error));
    *block = imf_block_of(self->echoes, first, block->count, at->downloaded);
    return imf_queue_finish(gpu, error);
}

static imf_work work_of(const imf_executor *self, int step, size_t pulses) {
    return (imf_work){self->route.steps[step].name, (double)(pulses * self->echoes->sample_count),
                      "sample"};
}

/* Makes `block` the step's output. */
static imf_status run_step(imf_executor *self, int index, size_t first, imf_pulse_block *block,
                           imf_error *error) {
    const imf_pulse_step *step = &self->route.steps[index];
    const station *at = &self->stations[index];
    imf_queue *queue = &self->queues[step->device];
    IMF_RANGE(step->name);
    if (!step->kernel) {
        char *end = (char *)block->profiles + block->count * self->route.input_bytes[index];
        IMF_TRY(imf_queue_clear(queue, end, PADDING_BYTES, error));
        return self->pass->method->add(&self->method, block, first, error);
    }
    IMF_TRY(imf_queue_begin(queue, error));
    IMF_TRY(step->kernel->run(at->state, block->profiles, block->count, at->output, error));
    block->profiles = at->output;
    return imf_queue_end(queue, work_of(self, index, block->count), error);
}

/* Returns once the host's buffers are free for the next block. */
static imf_status run_block(imf_executor *self, size_t index, imf_error *error) {
    const imf_echoes *echoes = self->echoes;
    const size_t first = index * self->feed.block_pulses;
    imf_complex *samples = NULL;
    if (!echoes->gpu_samples)
        IMF_TRY(imf_feed_take(&self->feed, &samples, error));
    imf_pulse_block block =
        imf_block_of(echoes, first, IMF_MIN(self->feed.block_pulses, echoes->pulse_count - first),
                     samples ? samples : echoes->gpu_samples + first * echoes->sample_count);
    for (int step = 0; step < self->route.count; step++) {
        IMF_TRY(move_to(self, step, first, &block, error));
        IMF_TRY(run_step(self, step, first, &block, error));
    }
    for (int step = 0; step < self->route.count; step++) {
        upload_slot *slot = &self->stations[step].slots[index % IMF_UPLOAD_SLOTS];
        if (is_uploaded_to(self, step))
            IMF_TRY(imf_queue_signal(&self->queues[IMF_GPU], &slot->used, error));
        IMF_TRY(imf_fence_await(&slot->arrived, error));
    }
    if (samples)
        imf_feed_release(&self->feed);
    return IMF_OK;
}

/* ---- Setting up ---- */

static size_t count_blocks(const imf_executor *self) {
    return IMF_DIV_UP(self->echoes->pulse_count, self->feed.block_pulses);
}

/* Allocates a block as it reaches `step`. Pinning takes longer than two copies from ordinary
 * memory. */
static imf_status alloc_block(imf_executor *self, int step, imf_device device, void *pointer,
                              imf_error *error) {
    const bool pinned = imf_route_crosses(&self->route, step) && count_blocks(self) > 2;
    const size_t bytes = self->feed.block_pulses * self->route.input_bytes[step] + PADDING_BYTES;
    return imf_arena_alloc(&self->queues[device].arena,
                           device == IMF_GPU ? IMF_ON_GPU
                           : pinned          ? IMF_PINNED
                                             : IMF_ON_HOST,
                           pointer, bytes, error);
}

static imf_status alloc_slot(imf_executor *self, int step, imf_pulse_block *slot,
                             imf_error *error) {
    imf_queue *gpu = &self->queues[IMF_GPU];
    const size_t pulses = self->feed.block_pulses;
    IMF_TRY(alloc_block(self, step, IMF_GPU, &slot->profiles, error));
    if (self->echoes->couplings)
        IMF_TRY(imf_queue_alloc(gpu, &slot->couplings, pulses * sizeof(imf_coupling), error));
    if (self->echoes->beams)
        IMF_TRY(imf_queue_alloc(gpu, &slot->beams, pulses * sizeof(imf_beam), error));
    return imf_queue_alloc(gpu, &slot->pulses, pulses * sizeof(imf_pulse), error);
}

static imf_status set_up_step(imf_executor *self, int index, imf_error *error) {
    const imf_pulse_step *step = &self->route.steps[index];
    station *at = &self->stations[index];
    imf_queue *queue = &self->queues[step->device];
    for (int i = 0; i < IMF_UPLOAD_SLOTS && is_uploaded_to(self, index); i++)
        IMF_TRY(alloc_slot(self, index, &at->slots[i].block, error));
    if (step->device == IMF_CPU && imf_route_crosses(&self->route, index))
        IMF_TRY(alloc_block(self, index, IMF_CPU, &at->downloaded, error));
    at->state = calloc(
        1, IMF_MAX(step->kernel ? step->kernel->state_bytes : self->pass->method->state_bytes, 1));
    if (!at->state)
        return IMF_FAIL_MEMORY(error);
    if (!step->kernel) {
        self->method = (imf_pass_state){self->pass, queue, .own = at->state};
        return self->pass->method->begin(&self->method, error);
    }
    IMF_TRY(alloc_block(self, index + 1, step->device, &at->output, error));
    const double start_ms = imf_now_ms();
    IMF_TRY(step->kernel->begin(at->state, self->pass->design, queue, error));
    if (step->device == IMF_CPU)
        imf_task_record_cpu(self->task, work_of(self, index, 0), start_ms);
    return IMF_OK;
}

static bool forms_image(const imf_executor *self) {
    return self->method.projector.queue != NULL;
}

static imf_status launch_kernels(void *executor, imf_error *error) {
    imf_executor *self = executor;
    for (int i = 0; i + 1 < self->route.count; i++)
        if (self->route.steps[i].device == IMF_GPU)
            IMF_TRY(
                self->route.steps[i].kernel->run(self->stations[i].state, NULL, 0, NULL, error));
    if (self->method.queue->device == IMF_CPU)
        return IMF_OK;
    IMF_TRY(self->pass->method->add(&self->method, &(imf_pulse_block){0}, 0, error));
    return forms_image(self) ? imf_projector_finish(&self->method.projector, error) : IMF_OK;
}

static imf_status set_up(imf_executor *self, imf_error *error) {
    bool uses_gpu = false;
    for (int step = 0; step < self->route.count; step++)
        uses_gpu |= self->route.steps[step].device == IMF_GPU;
    IMF_TRY(imf_queue_open(&self->queues[IMF_CPU], self->task, IMF_CPU, error));
    if (uses_gpu) {
        IMF_TRY(imf_queue_open(&self->queues[IMF_GPU], self->task, IMF_GPU, error));
        IMF_TRY(imf_queue_open(&self->uploads, self->task, IMF_GPU, error));
    }
    const double start_ms = imf_now_ms();
    if (!self->echoes->gpu_samples) {
        for (size_t i = 0; i < IMF_MIN(count_blocks(self), IMF_FEED_SLOTS); i++)
            IMF_TRY(alloc_block(self, 0, IMF_CPU, &self->feed.slots[i], error));
        imf_feed_start(&self->feed); /* The first blocks are read during the rest. */
    }
    for (int step = 0; step < self->route.count; step++)
        IMF_TRY(set_up_step(self, step, error));
    IMF_TRY(imf_queue_rehearse(&self->queues[IMF_GPU], launch_kernels, self, error));
    if (uses_gpu)
        imf_task_record_gpu_start(self->task, start_ms);
    return IMF_OK;
}

imf_status imf_executor_create(imf_executor **executor, const imf_task *task, const imf_pass *pass,
                               imf_error *error) {
    imf_executor *self = *executor = malloc(sizeof *self);
    if (!self)
        return IMF_FAIL_MEMORY(error);
    const imf_echoes *echoes = pass->design->echoes;
    *self = (imf_executor){task, pass, echoes, imf_route_of(pass->design),
                           .feed = {task, echoes, pass->blocking.block_pulses}};
    return set_up(self, error);
}

void imf_executor_destroy(imf_executor *self) {
    if (!self)
        return;
    imf_feed_stop(&self->feed);
    imf_queue_close(&self->uploads);
    imf_queue_close(&self->queues[IMF_GPU]);
    imf_queue_close(&self->queues[IMF_CPU]);
    for (station *at = self->stations; at < self->stations + self->route.count; at++) {
        for (int i = 0; i < IMF_UPLOAD_SLOTS; i++) {
            imf_fence_free(&at->slots[i].arrived);
            imf_fence_free(&at->slots[i].used);
        }
        free(at->state);
    }
    free(self);
}

/* ---- A pass ---- */

imf_status imf_executor_stream(imf_executor *self, imf_complex *image, imf_progress_span progress,
                               imf_error *error) {
    if (!self->echoes->gpu_samples && !self->feed.started)
        imf_feed_start(&self->feed);
    if (self->method.queue->device == IMF_CPU)
        self->method.projector.sums.image = image;
    if (forms_image(self))
        IMF_TRY(imf_projector_clear(&self->method.projector, error));
    const size_t blocks = count_blocks(self);
    for (size_t index = 0; index < blocks; index++) {
        IMF_TRY(run_block(self, index, error));
        const double done = (double)(index + 1) / (double)blocks;
        IMF_TRY(imf_run_progress(self->task->run,
                                 progress.from + done * (progress.to - progress.from), error));
    }
    imf_feed_stop(&self->feed);
    return imf_queue_finish(&self->uploads, error);
}

imf_status imf_executor_take_coverage(imf_executor *self, double *coverage, imf_error *error) {
    imf_projector *projector = &self->method.projector;
    imf_queue *queue = projector->queue;
    const size_t points = imf_grid_points(&projector->constants.grid),
                 bytes = points * sizeof(double);
    const double *sums = projector->sums.coverage;
    double *slice = NULL;
    projector->sums.coverage = NULL;
    IMF_TRY(imf_queue_download(queue, imf_copy_of(coverage, sums, bytes), error));
    if (projector->constants.slices > 1)
        IMF_TRY(imf_queue_alloc(&self->queues[IMF_CPU], &slice, bytes, error));
    for (int index = 1; slice && index < projector->constants.slices; index++) {
        IMF_TRY(imf_queue_download(queue, imf_copy_of(slice, sums + (size_t)index * points, bytes),
                                   error));
        IMF_TRY(imf_queue_finish(queue, error));
        for (size_t i = 0; i < points; i++)
            coverage[i] += slice[i];
    }
    return imf_queue_finish(queue, error);
}

imf_status imf_executor_finish(imf_executor *self, imf_complex *image, imf_error *error) {
    const imf_projector *projector = &self->method.projector;
    imf_queue *queue = self->method.queue;
    if (forms_image(self)) {
        IMF_RANGE("backproject");
        IMF_TRY(imf_queue_begin(queue, error));
        IMF_TRY(imf_projector_finish(projector, error));
        IMF_TRY(imf_queue_end(queue, imf_pass_work(self->pass, 0), error));
    }
    const size_t bytes = imf_grid_points(&projector->constants.grid) * sizeof *image;
    if (forms_image(self) && queue->device == IMF_GPU)
        IMF_TRY(imf_queue_download(queue, imf_copy_of(image, projector->sums.image, bytes), error));
    return imf_queue_finish(&self->queues[IMF_GPU], error);
}

imf_buffer imf_executor_take_image(imf_executor *self) {
    return imf_arena_take(&self->queues[IMF_GPU].arena, self->method.projector.sums.image);
}

imf_status imf_execute(const imf_task *task, const imf_pass *pass, imf_complex *image,
                       imf_error *error) {
    imf_executor *executor;
    imf_status status = imf_executor_create(&executor, task, pass, error);
    if (status == IMF_OK)
        status = imf_executor_stream(executor, image, (imf_progress_span){0, 1}, error);
    if (status == IMF_OK)
        status = imf_executor_finish(executor, image, error);
    imf_executor_destroy(executor);
    return status;
}
