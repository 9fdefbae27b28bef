/* The radar suite: the planner and the kernels of `imform sar`, on data that is on the device. */
#include <string.h>

#include "kernels/sar/backproject/textbook.h"
#include "pipeline/bench/bench.h"
#include "pipeline/bench/radar_workloads.h"
#include "pipeline/sar/design/compressor.h"
#include "pipeline/sar/methods/projector.h"

static const imf_radar_case cases[] = {
    {"sar/far/look-0", 70, 10e3, 0, .baselines = true},
    {"sar/far/look-30", 70, 10e3, 30},
    {"sar/far/look-45", 70, 10e3, 45},
    {"sar/far/look-90", 70, 10e3, 90},
    {"sar/far/circle", 70, 10e3, .circle = true},
    {"sar/far/700km", 70, 700e3},
    {"sar/far/95dB", 95, 10e3},
    {"sar/far/95dB-700km", 95, 700e3},
    {"sar/far/heights", 70, 10e3, .heights = true},
    {"sar/far/120dB", 120, 10e3},
    {"sar/far/samples", 45, 10e3, .samples = 2048},
    {"sar/far/samples-80dB", 80, 10e3, .samples = 2048},
    {"sar/far/small", 45, 10e3, .samples = 424, .side = 501, .pulses = 469},
    {"sar/near/grid", 70, .baselines = true},
    {"sar/near/list", 70, .shuffled = true},
};

/* One case on one device. */
typedef struct {
    imf_bench *bench;
    const imf_radar_case *which;
    imf_arena arena;
    imf_queue queue;
    imf_radar_workload workload;
    imf_design design;
    imf_radar_truth truth;
    imf_compressor compressor;
    imf_projector projector;
    const imf_complex *samples; /* these two and the block are on the device */
    imf_complex *profiles;
    imf_pulse_block block;
    imf_complex *image; /* on the host */
    bool float64;       /* for the plain GPU kernel */
} trial;

static size_t points_of(const trial *self) {
    return imf_grid_points(&self->workload.grid);
}

static imf_status place_data(trial *self, imf_error *error) {
    const imf_echoes *echoes = &self->workload.echoes;
    const size_t pulses = echoes->pulse_count, padding = IMF_PROFILE_PADDING * sizeof(imf_complex);
    self->samples = self->workload.data;
    self->block = imf_block_of(echoes, 0, pulses, NULL);
    IMF_TRY(imf_queue_place(&self->queue, &self->samples,
                            pulses * echoes->sample_count * sizeof(imf_complex) + padding, error));
    IMF_TRY(imf_queue_place(&self->queue, &self->block.pulses, pulses * sizeof(imf_pulse), error));
    self->block.profiles = self->samples;
    if (!self->design.compresses)
        return IMF_OK;
    IMF_TRY(imf_queue_alloc(&self->queue, &self->profiles,
                            pulses * self->design.backprojection.stride * sizeof(imf_complex),
                            error));
    self->block.profiles = self->profiles;
    return imf_compression.begin(&self->compressor, &self->design, &self->queue, error);
}

static imf_status set_up(trial *self, imf_error *error) {
    const imf_device device = self->queue.device;
    const int threads = self->queue.threads;
    const imf_workload_size size = self->bench->quick  ? IMF_WORKLOAD_QUICK
                                   : device == IMF_GPU ? IMF_WORKLOAD_FULL
                                                       : IMF_WORKLOAD_SPARSE;
    const imf_design_request request = {self->which->accuracy_db, .compress_device = device,
                                        .backproject_device = device, .threads = threads,
                                        .isa = self->queue.isa};
    IMF_TRY(imf_radar_workload_create(&self->workload, self->which, size, threads, &self->arena,
                                      error));
    IMF_TRY(imf_design_create(&self->design, &request, &self->workload.echoes, &self->workload.grid,
                              error));
    imf_radar_truth_find(&self->truth, &self->workload, &self->design, threads);
    IMF_TRY(place_data(self, error));
    IMF_TRY(imf_arena_alloc(&self->arena, IMF_ON_HOST, &self->image,
                            points_of(self) * sizeof(imf_complex), error));
    IMF_TRY(imf_projector_init(&self->projector, &self->design, &self->queue, self->block.count,
                               IMF_USEFUL_SLICE_MEMORY, error));
    if (device == IMF_CPU)
        self->projector.sums.image = self->image;
    return IMF_OK;
}

static imf_status compress(void *argument, imf_error *error) {
    const trial *self = argument;
    return imf_compression.run(&self->compressor, self->samples, self->block.count, self->profiles,
                               error);
}

static imf_status backproject(void *argument, imf_error *error) {
    const trial *self = argument;
    IMF_TRY(imf_projector_clear(&self->projector, error));
    IMF_TRY(
        imf_projector_add(&self->projector, &self->block, self->projector.queue->threads, error));
    return imf_projector_finish(&self->projector, error);
}

static imf_status plain_kernel(void *argument, imf_error *error) {
    const trial *self = argument;
    return imf_textbook_gpu(&self->projector.constants, &self->block, self->float64,
                            self->projector.sums.image, imf_queue_stream(&self->queue), error);
}

enum { TEXTBOOK_POINTS = 2048 };

static imf_status textbook_loop(void *argument, imf_error *error) {
    (void)error;
    const trial *self = argument;
    size_t indices[TEXTBOOK_POINTS];
    double values[2 * TEXTBOOK_POINTS];
    for (size_t i = 0; i < TEXTBOOK_POINTS; i++)
        indices[i] = points_of(self) / 2 + i;
    imf_textbook_cpu(&self->design.backprojection, &self->block, indices, TEXTBOOK_POINTS, values);
    return IMF_OK;
}

static imf_bench_result result_for(const trial *self, const char *name, int threads) {
    return (imf_bench_result){.name = name,
                              .device = self->queue.device,
                              .threads = threads,
                              .amount = (double)points_of(self) * (double)self->block.count,
                              .unit = "bp"};
}

/* Times work that forms the image, whose sums it multiplies by `scale`. */
static imf_status time_image(trial *self, imf_bench_fn *work, double scale,
                             imf_bench_result *result, imf_error *error) {
    const imf_gpu_stream *stream = imf_queue_stream(&self->queue);
    IMF_TRY(imf_bench_time(self->bench, stream, work, self, &result->ms, error));
    if (stream) {
        IMF_TRY(imf_gpu_copy(stream, self->image, self->projector.sums.image,
                             points_of(self) * sizeof(imf_complex), error));
        IMF_TRY(imf_gpu_finish(stream, error));
    }
    result->error = imf_radar_error_db(&self->truth, self->image, scale);
    result->error_unit = "dB";
    return IMF_OK;
}

/* The textbook's rate for a field, once it has been measured. */
typedef struct {
    double per_ms;
    const char *name;
} baseline;

/* On the GPU it uses float32 only where that can focus. */
static imf_status time_baseline(trial *self, baseline *base, imf_error *error) {
    const bool near = self->which->range_m == 0;
    imf_bench_result result = result_for(self, near ? "sar/near/textbook" : "sar/far/textbook", 1);
    self->float64 = !near;
    if (imf_queue_stream(&self->queue)) {
        IMF_TRY(time_image(self, plain_kernel, 1, &result, error));
    } else {
        result.amount = (double)(TEXTBOOK_POINTS * self->block.count);
        IMF_TRY(imf_bench_time(self->bench, NULL, textbook_loop, self, &result.ms, error));
    }
    imf_bench_add(self->bench, &result);
    *base = (baseline){result.amount / result.ms, "the textbook"};
    return IMF_OK;
}

/* Gives the rate of backprojection, as a baseline for more threads. */
static imf_status time_kernels(trial *self, int threads, baseline *base, imf_error *error) {
    char name[64];
    snprintf(name, sizeof name, "%s/compress", self->which->name);
    imf_bench_result compression = result_for(self, name, threads);
    imf_bench_result result = result_for(self, self->which->name, threads);
    self->queue.threads = threads;
    if (self->design.compresses)
        IMF_TRY(imf_bench_time(self->bench, imf_queue_stream(&self->queue), compress, self,
                               &compression.ms, error));
    IMF_TRY(time_image(self, backproject, self->design.scale, &result, error));
    result.versus = base->name;
    result.ratio = base->name ? result.amount / result.ms / base->per_ms : 0;
    imf_bench_add(self->bench, &result);
    *base = (baseline){result.amount / result.ms, "one thread"};
    if (self->design.compresses) {
        compression.amount = (double)(self->block.count * self->workload.echoes.sample_count);
        compression.unit = "sample";
        imf_bench_add(self->bench, &compression);
    }
    return IMF_OK;
}

static imf_status run_trial(trial *self, baseline *textbook, imf_error *error) {
    IMF_TRY(set_up(self, error));
    if (self->which->baselines)
        IMF_TRY(time_baseline(self, textbook, error));
    baseline base = *textbook;
    IMF_TRY(time_kernels(self, 1, &base, error));
    const int threads = self->bench->run->threads;
    if (!imf_queue_stream(&self->queue) && threads > 1)
        IMF_TRY(time_kernels(self, threads, &base, error));
    return IMF_OK;
}

static imf_status run_case(imf_bench *bench, const imf_radar_case *which,
                           const imf_gpu_stream *stream, baseline *textbook, imf_error *error) {
    trial self = {bench, which};
    self.queue = imf_queue_over(stream, bench->run->isa, bench->run->threads);
    const imf_status status = run_trial(&self, textbook, error);
    imf_queue_close(&self.queue);
    imf_arena_free(&self.arena);
    imf_design_free(&self.design);
    return status;
}

imf_status imf_bench_radar(imf_bench *bench, imf_error *error) {
    baseline textbook[2][2] = {0}; /* [near][device] */
    for (size_t i = 0; i < IMF_COUNT(cases); i++) {
        baseline *of_field = textbook[cases[i].range_m == 0];
        if (!imf_bench_wants(bench, cases[i].name))
            continue;
        if (bench->uses_cpu)
            IMF_TRY(run_case(bench, &cases[i], NULL, &of_field[IMF_CPU], error));
        if (bench->stream)
            IMF_TRY(run_case(bench, &cases[i], bench->stream, &of_field[IMF_GPU], error));
    }
    return IMF_OK;
}
