#include "pipeline/sar/form/executor.h"

#include <stdlib.h>

#include "pipeline/sar/form/feed.h"

static const size_t PADDING_BYTES = IMF_PROFILE_PADDING * sizeof(imf_complex);

/* A buffer that one queue fills and another works on. The fences stay unset on the CPU. */
typedef struct {
    imf_complex *data;
    imf_fence filled, used;
} slot;

/* A step of the route, set up on its device. */
typedef struct {
    slot inputs[IMF_GPU_SLOTS]; /* for pulses from the other device; the method's hold its blocks */
    void *state;
    imf_complex *output; /* NULL if it writes into the method's block */
} station;

struct imf_executor {
    const imf_task *task;
    const imf_pass *pass;
    const imf_echoes *echoes;
    imf_route route;
    imf_feed feed;
    imf_queue steps[2]; /* by device */
    imf_queue uploads;
    imf_queue own_queue; /* the method's, unless it shares that of the GPU's steps */
    station stations[IMF_MOST_ROUTE_STEPS];
    imf_pulse_block geometry[IMF_GPU_SLOTS]; /* on the GPU, of each block */
    imf_pass_state method;
};

/* The pulses of one read, on their way. */
typedef struct {
    size_t index, first, count;
    const imf_complex *data;
    slot *block;         /* the method's, which they are a part of */
    imf_complex *place;  /* theirs in that block */
    const slot *pending; /* NULL, or where they were last uploaded to */
} portion;

static int last_step(const imf_executor *self) {
    return self->route.count - 1;
}

/* ---- One read ---- */

/* Makes `queue` wait until the method is done with what the block held before. */
static imf_status await_block(const portion *pulses, imf_queue *queue, imf_error *error) {
    return pulses->place == pulses->block->data
               ? imf_queue_await(queue, &pulses->block->used, error)
               : IMF_OK;
}

static imf_status move_to(imf_executor *self, int step, portion *pulses, imf_error *error) {
    const bool up = self->route.steps[step].device == IMF_GPU, last = step == last_step(self);
    slot *input =
        last ? pulses->block : &self->stations[step].inputs[up ? pulses->index % IMF_GPU_SLOTS : 0];
    const imf_copy copy = imf_copy_of(last ? pulses->place : input->data, pulses->data,
                                      pulses->count * self->route.input_bytes[step]);
    pulses->data = copy.target;
    if (!up) {
        IMF_TRY(imf_queue_download(&self->steps[IMF_GPU], copy, error));
        return imf_queue_finish(&self->steps[IMF_GPU], error);
    }
    IMF_TRY(last ? await_block(pulses, &self->uploads, error)
                 : imf_queue_await(&self->uploads, &input->used, error));
    IMF_TRY(imf_queue_upload(&self->uploads, copy, error));
    IMF_TRY(imf_queue_signal(&self->uploads, &input->filled, error));
    pulses->pending = input;
    return imf_queue_await(&self->steps[IMF_GPU], &input->filled, error);
}

static imf_work work_of(const imf_executor *self, int step, size_t pulses) {
    return (imf_work){self->route.steps[step].name, (double)(pulses * self->echoes->sample_count),
                      "sample"};
}

static imf_status run_step(imf_executor *self, int index, portion *pulses, imf_error *error) {
    const imf_pulse_step *step = &self->route.steps[index];
    station *at = &self->stations[index];
    imf_queue *queue = &self->steps[step->device];
    imf_complex *output = at->output ? at->output : pulses->place;
    IMF_RANGE(step->name);
    if (!at->output)
        IMF_TRY(await_block(pulses, queue, error));
    IMF_TRY(imf_queue_begin(queue, error));
    IMF_TRY(step->kernel->run(at->state, pulses->data, pulses->count, output, error));
    IMF_TRY(imf_queue_end(queue, work_of(self, index, pulses->count), error));
    pulses->data = output;
    if (step->device == IMF_CPU || !imf_route_crosses(&self->route, index))
        return IMF_OK;
    return imf_queue_signal(queue, &at->inputs[pulses->index % IMF_GPU_SLOTS].used, error);
}

/* Takes the pulses as far as the method's block, and returns once their samples are not needed. */
static imf_status carry(imf_executor *self, portion *pulses, imf_error *error) {
    for (int step = 0; step <= last_step(self); step++) {
        if (imf_route_crosses(&self->route, step))
            IMF_TRY(move_to(self, step, pulses, error));
        if (step < last_step(self))
            IMF_TRY(run_step(self, step, pulses, error));
    }
    return pulses->pending ? imf_fence_await(&pulses->pending->filled, error) : IMF_OK;
}

/* ---- One block ---- */

/* Makes `block` lead to copies of its geometry on the GPU, and the method wait for all of it. */
static imf_status send_geometry(imf_executor *self, slot *held, imf_pulse_block *block,
                                imf_error *error) {
    imf_pulse_block there = self->geometry[held - self->stations[last_step(self)].inputs];
    const size_t count = there.count = block->count;
    const imf_copy parts[] = {
        imf_copy_of((void *)there.pulses, block->pulses, count * sizeof(imf_pulse)),
        imf_copy_of((void *)there.couplings, block->couplings, count * sizeof(imf_coupling)),
        imf_copy_of((void *)there.beams, block->beams, count * sizeof(imf_beam))};
    IMF_TRY(imf_queue_await(&self->uploads, &held->used, error));
    for (size_t i = 0; i < IMF_COUNT(parts); i++)
        if (parts[i].source)
            IMF_TRY(imf_queue_copy(&self->uploads, parts[i], error));
    there.profiles = block->profiles;
    *block = there;
    IMF_TRY(imf_queue_signal(&self->uploads, &held->filled, error));
    IMF_TRY(imf_queue_await(&self->steps[IMF_GPU], &held->filled, error));
    IMF_TRY(imf_queue_signal(&self->steps[IMF_GPU], &held->filled, error));
    return imf_queue_await(self->method.queue, &held->filled, error);
}

static imf_status add_block(imf_executor *self, slot *held, size_t first, size_t count,
                            imf_error *error) {
    IMF_RANGE("backproject");
    imf_queue *queue = self->method.queue;
    imf_pulse_block block = imf_block_of(self->echoes, first, count, held->data);
    char *end = (char *)held->data + count * self->route.input_bytes[last_step(self)];
    if (queue->device == IMF_GPU)
        IMF_TRY(send_geometry(self, held, &block, error));
    IMF_TRY(imf_queue_clear(queue, end, PADDING_BYTES, error));
    IMF_TRY(self->pass->method->add(&self->method, &block, first, error));
    return queue->device == IMF_GPU ? imf_queue_signal(queue, &held->used, error) : IMF_OK;
}

/* Handles read number `index`, and the block that it completes. */
static imf_status run_read(imf_executor *self, size_t index, imf_error *error) {
    const imf_echoes *echoes = self->echoes;
    const size_t length = self->pass->blocking.block_pulses, first = index * self->feed.read_pulses;
    const size_t count = IMF_MIN(self->feed.read_pulses, echoes->pulse_count - first);
    const size_t slots = self->method.queue->device == IMF_GPU ? IMF_GPU_SLOTS : 1;
    slot *block = &self->stations[last_step(self)].inputs[first / length % slots];
    imf_complex *samples = NULL;
    if (!echoes->gpu_samples)
        IMF_TRY(imf_feed_take(&self->feed, &samples, error));
    if (imf_route_fills_block(&self->route, -1))
        block->data = samples;
    const size_t before = first % length,
                 values = self->route.input_bytes[last_step(self)] / sizeof *samples;
    portion pulses = {index, first,
                      count, samples ? samples : echoes->gpu_samples + first * echoes->sample_count,
                      block, block->data + before * values};
    IMF_TRY(carry(self, &pulses, error));
    if (before + count == length || first + count == echoes->pulse_count)
        IMF_TRY(add_block(self, block, first - before, before + count, error));
    if (samples)
        imf_feed_release(&self->feed);
    return IMF_OK;
}

/* ---- Setting up ---- */

static size_t count_reads(const imf_executor *self) {
    return IMF_DIV_UP(self->echoes->pulse_count, self->feed.read_pulses);
}

/* Allocates for pulses as they reach `step`. Pinning takes longer than two copies from ordinary
 * memory, and too long for a block of many reads. */
static imf_status alloc_pulses(imf_executor *self, int step, imf_device device, size_t pulses,
                               imf_complex **data, imf_error *error) {
    const bool pinned = imf_route_crosses(&self->route, step) && count_reads(self) > 2 &&
                        pulses == self->feed.read_pulses;
    const imf_residence residence = device == IMF_GPU ? IMF_ON_GPU
                                    : pinned          ? IMF_PINNED
                                                      : IMF_ON_HOST;
    return imf_arena_alloc(&self->steps[device].arena, residence, (void *)data,
                           pulses * self->route.input_bytes[step] + PADDING_BYTES, error);
}

static imf_status alloc_inputs(imf_executor *self, int step, size_t pulses, imf_error *error) {
    const imf_device device = self->route.steps[step].device;
    for (int i = 0; i < (device == IMF_GPU ? IMF_GPU_SLOTS : 1); i++)
        IMF_TRY(
            alloc_pulses(self, step, device, pulses, &self->stations[step].inputs[i].data, error));
    return IMF_OK;
}

static imf_status alloc_state(station *at, size_t bytes, imf_error *error) {
    at->state = calloc(1, IMF_MAX(bytes, 1));
    return at->state ? IMF_OK : IMF_FAIL_MEMORY(error);
}

static imf_status set_up_step(imf_executor *self, int index, imf_error *error) {
    const imf_pulse_step *step = &self->route.steps[index];
    station *at = &self->stations[index];
    if (imf_route_crosses(&self->route, index))
        IMF_TRY(alloc_inputs(self, index, self->feed.read_pulses, error));
    if (!imf_route_fills_block(&self->route, index))
        IMF_TRY(alloc_pulses(self, index + 1, step->device, self->feed.read_pulses, &at->output,
                             error));
    IMF_TRY(alloc_state(at, step->kernel->state_bytes, error));
    const double start_ms = imf_now_ms();
    IMF_TRY(step->kernel->begin(at->state, self->pass->design, &self->steps[step->device], error));
    if (step->device == IMF_CPU)
        imf_task_record_cpu(self->task, work_of(self, index, 0), start_ms);
    return IMF_OK;
}

static imf_status alloc_geometry(imf_executor *self, imf_pulse_block *block, imf_error *error) {
    imf_queue *gpu = &self->steps[IMF_GPU];
    const size_t pulses = self->pass->blocking.block_pulses;
    if (self->echoes->couplings)
        IMF_TRY(imf_queue_alloc(gpu, &block->couplings, pulses * sizeof(imf_coupling), error));
    if (self->echoes->beams)
        IMF_TRY(imf_queue_alloc(gpu, &block->beams, pulses * sizeof(imf_beam), error));
    return imf_queue_alloc(gpu, &block->pulses, pulses * sizeof(imf_pulse), error);
}

/* A method whose blocks are single reads takes turns with the steps, and so has exact times. */
static imf_status set_up_method(imf_executor *self, imf_error *error) {
    const size_t pulses = self->pass->blocking.block_pulses;
    const imf_device device = self->route.steps[last_step(self)].device;
    station *at = &self->stations[last_step(self)];
    const bool shares = device == IMF_GPU &&
                        (pulses == self->feed.read_pulses || pulses == self->echoes->pulse_count);
    if (!shares)
        IMF_TRY(imf_queue_open(&self->own_queue, self->task, device, error));
    if (!imf_route_fills_block(&self->route, -1))
        IMF_TRY(alloc_inputs(self, last_step(self), pulses, error));
    for (int i = 0; i < IMF_GPU_SLOTS && device == IMF_GPU; i++)
        IMF_TRY(alloc_geometry(self, &self->geometry[i], error));
    IMF_TRY(alloc_state(at, self->pass->method->state_bytes, error));
    self->method = (imf_pass_state){self->pass, shares ? &self->steps[IMF_GPU] : &self->own_queue,
                                    .own = at->state};
    return self->pass->method->begin(&self->method, error);
}

static bool forms_image(const imf_executor *self) {
    return self->method.projector.queue != NULL;
}

static imf_status launch_steps(void *executor, imf_error *error) {
    const imf_executor *self = executor;
    for (int i = 0; i < last_step(self); i++)
        if (self->route.steps[i].device == IMF_GPU)
            IMF_TRY(
                self->route.steps[i].kernel->run(self->stations[i].state, NULL, 0, NULL, error));
    return IMF_OK;
}

static imf_status launch_method(void *executor, imf_error *error) {
    imf_executor *self = executor;
    IMF_TRY(self->pass->method->add(&self->method, &(imf_pulse_block){0}, 0, error));
    return forms_image(self) ? imf_projector_finish(&self->method.projector, error) : IMF_OK;
}

static imf_status set_up(imf_executor *self, imf_error *error) {
    bool uses_gpu = false;
    for (int step = 0; step < self->route.count; step++)
        uses_gpu |= self->route.steps[step].device == IMF_GPU;
    IMF_TRY(imf_queue_open(&self->steps[IMF_CPU], self->task, IMF_CPU, error));
    self->steps[IMF_CPU].threads =
        IMF_MIN(self->task->run->threads, self->pass->blocking.step_threads);
    if (uses_gpu) {
        IMF_TRY(imf_queue_open(&self->steps[IMF_GPU], self->task, IMF_GPU, error));
        IMF_TRY(imf_queue_open(&self->uploads, self->task, IMF_GPU, error));
    }
    const double start_ms = imf_now_ms();
    if (!self->echoes->gpu_samples) {
        for (size_t i = 0; i < IMF_MIN(count_reads(self), IMF_FEED_SLOTS); i++)
            IMF_TRY(alloc_pulses(self, 0, IMF_CPU, self->feed.read_pulses, &self->feed.slots[i],
                                 error));
        imf_feed_start(&self->feed); /* The first pulses are read during the rest. */
    }
    for (int step = 0; step < last_step(self); step++)
        IMF_TRY(set_up_step(self, step, error));
    IMF_TRY(set_up_method(self, error));
    IMF_TRY(imf_queue_rehearse(&self->steps[IMF_GPU], launch_steps, self, error));
    IMF_TRY(imf_queue_rehearse(self->method.queue, launch_method, self, error));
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
    *self = (imf_executor){
        task, pass, echoes, imf_route_of(pass->design),
        .feed = {task, echoes, IMF_MIN(pass->blocking.read_pulses, pass->blocking.block_pulses)}};
    return set_up(self, error);
}

void imf_executor_destroy(imf_executor *self) {
    if (!self)
        return;
    imf_feed_stop(&self->feed);
    imf_queue_close(&self->uploads);
    imf_queue_close(&self->own_queue);
    imf_queue_close(&self->steps[IMF_GPU]);
    imf_queue_close(&self->steps[IMF_CPU]);
    for (station *at = self->stations; at < self->stations + self->route.count; at++) {
        for (int i = 0; i < IMF_GPU_SLOTS; i++) {
            imf_fence_free(&at->inputs[i].filled);
            imf_fence_free(&at->inputs[i].used);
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
    const size_t reads = count_reads(self);
    for (size_t index = 0; index < reads; index++) {
        IMF_TRY(run_read(self, index, error));
        const double done = (double)(index + 1) / (double)reads;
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
        IMF_TRY(imf_queue_alloc(&self->steps[IMF_CPU], &slice, bytes, error));
    for (int index = 1; slice && index < projector->constants.slices; index++) {
        IMF_TRY(imf_queue_download(queue, imf_copy_of(slice, sums + (size_t)index * points, bytes),
                                   error));
        IMF_TRY(imf_queue_finish(queue, error));
        for (size_t i = 0; i < points; i++)
            coverage[i] += slice[i];
    }
    return imf_queue_finish(queue, error);
}

imf_status imf_executor_normalise(imf_executor *self, imf_formed_piece *piece, imf_error *error) {
    IMF_RANGE("backproject");
    const imf_projector *projector = &self->method.projector;
    imf_queue *queue = self->method.queue;
    *piece =
        (imf_formed_piece){.points = imf_grid_points(&projector->constants.grid), .queue = queue};
    *(queue->device == IMF_GPU ? &piece->gpu : &piece->host) = projector->sums.image;
    IMF_TRY(imf_queue_begin(queue, error));
    IMF_TRY(imf_projector_finish(projector, error));
    IMF_TRY(imf_queue_end(queue, imf_pass_work(self->pass, 0), error));
    return queue == &self->own_queue ? imf_queue_finish(&self->steps[IMF_GPU], error) : IMF_OK;
}

imf_status imf_piece_fetch(const imf_formed_piece *piece, imf_complex *image, imf_error *error) {
    if (!piece->host)
        IMF_TRY(imf_queue_download(
            piece->queue, imf_copy_of(image, piece->gpu, piece->points * sizeof *image), error));
    return imf_piece_await(piece, error);
}

imf_status imf_executor_finish(imf_executor *self, imf_complex *image, imf_error *error) {
    imf_formed_piece piece;
    if (!forms_image(self)) {
        IMF_TRY(imf_queue_finish(&self->steps[IMF_GPU], error));
        return imf_queue_finish(&self->own_queue, error);
    }
    IMF_TRY(imf_executor_normalise(self, &piece, error));
    return imf_piece_fetch(&piece, image, error);
}

imf_buffer imf_executor_take_image(imf_executor *self) {
    imf_queue *queue = self->method.queue;
    return queue->device == IMF_GPU
               ? imf_arena_take(&queue->arena, self->method.projector.sums.image)
               : (imf_buffer){0};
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
