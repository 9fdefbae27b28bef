/* --verify for the radar stages. The image and its times are those of the real run. */
#include <math.h>

#include "base/memory.h"
#include "pipeline/sar/autofocus/autofocus.h"
#include "pipeline/sar/autofocus/sharpness.h"
#include "pipeline/sar/detect/detect.h"
#include "pipeline/sar/stages/stages.h"
#include "pipeline/sar/stages/verify_steps.h"
#include "pipeline/verify/findings.h"

typedef struct {
    imf_task *task;
    const imf_placement *placement;
    const imf_radar_setup *setup;
    const imf_echoes *echoes;
    const imf_correction *correction;
    const imf_radar_image *image;
    imf_side_run side_runs[IMF_PATH_COUNT];
    int path_count;
    imf_findings findings;
} verifier;

static double relative_rms(const imf_measures *found, double least_energy) {
    if (found->invalid)
        return INFINITY;
    return found->max_abs == 0 ? 0
                               : sqrt(found->error_energy / fmax(found->b_energy, least_energy));
}

/* The filter spreads white samples over all its frequencies. */
static void add_pulse_in_time(const imf_echoes *echoes, size_t pulse, const imf_complex *samples,
                              double *energy, double *weights) {
    double power = 0;
    for (size_t n = 0; n < echoes->sample_count; n++)
        power += pow(hypot((double)samples[n].re, (double)samples[n].im), 2);
    for (size_t k = 0; k < echoes->filter.count; k++) {
        const imf_complex gain = echoes->filter.response[k];
        const double weight =
            echoes->pulses[pulse].weight * (echoes->window ? echoes->window[k] : 1);
        *energy += power * pow(weight * hypot((double)gain.re, (double)gain.im), 2);
        *weights += weight;
    }
}

static void add_pulse(const imf_echoes *echoes, size_t pulse, const imf_complex *samples,
                      double *energy, double *weights) {
    const double share = echoes->range_step != 0 ? 1 / (double)echoes->sample_count : 1;
    for (size_t k = 0; k < echoes->sample_count; k++) {
        const double weight =
            echoes->pulses[pulse].weight * (echoes->window ? echoes->window[k] : 1);
        const double size = weight * hypot((double)samples[k].re, (double)samples[k].im);
        *energy += share * size * size;
        *weights += share * weight;
    }
}

/* The energy that echoes which add incoherently would leave in the image. On a nearly empty grid,
 * --accuracy refers to this. */
static imf_status incoherent_energy(const verifier *self, double *energy, imf_error *error) {
    const imf_echoes *echoes = self->echoes;
    const size_t length = echoes->sample_count, block = ((size_t)1 << 17) / length + 1;
    imf_complex *samples = imf_host_alloc(block * length, sizeof *samples);
    imf_status status = samples ? IMF_OK : IMF_FAIL_MEMORY(error);
    double sum = 0, weights = 0;
    for (size_t first = 0; first < echoes->pulse_count && status == IMF_OK; first += block) {
        const size_t count = IMF_MIN(block, echoes->pulse_count - first);
        status = echoes->read(echoes->source, first, count, samples, error);
        for (size_t i = 0; i < count && status == IMF_OK; i++)
            (echoes->filter.response ? add_pulse_in_time : add_pulse)(
                echoes, first + i, samples + i * length, &sum, &weights);
    }
    free(samples);
    *energy = (double)imf_grid_points(&self->setup->grid) * sum / (weights * weights);
    return status;
}

static imf_status judge_image(const verifier *self, const imf_complex *baseline, imf_finding *row,
                              imf_error *error) {
    const imform_options *options = self->task->run->options;
    imf_measures found = {0};
    imf_add_differences(&found, self->image->host, baseline,
                        2 * imf_grid_points(&self->setup->grid), IMF_F32, self->task->run->isa);
    row->tolerance = 2 * pow(10, -imf_option_real(options, "accuracy") / 20); /* once for each */
    double least_energy = 0;
    if (relative_rms(&found, 0) > row->tolerance)
        IMF_TRY(incoherent_energy(self, &least_energy, error));
    row->difference = relative_rms(&found, least_energy);
    return IMF_OK;
}

static imf_status check_backproject(verifier *self, imf_error *error) {
    imf_finding *row =
        imf_findings_add(&self->findings, &imf_stage_backproject.stage, self->placement);
    for (int path = IMF_PATH_BASELINE; path < self->path_count; path++) {
        imf_side_run *side = &self->side_runs[path];
        imf_radar_image image;
        imf_status status = imf_form_image(&side->task, &side->placement, self->echoes,
                                           &self->setup->grid, &image, error);
        if (status == IMF_OK && path == IMF_PATH_BASELINE)
            status = judge_image(self, image.host, row, error);
        imf_radar_image_free(&image);
        IMF_TRY(status);
    }
    return IMF_OK;
}

/* Starts again from the pulses as recorded. The first image is not the stage's work. */
static imf_status focus_again(const verifier *self, imf_side_run *side, double *entropy,
                              imf_error *error) {
    const char *saved = imf_option_text(side->run.options, "correction");
    const imf_grid *grid = &self->setup->grid;
    imf_echoes echoes = self->correction->recorded;
    imf_correction correction;
    imf_radar_image image = {0};
    imf_autofocus_result result = {0};
    const imf_autofocus_request request =
        imf_autofocus_request_of(&side->task, &side->placement, grid, &correction);
    imf_task untimed;
    imf_status status = imf_correction_begin(&correction, &echoes, side->run.threads, error);
    if (status == IMF_OK && saved)
        status = imf_correction_load(&correction, self->task->run->options, saved, error);
    if (status == IMF_OK)
        status = imf_task_add(&untimed, &side->run, self->task->report->input, NULL, error);
    if (status == IMF_OK)
        status = imf_form_image(&untimed, &side->placement, &echoes, grid, &image, error);
    if (status == IMF_OK)
        status = imf_autofocus(&request, &image, &result, error);
    *entropy = result.entropy_after;
    imf_radar_image_free(&image);
    imf_correction_end(&correction);
    return status;
}

static imf_status check_autofocus(verifier *self, imf_error *error) {
    imf_finding *row =
        imf_findings_add(&self->findings, &imf_stage_autofocus.stage, self->placement);
    imf_sharpness chosen;
    double entropies[IMF_PATH_COUNT] = {0};
    IMF_TRY(imf_measure_sharpness(self->task->run, &self->setup->grid, self->image->host, &chosen,
                                  error));
    for (int path = IMF_PATH_BASELINE; path < self->path_count; path++)
        IMF_TRY(focus_again(self, &self->side_runs[path], &entropies[path], error));
    const double baseline = entropies[IMF_PATH_BASELINE];
    if (isnan(baseline) || isnan(chosen.entropy)) /* blank */
        row->difference = isnan(baseline) && isnan(chosen.entropy) ? 0 : INFINITY;
    else
        row->difference = fabs(chosen.entropy - baseline) / fmax(baseline, 1);
    return IMF_OK;
}

/* The larger of the magnitudes' difference over their peak, and the levels' over 30 dB, which is
 * the narrowest range that a picture chooses. */
static double detected_difference(const verifier *self, const imf_detected *both) {
    const size_t count = both->axes[0].count * both->axes[1].count * both->axes[2].count;
    const imf_isa isa = self->task->run->isa;
    imf_measures levels = {0}, sizes = {0};
    imf_add_differences(&levels, both[0].levels, both[1].levels, count, IMF_U16, isa);
    imf_add_differences(&sizes, both[0].magnitudes, both[1].magnitudes, count, IMF_F32, isa);
    return sizes.invalid
               ? INFINITY
               : fmax(levels.max_abs / IMF_LEVELS_PER_DB / 30, sizes.max_abs / sizes.b_peak);
}

/* Every path gets the same image, since decibels would magnify its error in the darkest pixels. */
static imf_status check_detect(verifier *self, imf_error *error) {
    imf_finding *row = imf_findings_add(&self->findings, &imf_stage_detect.stage, self->placement);
    imf_detected results[IMF_PATH_COUNT] = {0};
    imf_status status = IMF_OK;
    for (int path = 0; path < self->path_count && status == IMF_OK; path++) {
        imf_side_run *side = &self->side_runs[path];
        status =
            imf_detect(&side->task, imf_placement_of(&side->placement, &imf_stage_detect.stage),
                       &self->setup->layout, self->image, true, &results[path], error);
    }
    if (status == IMF_OK)
        row->difference = detected_difference(self, results);
    for (int path = 0; path < IMF_PATH_COUNT; path++)
        imf_detected_free(&results[path]);
    return status;
}

static void take_times(verifier *self) {
    imf_findings *findings = &self->findings;
    for (imf_finding *row = findings->rows; row < findings->rows + findings->count; row++) {
        for (int path = 0; path < self->path_count; path++)
            row->ms[path] = imf_task_ms(&self->side_runs[path].task, row->name);
        row->ms[IMF_PATH_CHOSEN] += imf_task_ms(self->task, row->name);
    }
}

static imf_status check_stages(verifier *self, bool detects, imf_error *error) {
    IMF_RANGE("verify");
    const double start_ms = imf_now_ms();
    for (int path = 0; path < self->path_count; path++)
        IMF_TRY(imf_side_run_begin(&self->side_runs[path], self->task->run, self->placement,
                                   (imf_path)path, error));
    IMF_TRY(imf_compare_steps(self->task, self->placement, self->echoes, &self->setup->grid,
                              &self->findings, error));
    IMF_TRY(check_backproject(self, error));
    if (imf_option_flag(self->task->run->options, "autofocus"))
        IMF_TRY(check_autofocus(self, error));
    if (detects)
        IMF_TRY(check_detect(self, error));
    take_times(self);
    imf_task_record_cpu(self->task, (imf_work){.name = "verify"}, start_ms);
    return imf_findings_publish(&self->findings, self->task, error);
}

imf_status imf_verify_sar(imf_radar_job *job, imf_error *error) {
    if (!imf_option_flag(imf_job_options(job), "verify"))
        return IMF_OK;
    verifier self = {&job->task,       &job->placement, &job->setup, &job->setup.collection.echoes,
                     &job->correction, &job->image};
    self.findings.best_cpu = imf_best_cpu_path(job->task.run, &job->placement);
    self.findings.legend = "A difference in complex data is root-mean-square, over that of the "
                           "data. Times are without copies.";
    self.path_count = self.findings.best_cpu == IMF_PATH_BEST_CPU ? 3 : 2;
    const imf_status status = check_stages(&self, imf_stage_detect.has_work(job), error);
    for (int path = 0; path < IMF_PATH_COUNT; path++)
        imf_side_run_end(&self.side_runs[path]);
    return status;
}
