/* The factorized suite: the `backproject` row of whole formations, beside the direct method's. */
#include <string.h>

#include "pipeline/bench/bench.h"
#include "pipeline/bench/radar_workloads.h"
#include "pipeline/sar/form/executor.h"

/* Side, pulses and samples are all `side` on the CPU, and four times that on the GPU. */
static const imf_radar_case cases[] = {
    {"sar/factorized/look-0", 40, 10e3, 0, .side = 2048},
    {"sar/factorized/look-45", 40, 10e3, 45, .side = 2048},
    {"sar/factorized/heights", 40, 10e3, 0, .heights = true, .side = 2048},
    {"sar/factorized/50dB", 50, 10e3, 0, .side = 2048},
    {"sar/factorized/half", 40, 10e3, 0, .side = 1024},
};

/* One case on one device. */
typedef struct {
    imf_bench *bench;
    imf_arena arena;
    imf_radar_workload workload;
    imf_pass_request request;
    imf_complex *image;
    imf_design direct;
    imf_radar_truth truth;
} comparison;

static imf_status set_up(comparison *self, imf_radar_case which, imf_device device,
                         imf_error *error) {
    imf_bench *bench = self->bench;
    imf_radar_workload *workload = &self->workload;
    const imf_gpu *gpu = device == IMF_GPU ? bench->stream->gpu : NULL;
    const int threads = bench->run->threads;
    which.side *= gpu ? 4 : 1;
    which.pulses = which.side;
    which.samples = bench->quick ? 128 : which.side;
    IMF_TRY(imf_radar_workload_create(workload, &which,
                                      bench->quick ? IMF_WORKLOAD_QUICK : IMF_WORKLOAD_FULL,
                                      threads, &self->arena, error));
    self->request = (imf_pass_request){NULL,
                                       {which.accuracy_db, .compress_device = device,
                                        .backproject_device = device, .threads = threads,
                                        .isa = bench->run->isa},
                                       bench->run->memory / 2,
                                       gpu ? imf_run_gpu_memory(bench->run, gpu) / 2 : 0,
                                       .even_if_slower = true};
    IMF_TRY(imf_design_create(&self->direct, &self->request.design, &workload->echoes,
                              &workload->grid, error));
    imf_radar_truth_find(&self->truth, workload, &self->direct, threads);
    return imf_arena_alloc(&self->arena, IMF_ON_HOST, &self->image,
                           imf_grid_points(&workload->grid) * sizeof(imf_complex), error);
}

static imf_status form(const comparison *self, const imf_task *task, const char *method,
                       imf_error *error) {
    imf_pass_request request = self->request;
    request.task = task;
    imf_pass pass;
    imf_status status =
        imf_pass_plan(&pass, method, &request, &self->workload.echoes, &self->workload.grid, error);
    if (status == IMF_OK)
        status = pass.refusal ? IMF_FAIL(error, IMF_ERROR_USAGE,
                                         "the %s method cannot be timed: %s", method, pass.refusal)
                              : imf_execute(task, &pass, self->image, error);
    imf_pass_free(&pass);
    return status;
}

/* Forms the image under a report of its own, and reads the time from that. */
static imf_status time_once(const comparison *self, const char *method, double *ms,
                            imf_error *error) {
    imf_file_report report = {0};
    const imf_task task = {self->bench->run, &report};
    const imf_status status = form(self, &task, method, error);
    *ms = 0;
    for (size_t i = 0; i < report.rows.count; i++)
        *ms += strcmp(report.rows.items[i].name, "backproject") == 0 ? report.rows.items[i].ms : 0;
    free(report.rows.items);
    return status;
}

static void add_result(const comparison *self, imf_bench_result result) {
    result.device = self->request.design.backproject_device;
    result.threads = self->request.design.threads;
    result.amount =
        (double)imf_grid_points(&self->workload.grid) * (double)self->workload.echoes.pulse_count;
    result.unit = "bp";
    result.error = imf_radar_error_db(&self->truth, self->image, self->direct.scale);
    result.error_unit = "dB";
    imf_bench_add(self->bench, &result);
}

/* The direct method takes so long that one run is enough. */
static imf_status run_comparison(comparison *self, const imf_radar_case *which, imf_device device,
                                 imf_error *error) {
    double direct_ms, times[IMF_BENCH_MOST_REPEATS + 1];
    char name[64];
    snprintf(name, sizeof name, "%s/direct", which->name);
    IMF_TRY(set_up(self, *which, device, error));
    IMF_TRY(time_once(self, "direct", &direct_ms, error));
    add_result(self, (imf_bench_result){name, .ms = direct_ms});
    for (int i = 0; i <= self->bench->repeats; i++)
        IMF_TRY(time_once(self, "factorized", &times[i], error));
    const double ms = imf_bench_median(times + 1, self->bench->repeats);
    add_result(self, (imf_bench_result){which->name, .ms = ms, .ratio = direct_ms / ms,
                                        .versus = "direct"});
    return IMF_OK;
}

imf_status imf_bench_factorized(imf_bench *bench, imf_error *error) {
    for (size_t i = 0; i < IMF_COUNT(cases); i++) {
        if (!imf_bench_wants(bench, cases[i].name))
            continue;
        for (imf_device device = IMF_CPU; device <= IMF_GPU; device++) {
            if (device == IMF_CPU ? !bench->uses_cpu : !bench->stream)
                continue;
            comparison self = {bench};
            const imf_status status = run_comparison(&self, &cases[i], device, error);
            imf_arena_free(&self.arena);
            imf_design_free(&self.direct);
            IMF_TRY(status);
        }
    }
    return IMF_OK;
}
