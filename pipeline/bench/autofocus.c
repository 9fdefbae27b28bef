/* The autofocus suite: what the whole stage costs beside one formation, and what it recovers. */
#include <complex.h>

#include "pipeline/bench/bench.h"
#include "pipeline/bench/radar_workloads.h"
#include "pipeline/core/jobs.h"
#include "pipeline/sar/autofocus/autofocus.h"
#include "pipeline/sar/autofocus/sharpness.h"
#include "pipeline/verify/side_run.h"

typedef struct {
    const char *name;
    size_t size; /* pixels a side, pulses and samples alike */
    bool drifts; /* in position by some wavelengths; else each pulse has a random phase */
    bool gpu_only;
} focus_case;

static const focus_case cases[] = {
    {"sar/autofocus/phase-512", 512},
    {"sar/autofocus/phase-1024", 1024},
    {"sar/autofocus/drift-1024", 1024, .drifts = true},
    {"sar/autofocus/phase-4096", 4096, .gpu_only = true},
    {"sar/autofocus/drift-4096", 4096, .drifts = true, .gpu_only = true},
};

enum { TARGETS = 12, QUICK_SIZE = 128 };

typedef struct {
    imf_arena arena;
    imf_radar_workload workload;
    imf_side_run side; /* a run with the options of `imform sar` */
    imf_correction correction;
    imf_pulse_error *truth;
    bool focusing;
    double entropy;
} trial;

static imf_pulse_error error_of(const focus_case *which, const imf_complex *noise, double time) {
    if (!which->drifts)
        return (imf_pulse_error){IMF_PI * noise->re};
    return (imf_pulse_error){0, {0.08 * sin(9 * time), 0.1 * cos(7 * time), 0.06 * cos(13 * time)}};
}

/* Adds targets of amplitude 1 to the workload's noise, as a pulse with this error receives them. */
static void add_targets(const imf_radar_workload *workload, size_t index, imf_pulse_error wrong) {
    const imf_pulse *pulse = &workload->echoes.pulses[index];
    const size_t length = workload->echoes.sample_count;
    const imf_axis axis = workload->grid.x;
    imf_complex *samples = workload->data + index * length;
    for (size_t t = 0; t < TARGETS; t++) {
        const imf_vector target = {{imf_axis_at(axis, axis.count * (t + 2) / 16),
                                    imf_axis_at(axis, axis.count * (t * 5 % TARGETS + 2) / 16), 0}};
        const double range = imf_pulse_range(pulse, imf_minus(target, imf_vector_of(wrong.shift)));
        const double per_hz = -4 * IMF_PI * range / IMF_LIGHT_SPEED;
        const double complex step = cexp(I * per_hz * pulse->df);
        double complex echo = cexp(I * (per_hz * pulse->f0 + wrong.phase));
        for (size_t k = 0; k < length; k++, echo *= step) {
            samples[k].re += (float)creal(echo);
            samples[k].im += (float)cimag(echo);
        }
    }
}

static imf_status make_scene(trial *self, const imf_bench *bench, const focus_case *which,
                             imf_error *error) {
    const size_t size = bench->quick ? QUICK_SIZE : which->size;
    const imf_radar_case shape = {.range_m = 10e3, .samples = size, .side = size, .pulses = size};
    imf_radar_workload *workload = &self->workload;
    const int threads = bench->run->threads;
    IMF_TRY(imf_radar_workload_create(workload, &shape, IMF_WORKLOAD_FULL, threads, &self->arena,
                                      error));
    IMF_TRY(imf_arena_alloc(&self->arena, IMF_ON_HOST, &self->truth, size * sizeof *self->truth,
                            error));
#pragma omp parallel for num_threads(threads)
    for (size_t p = 0; p < size; p++) {
        self->truth[p] = error_of(which, workload->data + p * size, (double)p / (double)size);
        add_targets(workload, p, self->truth[p]);
    }
    return imf_correction_begin(&self->correction, &workload->echoes, threads, error);
}

/* With autofocus from no correction, or without it from the true one. */
static imf_status form(void *argument, imf_error *error) {
    trial *self = argument;
    const imf_echoes *echoes = &self->workload.echoes;
    for (size_t p = 0; p < echoes->pulse_count; p++)
        self->correction.errors[p] = self->focusing ? (imf_pulse_error){0} : self->truth[p];
    imf_correction_update(&self->correction);
    const imf_autofocus_request request = imf_autofocus_request_of(
        &self->side.task, &self->side.placement, &self->workload.grid, &self->correction);
    imf_radar_image image;
    imf_autofocus_result result = {0};
    imf_sharpness sharpness = {0};
    imf_status status =
        imf_form_image(request.task, request.placement, echoes, request.grid, &image, error);
    if (status == IMF_OK && self->focusing) {
        status = imf_autofocus(&request, &image, &result, error);
        self->entropy = result.entropy_after;
    } else if (status == IMF_OK && self->entropy == 0) { /* in the run that warms up */
        status =
            imf_measure_sharpness(request.task->run, request.grid, image.host, &sharpness, error);
        self->entropy = sharpness.entropy;
    }
    imf_radar_image_free(&image);
    return status;
}

static imf_status time_case(trial *self, imf_bench *bench, const focus_case *which,
                            imf_device device, imf_error *error) {
    imf_bench_result result = {which->name,
                               device,
                               bench->run->threads,
                               .unit = "bp",
                               .error_unit = "% entropy",
                               .versus = "the time of one formation"};
    double direct_ms;
    IMF_TRY(make_scene(self, bench, which, error));
    IMF_TRY(imf_bench_time(bench, NULL, form, self, &direct_ms, error));
    const double sharp = self->entropy;
    self->focusing = true;
    IMF_TRY(imf_bench_time(bench, NULL, form, self, &result.ms, error));
    result.amount =
        (double)(imf_grid_points(&self->workload.grid) * self->workload.echoes.pulse_count);
    result.error = 100 * (self->entropy / sharp - 1);
    result.ratio = result.ms / direct_ms;
    imf_bench_add(bench, &result);
    return IMF_OK;
}

static imf_status run_case(imf_bench *bench, const focus_case *which, imf_device device,
                           imf_error *error) {
    trial self = {0};
    imf_placement placement;
    IMF_TRY(imf_placement_parse(&placement, &imf_job_sar, imf_device_name(device), error));
    imform_options *defaults = imform_options_create(IMFORM_JOB_SAR);
    imf_status status =
        defaults ? imf_side_run_begin(&self.side, bench->run, &placement, IMF_PATH_CHOSEN, error)
                 : IMF_FAIL_MEMORY(error);
    self.side.run.options = defaults;
    if (status == IMF_OK)
        status = time_case(&self, bench, which, device, error);
    imf_correction_end(&self.correction);
    imf_arena_free(&self.arena);
    imf_side_run_end(&self.side);
    imform_options_destroy(defaults);
    return status;
}

imf_status imf_bench_autofocus(imf_bench *bench, imf_error *error) {
    for (const focus_case *which = cases; which < cases + IMF_COUNT(cases); which++) {
        if (!imf_bench_wants(bench, which->name))
            continue;
        if (bench->uses_cpu && !which->gpu_only)
            IMF_TRY(run_case(bench, which, IMF_CPU, error));
        if (bench->stream)
            IMF_TRY(run_case(bench, which, IMF_GPU, error));
    }
    return IMF_OK;
}
