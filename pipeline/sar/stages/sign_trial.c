/* A quick trial of the other --sign: a few pulses, on a coarse copy of the grid, on the CPU.
 *
 * Seen from afar, either sign gives a sharp image, and one is the other turned. Only where the
 * wavefront's curve over the aperture matters can the wrong one be told, as it bends the wrong way.
 */
#include <complex.h>

#include "pipeline/sar/stages/stages.h"
#include "pipeline/verify/side_run.h"

enum { PULSES = 64, FEWEST_PULSES = 24, FEWEST_POINTS = 1 << 15, MOST_POINTS = 1 << 18 };
enum { MOST_SAMPLES = 1 << 13 };

static const double TELLING_RADIANS = 12; /* of the curve that the wrong sign cannot follow */
static const double CLEARLY_BETTER = 1.6; /* in amplitude */

typedef struct {
    const imf_radar_setup *setup;
    imf_arena arena;
    imf_side_run side;
    imf_grid grid;
    double share; /* of the band and of the aperture, so that the coarse grid misses no peak */
    size_t chosen[PULSES];
    imf_pulse pulses[PULSES];
    imf_complex *samples;
    imf_echoes echoes;
} trial;

static imf_status read_chosen(void *source, size_t first, size_t count, imf_complex *samples,
                              imf_error *error) {
    (void)error;
    const trial *self = source;
    const size_t length = self->echoes.sample_count;
    memcpy(samples, self->samples + first * length, count * length * sizeof *samples);
    return IMF_OK;
}

/* The trial may cost about a twentieth of the image, within bounds. */
static void coarsen_grid(trial *self) {
    const imf_radar_setup *setup = self->setup;
    const double work =
        (double)imf_grid_points(&setup->grid) * (double)setup->collection.echoes.pulse_count;
    const double most = IMF_CLAMP(work / 20 / PULSES, FEWEST_POINTS, MOST_POINTS);
    const imf_axis fine[3] = {setup->grid.x, setup->grid.y, setup->grid.z};
    imf_axis *coarse[3] = {&self->grid.x, &self->grid.y, &self->grid.z};
    size_t stride = 0;
    do {
        stride++;
        for (int axis = 0; axis < 3; axis++)
            *coarse[axis] = (imf_axis){fine[axis].first, fine[axis].step * (double)stride,
                                       IMF_DIV_UP(fine[axis].count, stride)};
    } while ((double)imf_grid_points(&self->grid) > most);
    self->share = 1;
    for (int axis = 0; stride > 1 && axis < 3; axis++)
        if (coarse[axis]->count > 1)
            self->share = fmin(self->share, imf_cell_size(&setup->aperture, setup->centre,
                                                          imf_axis_direction(axis)) /
                                                coarse[axis]->step);
}

/* They are spread unevenly, so that targets have no ghosts. */
static void choose_pulses(trial *self) {
    const imf_aperture *a = &self->setup->aperture;
    const imf_vector middle = a->shape == IMF_APERTURE_CURVE
                                  ? imf_pulse_position(imf_probe(a, a->probe_count / 2))
                                  : a->centre;
    size_t near[IMF_MAX_PROBES], count = 0;
    for (size_t i = 0; i < a->probe_count; i++)
        if (self->share == 1 ||
            imf_distance(imf_pulse_position(imf_probe(a, i)), middle) < self->share * a->length / 2)
            near[count++] = a->probes[i];
    const size_t used = IMF_MIN(count, (size_t)PULSES);
    for (size_t i = 0; i < used; i++) {
        const size_t first = i * count / used, end = (i + 1) * count / used;
        self->chosen[i] =
            near[first + (size_t)(fmod((double)(i * i) * 0.6180339887, 1) * (double)(end - first))];
        self->pulses[i] = a->collection->pulses[self->chosen[i]];
        self->pulses[i].weight = 1;
    }
    const imf_echoes *all = &a->collection->echoes;
    self->echoes = (imf_echoes){used,
                                all->sample_count,
                                self->pulses,
                                .chirp_slope = all->chirp_slope,
                                .range_step = all->range_step,
                                .carrier = all->carrier,
                                .max_range = all->max_range,
                                .read = read_chosen,
                                .source = self};
}

/* Whether the wrong sign would blur a target at this point, wherever it put it: the echo's ranges
 * must differ from those of the point's mirror image by more than a steady change. */
static bool can_tell(const trial *self, imf_vector point) {
    const imf_aperture *a = &self->setup->aperture;
    const size_t count = self->echoes.pulse_count;
    const bool follows_origin = self->pulses[0].ref != self->pulses[count / 3].ref;
    const imf_vector mirror = follows_origin ? imf_scaled(point, -1) : point;
    double sums[PULSES], places[PULSES], mean_sum = 0, mean_place = 0, moment = 0, spread = 1e-300;
    for (size_t i = 0; i < count; i++) {
        const imf_pulse *pulse = &self->pulses[i];
        sums[i] = imf_pulse_range(pulse, point) + imf_pulse_range(pulse, mirror);
        places[i] = imf_dot(imf_pulse_position(pulse), a->along);
        mean_sum += sums[i] / (double)count;
        mean_place += places[i] / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        moment += (sums[i] - mean_sum) * (places[i] - mean_place);
        spread += (places[i] - mean_place) * (places[i] - mean_place);
    }
    double low = 0, high = 0;
    for (size_t i = 0; i < count; i++) {
        const double left = sums[i] - mean_sum - moment / spread * (places[i] - mean_place);
        low = fmin(low, left);
        high = fmax(high, left);
    }
    return 2 * IMF_PI * (a->band[0] + a->band[1]) / IMF_LIGHT_SPEED * (high - low) >
           TELLING_RADIANS;
}

static imf_status load_pulses(trial *self, imf_error *error) {
    const imf_echoes *all = &self->setup->collection.echoes;
    const size_t length = all->sample_count, count = self->echoes.pulse_count;
    IMF_TRY(imf_arena_alloc(&self->arena, IMF_ON_HOST, &self->samples,
                            count * length * sizeof *self->samples, error));
    const size_t dropped =
        all->range_step != 0 ? 0 : (size_t)((1 - self->share) * (double)(length - 1) / 2);
    for (size_t i = 0; i < count; i++) {
        imf_complex *samples = self->samples + i * length;
        IMF_TRY(all->read(all->source, self->chosen[i], 1, samples, error));
        memset(samples, 0, dropped * sizeof *samples);
        memset(samples + length - dropped, 0, dropped * sizeof *samples);
    }
    return IMF_OK;
}

static imf_status search(trial *self, const imf_grid *grid, imf_vector *place, double *peak,
                         imf_error *error) {
    imf_radar_image image;
    IMF_TRY(imf_form_image(&self->side.task, &self->side.placement, &self->echoes, grid, &image,
                           error));
    size_t best = 0;
    for (size_t i = 1; i < imf_grid_points(grid); i++)
        best = imf_power_of(image.host[i]) > imf_power_of(image.host[best]) ? i : best;
    *place = imf_grid_point(grid, best);
    *peak = sqrt((double)imf_power_of(image.host[best]));
    imf_radar_image_free(&image);
    return IMF_OK;
}

/* The peak may lie between the coarse points, so a finer patch follows. */
static imf_status find_peak(trial *self, int sign, imf_vector *place, double *peak,
                            imf_error *error) {
    self->echoes.sign = sign;
    IMF_TRY(search(self, &self->grid, place, peak, error));
    imf_grid patch = self->grid;
    imf_axis *axes[3] = {&patch.x, &patch.y, &patch.z};
    for (int i = 0; i < 3; i++)
        if (axes[i]->count > 1)
            *axes[i] = (imf_axis){place->at[i] - axes[i]->step / 2, axes[i]->step / 4, 5};
    return search(self, &patch, place, peak, error);
}

/* The root mean square of what each pulse adds to a point, whatever its phase. */
static double size_of_terms(const trial *self, imf_vector point) {
    const imf_echoes *echoes = &self->echoes;
    const size_t length = echoes->sample_count;
    double energy = 0;
    for (size_t i = 0; i < echoes->pulse_count; i++) {
        const imf_complex *samples = self->samples + i * length;
        const double range = imf_pulse_range(&self->pulses[i], point);
        if (echoes->range_step != 0) {
            const double bin = round(range / echoes->range_step);
            energy += bin >= 0 && bin < (double)length ? imf_power_of(samples[(size_t)bin]) : 0;
            continue;
        }
        const double complex step =
            cexp(-4 * I * IMF_PI * echoes->sign * range * self->pulses[i].df / IMF_LIGHT_SPEED);
        double complex sum = 0;
        for (size_t k = length; k-- > 0;)
            sum = sum * step + (samples[k].re + I * samples[k].im);
        energy += pow(cabs(sum) / (double)length, 2);
    }
    return sqrt(energy / (double)echoes->pulse_count);
}

static imf_status run_trial(trial *self, imf_radar_job *job, imf_error *error) {
    const int given = self->setup->collection.echoes.sign;
    IMF_TRY(load_pulses(self, error));
    IMF_TRY(
        imf_side_run_begin(&self->side, job->task.run, &job->placement, IMF_PATH_BEST_CPU, error));
    imf_vector place, unused;
    double other, own;
    IMF_TRY(find_peak(self, -given, &place, &other, error));
    /* Noise reaches a coherence of about 12 over the count of pulses somewhere on the grid. */
    const double coherence = pow(other / size_of_terms(self, place), 2);
    if (!(coherence > 0.1 + 14 / (double)self->echoes.pulse_count) || !can_tell(self, place))
        return IMF_OK;
    IMF_TRY(find_peak(self, given, &unused, &own, error));
    const imf_warnings warnings = imf_task_warnings(&job->task);
    if (other > CLEARLY_BETTER * own)
        imf_warn(&warnings,
                 "the other sign focuses clearly better: in a quick trial, it gives a target near "
                 "(%.3g, %.3g, %.3g) that is %.0f dB brighter than any here; try --sign %+d",
                 place.at[0], place.at[1], place.at[2], fmin(20 * log10(other / own), 99), -given);
    return IMF_OK;
}

imf_status imf_try_other_sign(imf_radar_job *job, imf_error *error) {
    const imf_radar_setup *setup = &job->setup;
    const imf_collection *c = &setup->collection;
    if (c->real_samples || c->echoes.filter.response || c->echoes.sample_count > MOST_SAMPLES ||
        setup->grid.voxels)
        return IMF_OK;
    trial self = {setup};
    coarsen_grid(&self);
    choose_pulses(&self);
    if (self.echoes.pulse_count < FEWEST_PULSES ||
        !(can_tell(&self, setup->centre) || can_tell(&self, imf_grid_point(&self.grid, 0)) ||
          can_tell(&self, imf_grid_point(&self.grid, imf_grid_points(&self.grid) - 1))))
        return IMF_OK;
    const double start_ms = imf_now_ms();
    const imf_status status = run_trial(&self, job, error);
    imf_side_run_end(&self.side);
    imf_arena_free(&self.arena);
    imf_task_record_cpu(&job->task, (imf_work){"plan"}, start_ms);
    return status;
}
