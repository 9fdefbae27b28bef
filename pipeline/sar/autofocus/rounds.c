/* A round chooses bright points, gathers their chips, estimates the errors and forms the image. */
#include <string.h>

#include "base/memory.h"
#include "pipeline/sar/autofocus/autofocus.h"
#include "pipeline/sar/autofocus/sharpness.h"

enum {
    FEWEST_POINTS = 4,
    USUAL_POINTS = 16,
    FEWEST_RANGES = 8,     /* among which the points are shared, if the image has so many */
    PIXELS_A_POINT = 4096, /* so that estimating costs less than forming */
    USEFUL_BYTES = 32 << 20
};
/* Of entropy: noise alone can be "focused" by less, and another round is not worth less. */
static const double LEAST_GAIN = 0.02, PROMISING_GAIN = 0.05;
static const double HEAVY_NOISE = 0.06; /* radians squared */

static size_t spare_memory(const imf_run *run, size_t pulses, const imf_grid *grid) {
    const size_t held = imf_grid_points(grid) * (sizeof(imf_complex) + (grid->voxels ? 24 : 0) +
                                                 (grid->heights ? sizeof(double) : 0)) +
                        pulses * 2 * sizeof(imf_pulse);
    return IMF_MAX(run->memory - IMF_MIN(held, run->memory), run->memory / 4);
}

int imf_autofocus_points(const imf_run *run, const imf_echoes *echoes, const imf_grid *grid) {
    const size_t pulses = echoes->pulse_count;
    const size_t usual = echoes->beams ? IMF_MOST_CHIP_POINTS : USUAL_POINTS; /* each sees a few */
    const size_t useful = IMF_MIN(imf_grid_points(grid) / PIXELS_A_POINT,
                                  USEFUL_BYTES / (pulses * IMF_ESTIMATE_BYTES_A_CHIP));
    const size_t wanted = IMF_CLAMP(useful, usual, (size_t)IMF_MOST_CHIP_POINTS);
    const size_t a_pulse = spare_memory(run, pulses, grid) / 2 / pulses;
    const size_t fitting = (a_pulse - IMF_MIN(a_pulse, (size_t)IMF_ESTIMATE_BYTES_A_PULSE)) /
                           IMF_ESTIMATE_BYTES_A_CHIP;
    return fitting < FEWEST_POINTS ? 0 : (int)IMF_MIN(wanted, fitting);
}

typedef struct {
    imf_autofocus_request job;
    const imf_echoes *echoes;
    imf_task passes; /* has the rows of the passes over the pulses */
    size_t spare;
    imf_estimation estimation;
    imf_radar_image *image;
    imf_sharpness sharpness; /* of that image */
    imf_pulse_error *errors; /* with which it was formed */
    imf_autofocus_result *result;
} focuser;

static const imf_work own_work = {.name = "autofocus"};

static imf_status measure(const focuser *self, const imf_radar_image *image,
                          imf_sharpness *sharpness, imf_error *error) {
    const double start_ms = imf_now_ms();
    IMF_TRY(imf_measure_sharpness(self->passes.run, self->job.grid, image->host, sharpness, error));
    imf_task_record_cpu(self->job.task, own_work, start_ms);
    return IMF_OK;
}

static imf_status form(focuser *self, imf_radar_image *image, imf_error *error) {
    imf_correction_update(self->job.correction);
    return imf_form_image(&self->passes, self->job.placement, self->echoes, self->job.grid, image,
                          error);
}

/* A blur spreads the brightest range over many pixels, which would take all the points. Other
 * ranges are the better witnesses, so each range gets only a share while others are left. */
static void spread_over_ranges(const focuser *self, imf_chip_cutting *cutting) {
    const imf_echoes *echoes = self->echoes;
    const imf_pulse *pulse = &echoes->pulses[echoes->pulse_count / 2];
    while (pulse > echoes->pulses && pulse->weight == 0)
        pulse--;
    const double band = fabs(pulse->df) * (double)imf_frequency_count(echoes);
    const double apart = echoes->range_step != 0 ? 4 * echoes->range_step : IMF_LIGHT_SPEED / band;
    const int most = echoes->beams ? cutting->count : IMF_DIV_UP(cutting->count, FEWEST_RANGES);
    const imf_sharpness *bright = &self->sharpness;
    double ranges[IMF_MOST_CHIP_POINTS];
    bool chosen[IMF_MOST_CHIP_POINTS];
    int left = cutting->count;
    for (int k = 0; k < bright->point_count; k++) {
        ranges[k] = imf_pulse_range(pulse, imf_vector_of(bright->points[k]));
        int sharing = 0;
        for (int brighter = 0; brighter < k; brighter++)
            sharing += fabs(ranges[brighter] - ranges[k]) < apart;
        chosen[k] = left > 0 && sharing < most;
        left -= chosen[k];
    }
    for (int k = 0, taken = 0; k < bright->point_count; k++)
        if (chosen[k] || left-- > 0)
            memcpy(cutting->points[taken++], bright->points[k], sizeof(double[3]));
}

static imf_status estimate(focuser *self, imf_error *error) {
    const size_t pulses = self->echoes->pulse_count;
    const int count = IMF_MIN(self->result->points, self->sharpness.point_count);
    /* The gain brings the taps near 1, so that their fourth powers fit in a float. */
    const double terms =
        self->echoes->range_step != 0 ? 1 : (double)imf_frequency_count(self->echoes);
    imf_gathering gathering = {self->echoes,
                               imf_placement_named(self->job.placement, "compress"),
                               imf_placement_named(self->job.placement, "autofocus"),
                               self->spare / 4,
                               {.count = count,
                                .gain = (float)(1 / (self->sharpness.peak * terms)),
                                .chips = imf_host_alloc((size_t)count * pulses, sizeof(imf_chip)),
                                .stride = pulses}};
    gathering.sample_steps =
        imf_design_request_of(self->passes.run, self->job.placement).sample_steps;
    spread_over_ranges(self, &gathering.cutting);
    imf_status status = gathering.cutting.chips ? imf_gather(&self->passes, &gathering, error)
                                                : IMF_FAIL_MEMORY(error);
    const double start_ms = imf_now_ms();
    if (status == IMF_OK)
        status = imf_estimate_errors(self->passes.run, &gathering, self->job.grid,
                                     &self->estimation, self->job.correction->errors, error);
    free(gathering.cutting.chips);
    imf_task_record_cpu(self->job.task, own_work, start_ms);
    return status;
}

/* The image so far waits on the host if there is room, and is otherwise formed again if needed. */
static void make_room(const focuser *self) {
    imf_buffer_free(&self->image->gpu);
    if (imf_grid_points(self->job.grid) * sizeof(imf_complex) > self->spare / 4)
        imf_radar_image_free(self->image);
}

static imf_status try_estimate(focuser *self, imf_radar_image *trial, imf_sharpness *found,
                               imf_error *error) {
    IMF_TRY(estimate(self, error));
    if (memcmp(self->errors, self->job.correction->errors,
               self->echoes->pulse_count * sizeof *self->errors) == 0)
        return IMF_OK;
    make_room(self);
    IMF_TRY(form(self, trial, error));
    return measure(self, trial, found, error);
}

/* Entropy also falls when energy leaves the grid, so the bright pixels must gain too. In heavy
 * noise an estimate wanders, and the peak must gain more than fitting that noise would give it. */
static bool is_brighter(const focuser *self, const imf_sharpness *found) {
    const double noise = self->estimation.noise_variance;
    return found->power_squared > self->sharpness.power_squared * 0.98 &&
           (noise < HEAVY_NOISE || found->peak > self->sharpness.peak * (1 + 2.5 * noise));
}

/* Gives the fall in entropy, which is 0 if the round's estimate is dropped. */
static imf_status run_round(focuser *self, double *gain, imf_error *error) {
    const size_t bytes = self->echoes->pulse_count * sizeof *self->errors;
    memcpy(self->errors, self->job.correction->errors, bytes);
    imf_radar_image trial = {0};
    imf_sharpness found = self->sharpness;
    const imf_status status = try_estimate(self, &trial, &found, error);
    *gain =
        status == IMF_OK && is_brighter(self, &found) ? self->sharpness.entropy - found.entropy : 0;
    if (*gain > (self->estimation.refining ? 0 : LEAST_GAIN)) {
        imf_radar_image_free(self->image);
        *self->image = trial;
        self->sharpness = found;
        self->result->rounds++;
        return IMF_OK;
    }
    *gain = 0;
    imf_radar_image_free(&trial);
    memcpy(self->job.correction->errors, self->errors, bytes);
    imf_correction_update(self->job.correction);
    return status != IMF_OK || self->image->host ? status : form(self, self->image, error);
}

static imf_status run_rounds(focuser *self, imf_error *error) {
    IMF_TRY(measure(self, self->image, &self->sharpness, error));
    self->result->entropy_before = self->sharpness.entropy;
    double gain = isfinite(self->sharpness.entropy) ? INFINITY : 0;
    for (int round = 0; round < self->job.most_rounds && gain > PROMISING_GAIN; round++) {
        self->estimation.refining = round > 0;
        IMF_TRY(run_round(self, &gain, error));
    }
    self->result->entropy_after = self->sharpness.entropy;
    self->result->doubt = self->estimation.doubt;
    self->result->model = self->estimation.model;
    return IMF_OK;
}

/* Reading and copies keep their own rows. */
static void hand_over_rows(const focuser *self) {
    const imf_task *task = self->job.task;
    const imf_rows *rows = &self->passes.report->rows;
    for (const imf_row *row = rows->items; row < rows->items + rows->count; row++) {
        const bool kernel =
            strcmp(row->name, "compress") == 0 || strcmp(row->name, "backproject") == 0;
        imf_task_record(task, kernel ? own_work : (imf_work){row->name, row->amount, row->unit},
                        row->device, task->run->start_ms + row->start_ms, row->ms);
    }
}

imf_status imf_autofocus(const imf_autofocus_request *request, imf_radar_image *image,
                         imf_autofocus_result *result, imf_error *error) {
    imf_run *run = request->task->run;
    const imf_echoes *echoes = request->correction->echoes;
    *result = (imf_autofocus_result){.points = imf_autofocus_points(run, echoes, request->grid)};
    imf_report scratch = {0};
    focuser self = {
        .job = *request,
        .echoes = echoes,
        .passes = {run, imf_report_add_file(&scratch, request->task->report->input, NULL)},
        .spare = spare_memory(run, echoes->pulse_count, request->grid),
        .estimation = {request->model},
        .image = image,
        .errors = calloc(echoes->pulse_count, sizeof(imf_pulse_error)),
        .result = result};
    const imf_status status = self.passes.report && self.errors && result->points > 0
                                  ? run_rounds(&self, error)
                                  : IMF_FAIL_MEMORY(error);
    if (status == IMF_OK && self.passes.report->rows.count > 0)
        hand_over_rows(&self);
    free(self.errors);
    imf_report_free(&scratch);
    return status;
}
