#include "pipeline/sar/form/executor.h"

#include <stdlib.h>
#include <string.h>

#include "pipeline/core/gpu_timer.h"
#include "pipeline/core/run_gpu.h"
#include "pipeline/sar/crew/crew.h"
#include "pipeline/sar/factorized/factorizer.h"
#include "pipeline/sar/form/engines.h"
#include "pipeline/sar/form/feed.h"

enum { LANDINGS = 2 }; /* one block is copied while the one before is worked on */
static const size_t PADDING_BYTES = IMF_PROFILE_PADDING * sizeof(imf_complex);

/* Where a block's data goes, and the bytes that one pulse takes there. */
typedef struct {
    bool compresses_on_cpu, compresses_on_gpu, projects_on_gpu, uses_gpu;
    size_t samples, profile, geometry, uploaded;
} route;

static route route_of(const imf_design *design) {
    const imf_echoes *echoes = design->echoes;
    route way = {
        .compresses_on_cpu = design->compresses && design->request.compress_device == IMF_CPU,
        .compresses_on_gpu = design->compresses && design->request.compress_device == IMF_GPU,
        .projects_on_gpu = design->request.backproject_device == IMF_GPU,
        .samples = echoes->sample_count * sizeof(imf_complex),
        .profile = design->backprojection.stride * sizeof(imf_complex),
        .geometry = sizeof(imf_pulse) + (echoes->couplings ? sizeof(imf_coupling) : 0) +
                    (echoes->beams ? sizeof(imf_beam) : 0),
    };
    way.uses_gpu = way.compresses_on_gpu || way.projects_on_gpu;
    way.uploaded = way.compresses_on_cpu ? way.profile : way.samples;
    return way;
}

static bool has_host_profiles(const route *way) {
    return way->compresses_on_cpu || (way->compresses_on_gpu && !way->projects_on_gpu);
}

static imf_blocking blocking_of(const imf_design *design, size_t pulses) {
    const route way = route_of(design);
    const size_t host = IMF_FEED_SLOTS * way.samples + has_host_profiles(&way) * way.profile;
    const size_t gpu = way.uses_gpu * (LANDINGS * (way.uploaded + way.geometry) +
                                       way.compresses_on_gpu * way.profile);
    return (imf_blocking){pulses, pulses * host, pulses * gpu};
}

static size_t pulses_within(const imf_design *design, size_t host_memory, size_t gpu_memory,
                            size_t most_bytes) {
    const imf_blocking one = blocking_of(design, 1);
    const size_t pulses = IMF_MIN(host_memory, most_bytes) / one.host_bytes;
    return one.gpu_bytes ? IMF_MIN(pulses, IMF_MIN(gpu_memory, most_bytes) / one.gpu_bytes)
                         : pulses;
}

/* Progress and cancelling come between blocks, so on the CPU one should take under a second. */
static size_t prompt_pulses(const imf_design *design) {
    const size_t pairs = ((size_t)1 << 30) * (size_t)design->request.threads;
    return design->request.backproject_device == IMF_CPU
               ? pairs / imf_grid_points(&design->backprojection.grid)
               : SIZE_MAX;
}

imf_blocking imf_blocking_for(const imf_design *design, size_t host_memory, size_t gpu_memory) {
    /* Larger blocks than this only take longer to pin and leave the caches. Whole runs keep the
     * CPU's sums the same whatever the budget. */
    const size_t useful_bytes = (size_t)32 << 20, run = (size_t)design->budget.run_length;
    size_t pulses =
        IMF_CLAMP(useful_bytes / blocking_of(design, 1).host_bytes, run, (size_t)1 << 16);
    pulses = IMF_MIN(pulses, IMF_MAX(prompt_pulses(design), run));
    pulses = IMF_MIN(pulses, pulses_within(design, host_memory, gpu_memory, (size_t)1 << 30));
    pulses = pulses >= run ? pulses / run * run : IMF_MAX(pulses, 1);
    return blocking_of(design, IMF_MIN(pulses, design->echoes->pulse_count));
}

imf_blocking imf_long_blocking_for(const imf_design *design, size_t host_memory,
                                   size_t gpu_memory) {
    const size_t count = design->echoes->pulse_count;
    const size_t fitting = pulses_within(design, host_memory, gpu_memory, (size_t)4 << 30);
    const size_t blocks = IMF_DIV_UP(count, IMF_MAX(fitting, 1));
    return blocking_of(design, IMF_DIV_UP(count, blocks));
}

/* Room on the GPU for one block as it arrives. */
typedef struct {
    imf_complex *data;
    imf_pulse *pulses;
    imf_coupling *couplings;
    imf_beam *beams;
    imf_gpu_event *arrived, *used;
} landing;

typedef struct imf_executor {
    imf_execution job;
    route way;
    imf_holdings holdings;
    imf_feed feed;
    imf_compressor compressor;
    imf_projector projector;
    imf_factorizer factorizer;
    size_t first_pulse; /* of the block in hand */
    imf_complex *host_profiles, *gpu_profiles;
    imf_gpu_stream copies, kernels;
    landing landings[LANDINGS];
    imf_gpu_timer timer;
} executor;

static imf_engine_site site_of(executor *self, bool on_gpu) {
    const imf_run *run = self->job.task->run;
    return (imf_engine_site){on_gpu ? &self->kernels : NULL, run->isa, run->threads,
                             &self->holdings};
}

static imf_work compress_work(const executor *self, size_t pulses) {
    return (imf_work){"compress", (double)(pulses * self->job.design->echoes->sample_count),
                      "sample"};
}

static imf_work backproject_work(const executor *self, size_t pulses) {
    const size_t points = imf_grid_points(&self->job.design->backprojection.grid);
    return (imf_work){"backproject", (double)(points - self->job.unformed_points) * (double)pulses,
                      "bp"};
}

/* Brackets work on either device, for the report. `stream` is NULL for the CPU. */
static imf_status begin_work(executor *self, const imf_gpu_stream *stream, double *start_ms,
                             imf_error *error) {
    *start_ms = imf_now_ms();
    return stream ? imf_gpu_timer_begin(&self->timer, stream, error) : IMF_OK;
}

static imf_status end_work(executor *self, const imf_gpu_stream *stream, double start_ms,
                           imf_work work, imf_error *error) {
    if (stream)
        return imf_gpu_timer_end(&self->timer, stream, self->job.task, work, error);
    imf_task_record_cpu(self->job.task, work, start_ms);
    return IMF_OK;
}

static imf_status compress(executor *self, const imf_complex *samples, size_t pulses,
                           imf_complex *profiles, imf_error *error) {
    IMF_RANGE("compress");
    const imf_gpu_stream *stream = self->compressor.site.stream;
    double start_ms;
    IMF_TRY(begin_work(self, stream, &start_ms, error));
    IMF_TRY(imf_compressor_run(&self->compressor, samples, pulses, profiles, error));
    return end_work(self, stream, start_ms, compress_work(self, pulses), error);
}

static imf_status add_block(executor *self, const imf_pulse_block *block, imf_error *error) {
    const imf_profile_sink *sink = self->job.sink;
    if (self->job.factors)
        return imf_factorizer_add(&self->factorizer, block,
                                  self->job.pulses_before + self->first_pulse, error);
    return sink ? sink->take(sink->owner, block, self->projector.site.stream, error)
                : imf_projector_add(&self->projector, block, error);
}

static imf_status project(executor *self, const imf_pulse_block *block, imf_complex *profiles,
                          imf_error *error) {
    IMF_RANGE("backproject");
    const imf_gpu_stream *stream = self->projector.site.stream;
    // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): set_up holds every buffer in use
    char *padding = (char *)profiles + block->count * self->way.profile;
    if (stream)
        IMF_TRY(imf_gpu_fill(stream, padding, 0, PADDING_BYTES, error));
    else
        memset(padding, 0, PADDING_BYTES);
    double start_ms;
    IMF_TRY(begin_work(self, stream, &start_ms, error));
    IMF_TRY(add_block(self, block, error));
    return end_work(self, stream, start_ms, backproject_work(self, block->count), error);
}

static imf_status download(executor *self, void *target, const void *source, size_t bytes,
                           imf_error *error) {
    IMF_RANGE("download");
    IMF_TRY(imf_gpu_timer_begin(&self->timer, &self->kernels, error));
    IMF_TRY(imf_gpu_copy(&self->kernels, target, source, bytes, error));
    IMF_TRY(imf_gpu_timer_end(&self->timer, &self->kernels, self->job.task,
                              (imf_work){"download", (double)bytes, "B"}, error));
    return imf_gpu_finish(&self->kernels, error);
}

static imf_status fetch_from_sink(executor *self, size_t pulses, imf_error *error) {
    const imf_profile_sink *sink = self->job.sink;
    const imf_work work = {"download", (double)(pulses * sink->bytes_a_pulse), "B"};
    IMF_TRY(imf_gpu_timer_begin(&self->timer, &self->kernels, error));
    IMF_TRY(sink->fetch(sink->owner, &self->kernels, error));
    return imf_gpu_timer_end(&self->timer, &self->kernels, self->job.task, work, error);
}

static imf_status upload(executor *self, const landing *place, const imf_pulse_block *block,
                         imf_error *error) {
    IMF_RANGE("upload");
    const imf_gpu_stream *stream = &self->copies;
    const size_t count = block->count, bytes = count * self->way.uploaded;
    IMF_TRY(imf_gpu_stream_await(stream, place->used, error));
    IMF_TRY(imf_gpu_timer_begin(&self->timer, stream, error));
    IMF_TRY(imf_gpu_copy(stream, place->pulses, block->pulses, count * sizeof(imf_pulse), error));
    if (block->couplings)
        IMF_TRY(imf_gpu_copy(stream, place->couplings, block->couplings,
                             count * sizeof(imf_coupling), error));
    if (block->beams)
        IMF_TRY(imf_gpu_copy(stream, place->beams, block->beams, count * sizeof(imf_beam), error));
    IMF_TRY(imf_gpu_copy(stream, place->data, block->profiles, bytes, error));
    IMF_TRY(imf_gpu_timer_end(&self->timer, stream, self->job.task,
                              (imf_work){"upload", (double)bytes, "B"}, error));
    IMF_TRY(imf_gpu_event_record(stream, place->arrived, error));
    return imf_gpu_stream_await(&self->kernels, place->arrived, error);
}

/* Queues the GPU's share of a block, and returns once the host's copy of it is free again. */
static imf_status send_block(executor *self, const landing *place, const imf_pulse_block *block,
                             imf_error *error) {
    IMF_TRY(upload(self, place, block, error));
    imf_complex *profiles = self->way.compresses_on_gpu ? self->gpu_profiles : place->data;
    if (self->way.compresses_on_gpu)
        IMF_TRY(compress(self, place->data, block->count, profiles, error));
    const imf_pulse_block there = {profiles, place->pulses, place->couplings, place->beams,
                                   block->count};
    if (self->way.projects_on_gpu)
        IMF_TRY(project(self, &there, profiles, error));
    else
        IMF_TRY(
            download(self, self->host_profiles, profiles, block->count * self->way.profile, error));
    if (self->way.projects_on_gpu && self->job.sink)
        IMF_TRY(fetch_from_sink(self, block->count, error));
    IMF_TRY(imf_gpu_event_record(&self->kernels, place->used, error));
    return imf_gpu_event_await(place->arrived, error);
}

static imf_status run_block(executor *self, size_t index, imf_error *error) {
    const imf_echoes *echoes = self->job.design->echoes;
    const size_t first = self->first_pulse = index * self->job.block_pulses;
    const size_t count = IMF_MIN(self->job.block_pulses, echoes->pulse_count - first);
    imf_complex *data;
    if (self->job.gpu_samples) /* they are only copied from */
        data = (imf_complex *)self->job.gpu_samples + first * echoes->sample_count;
    else
        IMF_TRY(imf_feed_take(&self->feed, &data, error));
    if (self->way.compresses_on_cpu) {
        IMF_TRY(compress(self, data, count, self->host_profiles, error));
        data = self->host_profiles;
    }
    imf_pulse_block block = imf_block_of(echoes, first, count, data);
    if (self->way.uses_gpu)
        IMF_TRY(send_block(self, &self->landings[index % LANDINGS], &block, error));
    if (!self->way.projects_on_gpu) {
        block.profiles = data = self->host_profiles ? self->host_profiles : data;
        IMF_TRY(project(self, &block, data, error));
    }
    if (!self->job.gpu_samples)
        imf_feed_release(&self->feed);
    const double done = (double)(first + count) / (double)echoes->pulse_count;
    return imf_run_progress(
        self->job.task->run,
        self->job.progress_from + done * (self->job.progress_to - self->job.progress_from), error);
}

static imf_status hold_host_buffers(executor *self, imf_error *error) {
    const route *way = &self->way;
    const size_t pulses = self->job.block_pulses,
                 blocks = IMF_DIV_UP(self->job.design->echoes->pulse_count, pulses);
    /* Pinning takes longer than one copy from ordinary memory. */
    const imf_residence copied = way->uses_gpu && blocks > 2 ? IMF_PINNED : IMF_ON_HOST;
    for (size_t i = 0; !self->job.gpu_samples && i < IMF_MIN(blocks, IMF_FEED_SLOTS); i++)
        IMF_TRY(imf_hold(&self->holdings, way->compresses_on_cpu ? IMF_ON_HOST : copied,
                         &self->feed.slots[i], pulses * way->samples + PADDING_BYTES, error));
    if (has_host_profiles(way))
        IMF_TRY(imf_hold(&self->holdings, copied, &self->host_profiles,
                         pulses * way->profile + PADDING_BYTES, error));
    return IMF_OK;
}

static imf_status hold_landing(executor *self, landing *place, imf_error *error) {
    const imf_echoes *echoes = self->job.design->echoes;
    const size_t pulses = self->job.block_pulses;
    imf_holdings *holdings = &self->holdings;
    IMF_TRY(imf_hold(holdings, IMF_ON_GPU, &place->data,
                     pulses * self->way.uploaded + PADDING_BYTES, error));
    IMF_TRY(imf_hold(holdings, IMF_ON_GPU, &place->pulses, pulses * sizeof(imf_pulse), error));
    if (echoes->couplings)
        IMF_TRY(imf_hold(holdings, IMF_ON_GPU, &place->couplings, pulses * sizeof(imf_coupling),
                         error));
    if (echoes->beams)
        IMF_TRY(imf_hold(holdings, IMF_ON_GPU, &place->beams, pulses * sizeof(imf_beam), error));
    IMF_TRY(imf_gpu_event_create(&place->arrived, error));
    return imf_gpu_event_create(&place->used, error);
}

static imf_status init_projector(executor *self, imf_error *error) {
    self->projector.site = site_of(self, self->way.projects_on_gpu);
    if (self->job.sink)
        return IMF_OK;
    IMF_TRY(imf_projector_init(&self->projector, self->job.design, self->projector.site,
                               self->job.image, self->job.block_pulses, self->job.slice_memory,
                               error));
    if (self->job.factors)
        IMF_TRY(imf_factorizer_init(&self->factorizer, self->job.factors, &self->projector,
                                    self->job.task->run, error));
    return imf_projector_clear(&self->projector, error);
}

static imf_status load_kernels(executor *self, imf_error *error) {
    const imf_pulse_block nothing = {0};
    self->kernels.rehearsing = true;
    IMF_TRY(imf_gpu_timer_begin(&self->timer, &self->kernels, error));
    if (self->way.compresses_on_gpu)
        IMF_TRY(imf_compressor_run(&self->compressor, NULL, 0, NULL, error));
    if (self->way.projects_on_gpu)
        IMF_TRY(add_block(self, &nothing, error));
    if (self->way.projects_on_gpu && !self->job.sink)
        IMF_TRY(imf_projector_finish(&self->projector, error));
    self->kernels.rehearsing = false;
    return IMF_OK;
}

static imf_status set_up_gpu(executor *self, imf_error *error) {
    IMF_TRY(imf_gpu_stream_create(&self->copies, self->job.gpu, error));
    IMF_TRY(imf_gpu_stream_create(&self->kernels, self->job.gpu, error));
    for (int i = 0; i < LANDINGS; i++)
        IMF_TRY(hold_landing(self, &self->landings[i], error));
    if (self->way.compresses_on_gpu) {
        IMF_TRY(imf_hold(&self->holdings, IMF_ON_GPU, &self->gpu_profiles,
                         self->job.block_pulses * self->way.profile + PADDING_BYTES, error));
        IMF_TRY(
            imf_compressor_init(&self->compressor, self->job.design, site_of(self, true), error));
    }
    if (self->way.projects_on_gpu)
        IMF_TRY(init_projector(self, error));
    return load_kernels(self, error);
}

static imf_status set_up(executor *self, imf_error *error) {
    const imf_task *task = self->job.task;
    double start_ms = imf_now_ms();
    IMF_TRY(hold_host_buffers(self, error));
    if (!self->job.gpu_samples)
        imf_feed_start(&self->feed);
    if (self->way.uses_gpu) {
        IMF_TRY(set_up_gpu(self, error));
        imf_task_record_gpu_start(task, start_ms);
    }
    if (self->way.compresses_on_cpu) {
        start_ms = imf_now_ms();
        IMF_TRY(
            imf_compressor_init(&self->compressor, self->job.design, site_of(self, false), error));
        imf_task_record_cpu(task, compress_work(self, 0), start_ms);
    }
    return self->way.projects_on_gpu ? IMF_OK : init_projector(self, error);
}

/* Adds up the slices' coverage for the caller, and keeps it from dividing the image. */
static imf_status hand_over_coverage(executor *self, imf_error *error) {
    const imf_backprojection *constants = &self->projector.constants;
    const size_t points = imf_grid_points(&constants->grid), bytes = points * sizeof(double);
    const double *sums = self->projector.sums.coverage;
    double *total = self->job.coverage, *slice = NULL;
    self->projector.sums.coverage = NULL;
    if (!self->way.projects_on_gpu) {
        memcpy(total, sums, bytes);
        return IMF_OK;
    }
    IMF_TRY(download(self, total, sums, bytes, error));
    if (constants->slices > 1)
        IMF_TRY(imf_hold(&self->holdings, IMF_ON_HOST, &slice, bytes, error));
    for (int index = 1; slice && index < constants->slices; index++) {
        IMF_TRY(download(self, slice, sums + (size_t)index * points, bytes, error));
        for (size_t i = 0; i < points; i++)
            total[i] += slice[i];
    }
    return IMF_OK;
}

static imf_status finish(executor *self, imf_error *error) {
    IMF_RANGE("backproject");
    const imf_gpu_stream *stream = self->projector.site.stream;
    imf_complex *image = self->projector.sums.image;
    if (self->job.coverage)
        IMF_TRY(hand_over_coverage(self, error));
    double start_ms;
    IMF_TRY(begin_work(self, stream, &start_ms, error));
    IMF_TRY(imf_projector_finish(&self->projector, error));
    IMF_TRY(end_work(self, stream, start_ms, backproject_work(self, 0), error));
    if (stream)
        IMF_TRY(download(self, self->job.image, image,
                         imf_grid_points(&self->projector.constants.grid) * sizeof *image, error));
    IMF_TRY(imf_gpu_timer_collect(&self->timer, error));
    if (stream && self->job.gpu_image) {
        imf_holdings_hand_over(&self->holdings, image);
        *self->job.gpu_image = image;
    }
    return IMF_OK;
}

void imf_executor_destroy(imf_executor *self) {
    if (!self)
        return;
    imf_feed_stop(&self->feed);
    imf_gpu_stream_destroy(&self->copies);
    imf_gpu_stream_destroy(&self->kernels);
    for (int i = 0; i < LANDINGS; i++) {
        imf_gpu_event_destroy(self->landings[i].arrived);
        imf_gpu_event_destroy(self->landings[i].used);
    }
    imf_gpu_timer_free(&self->timer);
    imf_factorizer_free(&self->factorizer);
    imf_holdings_release(&self->holdings);
    free(self);
}

static imf_status run_blocks(executor *self, imf_error *error) {
    const size_t blocks = IMF_DIV_UP(self->feed.echoes->pulse_count, self->job.block_pulses);
    for (size_t index = 0; index < blocks; index++)
        IMF_TRY(run_block(self, index, error));
    imf_feed_stop(&self->feed);
    return self->job.sink ? imf_gpu_timer_collect(&self->timer, error) : finish(self, error);
}

imf_status imf_execute(const imf_execution *execution, imf_error *error) {
    if (execution->crew)
        return imf_crew_execute(execution, error);
    executor *self = malloc(sizeof *self);
    if (!self)
        return IMF_FAIL_MEMORY(error);
    *self =
        (executor){.job = *execution,
                   .way = route_of(execution->design),
                   .feed = {execution->task, execution->design->echoes, execution->block_pulses}};
    imf_status status = set_up(self, error);
    if (status == IMF_OK)
        status = run_blocks(self, error);
    if (status == IMF_OK && execution->kept)
        *execution->kept = self;
    else
        imf_executor_destroy(self);
    return status;
}

imf_status imf_execute_again(imf_executor *self, const imf_complex *gpu_samples, imf_complex *image,
                             imf_error *error) {
    self->job.gpu_samples = gpu_samples;
    self->job.image = image;
    if (!self->way.projects_on_gpu)
        self->projector.sums.image = image;
    if (!gpu_samples)
        imf_feed_start(&self->feed);
    IMF_TRY(imf_projector_clear(&self->projector, error));
    return run_blocks(self, error);
}
