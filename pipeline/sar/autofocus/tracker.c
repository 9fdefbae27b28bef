#include "pipeline/sar/autofocus/tracker.h"

#include <string.h>

#include "pipeline/sar/design/design.h"
#include "pipeline/sar/sources/collection.h"

static imf_status allocate(imf_tracker *self, imf_error *error) {
    imf_flight *f = &self->flight;
    double **columns[] = {
        &f->shift[0],    &f->shift[1], &f->shift[2],       &f->phase,  &f->tx[0], &f->tx[1],
        &f->tx[2],       &f->rx[0],    &f->rx[1],          &f->rx[2],  &f->ref,   &f->bins_per_m,
        &f->turns_per_m, &self->found, &self->knot_values, &self->ramp};
    const size_t pulses = self->pulses, points = (size_t)self->point_count;
    const size_t knots = pulses / 2 + 2;
    double *table = NULL;
    const struct {
        void *pointer;
        size_t bytes;
    } buffers[] = {
        {&table, IMF_COUNT(columns) * pulses * sizeof *table},
        {&self->stand_ins, pulses * sizeof *self->stand_ins},
        {&self->sights, pulses * sizeof *self->sights},
        {&self->origins, points * pulses * sizeof *self->origins},
        {&self->gates, points * pulses * sizeof *self->gates},
        {&self->knots, points * knots * sizeof *self->knots},
        {&self->knot_errors, knots * sizeof *self->knot_errors},
        {&self->sightings, points * knots * sizeof *self->sightings},
        {&self->kept, pulses * sizeof *self->kept},
        {&self->scratch, IMF_MAX(points, 3) * self->scratch_size * sizeof *self->scratch},
        {&self->roots, self->scratch_size / 2 * sizeof *self->roots}};
    for (size_t i = 0; i < IMF_COUNT(buffers); i++)
        IMF_TRY(imf_arena_alloc(&self->arena, IMF_ON_HOST, buffers[i].pointer, buffers[i].bytes,
                                error));
    memset(table, 0, buffers[0].bytes);
    for (size_t i = 0; i < IMF_COUNT(columns); i++)
        *columns[i] = table + i * pulses;
    return IMF_OK;
}

static void copy_pulses(imf_tracker *self, const imf_backprojection *constants) {
    const imf_pulse_block all = imf_block_of(self->echoes, 0, self->pulses, NULL);
    imf_flight *f = &self->flight;
    imf_flight_fill(f, constants, &all);
    for (size_t p = 0; p < self->pulses; p++) {
        self->bins_per_m += f->bins_per_m[p] / (double)self->pulses;
        self->radians_per_m += 2 * IMF_PI * f->turns_per_m[p] / (double)self->pulses;
    }
}

/* An invalid pulse's position may be anything. */
static void find_ramp(imf_tracker *self) {
    const imf_pulse *pulses = self->echoes->pulses;
    size_t first = 0;
    while (first + 1 < self->pulses && pulses[first].weight == 0)
        first++;
    size_t last = first;
    for (size_t p = 0; p < self->pulses; p++)
        self->stand_ins[p] = last = pulses[p].weight != 0 ? p : last;
    const imf_vector start = imf_pulse_position(&pulses[first]),
                     end = imf_pulse_position(&pulses[last]);
    const imf_vector chord = imf_minus(end, start), middle = imf_midway(start, end);
    const double scale = (double)(last - first) / (imf_dot(chord, chord) + 1e-30);
    for (size_t p = 0; p < self->pulses; p++)
        self->ramp[p] =
            scale *
            imf_dot(imf_minus(imf_pulse_position(&pulses[self->stand_ins[p]]), middle), chord);
}

imf_vector imf_look_from(const imf_tracker *self, imf_vector point, size_t pulse) {
    pulse = self->stand_ins[pulse];
    const imf_pulse *antennas = &self->echoes->pulses[pulse];
    for (int axis = 0; axis < 3; axis++)
        point.at[axis] -= self->flight.shift[axis][pulse];
    const imf_vector out = imf_unit(imf_minus(imf_vector_of(antennas->tx), point));
    return self->flight.bistatic
               ? imf_midway(out, imf_unit(imf_minus(imf_vector_of(antennas->rx), point)))
               : out;
}

/* A pulse with a beam sees only what lies in it, wherever the middle of the points is. */
static imf_vector sight_of(const imf_tracker *self, imf_vector middle, size_t pulse) {
    const imf_vector look = imf_look_from(self, middle, pulse);
    if (!self->echoes->beams)
        return look;
    const imf_beam *beam = &self->echoes->beams[self->stand_ins[pulse]];
    const imf_vector axis = imf_vector_of(beam->axis);
    const imf_vector across = imf_unit(imf_moved(look, axis, -imf_dot(look, axis)));
    const double cosine = (beam->low + beam->high) / 2;
    return imf_moved(imf_scaled(across, sqrt(1 - cosine * cosine)), axis, -cosine);
}

static void find_origins_and_sights(imf_tracker *self, const imf_chip_cutting *cutting) {
    static imf_find_ranges_fn *const versions[] = IMF_SIMD_TABLE(imf_find_ranges);
    const imf_flight *f = &self->flight;
    size_t seen = 0;
#pragma omp parallel for num_threads(self->threads) reduction(+ : seen)
    for (int k = 0; k < self->point_count; k++) {
        size_t first = self->pulses, last = 0;
        versions[self->isa](f, cutting->points[k], self->origins + (size_t)k * self->pulses);
        for (size_t p = 0, i = (size_t)k * self->pulses; p < self->pulses; p++, i++) {
            self->origins[i] = self->origins[i] * f->bins_per_m[p] - self->chips[i].position;
            first = self->chips[i].gain != 0 ? IMF_MIN(first, p) : first;
            last = self->chips[i].gain != 0 ? p : last;
        }
        seen += first <= last ? last - first + 1 : 0;
        self->points[k].at = imf_vector_of(cutting->points[k]);
        imf_follow_point(self, k);
    }
    self->span = IMF_MAX(seen / (size_t)self->point_count, 2);
    for (int k = 0; k < self->point_count; k++)
        self->first_coherences[k] = imf_coherence_of(self, k);
    imf_vector middle = self->first_place = self->points[0].at;
    double energy = 1e-300;
    for (const imf_tracked_point *point = self->points; point < self->points + self->point_count;
         point++) {
        energy += point->energy;
        middle = imf_moved(middle, imf_minus(point->at, middle), point->energy / energy);
    }
    for (size_t p = 0; p < self->pulses; p++)
        self->sights[p] = sight_of(self, middle, p);
}

imf_status imf_tracker_init(imf_tracker *self, const imf_run *run, const imf_gathering *gathering,
                            imf_error *error) {
    *self = (imf_tracker){.echoes = gathering->echoes,
                          .isa = run->isa,
                          .threads = IMF_MIN(run->threads, gathering->cutting.count),
                          .point_count = gathering->cutting.count,
                          .pulses = gathering->echoes->pulse_count,
                          .chips = gathering->cutting.chips,
                          .scratch_size = 16};
    while (self->scratch_size < 2 * self->pulses)
        self->scratch_size *= 2;
    IMF_TRY(allocate(self, error));
    for (size_t i = 0; i < self->scratch_size / 2; i++)
        self->roots[i] = imf_phasor(-2 * IMF_PI * (double)i / (double)self->scratch_size);
    copy_pulses(self, &gathering->constants);
    find_ramp(self);
    find_origins_and_sights(self, &gathering->cutting);
    self->wide = imf_aperture_is_wide(self);
    return IMF_OK;
}

void imf_tracker_reset(imf_tracker *self, const imf_gathering *gathering, imf_error_model model) {
    self->model = model;
    for (int k = 0; k < self->point_count; k++)
        self->points[k] = (imf_tracked_point){imf_vector_of(gathering->cutting.points[k])};
    for (size_t p = 0; p < self->pulses; p++)
        self->flight.phase[p] = self->flight.shift[0][p] = self->flight.shift[1][p] =
            self->flight.shift[2][p] = 0;
}

void imf_follow_point(imf_tracker *self, int point) {
    static imf_follow_fn *const versions[] = IMF_SIMD_TABLE(imf_follow);
    const size_t row = (size_t)point * self->pulses;
    self->points[point].energy =
        versions[self->isa](&self->flight, self->points[point].at.at, self->chips + row,
                            self->origins + row, self->gates + row);
}

void imf_space_knots(imf_tracker *self, size_t parts) {
    self->knot_count = (self->pulses - 2) / IMF_MAX(self->span / parts, 2) + 2;
    self->knot_spacing = (double)(self->pulses - 1) / (double)(self->knot_count - 1);
}

void imf_smooth_point(imf_tracker *self, int point) {
    static imf_smooth_gates_fn *const versions[] = IMF_SIMD_TABLE(imf_smooth_gates);
    imf_gates *knots = self->knots + (size_t)point * self->knot_count;
    versions[self->isa](self->gates + (size_t)point * self->pulses, self->pulses, knots,
                        self->knot_count);
    double kept = 0;
    for (size_t j = 0; j < self->knot_count; j++)
        kept +=
            imf_power_of(knots[j].at[IMF_PROMPT]) * (double)self->pulses / (double)self->knot_count;
    self->points[point].trust = 1 / (1.1 - fmin(kept / (self->points[point].energy + 1e-300), 1));
}

double imf_remove_trend(const imf_tracker *self, double *values) {
    const double count = (double)self->pulses;
    double mean = 0, middle = 0, product = 0, square = 0;
    for (size_t p = 0; p < self->pulses; p++) {
        mean += values[p];
        middle += self->ramp[p];
        product += values[p] * self->ramp[p];
        square += self->ramp[p] * self->ramp[p];
    }
    mean /= count;
    middle /= count;
    const double spread = square - middle * middle * count;
    const double slope =
        self->wide || !(spread > 0) ? 0 : (product - mean * middle * count) / spread;
    for (size_t p = 0; p < self->pulses; p++)
        values[p] -= mean + slope * (self->ramp[p] - middle);
    return slope;
}

void imf_correct_by_found(imf_tracker *self) {
    for (size_t p = 0; p < self->pulses; p++) {
        if (self->model == IMF_ERRORS_PHASE) {
            self->flight.phase[p] += self->found[p];
            continue;
        }
        const imf_vector sight = self->sights[p];
        const double step = -self->found[p] / (self->radians_per_m * imf_dot(sight, sight) + 1e-30);
        for (int axis = 0; axis < 3; axis++)
            self->flight.shift[axis][p] += step * sight.at[axis];
    }
}

void imf_move_scene(imf_tracker *self, imf_vector way) {
    const double steady = imf_dot(self->sights[self->pulses / 2], way);
    for (size_t p = 0; p < self->pulses; p++) {
        if (self->model == IMF_ERRORS_PHASE)
            self->flight.phase[p] -= self->radians_per_m * (imf_dot(self->sights[p], way) - steady);
        for (int axis = 0; self->model == IMF_ERRORS_POSITION && axis < 3; axis++)
            self->flight.shift[axis][p] += way.at[axis];
    }
}

imf_complex imf_value_of(const imf_tracker *t, int point) {
    imf_complex sum = {0, 0};
    for (size_t p = 0; p < t->pulses; p++)
        sum = imf_add_scaled(sum, t->gates[(size_t)point * t->pulses + p].at[IMF_PROMPT], 1);
    return sum;
}

double imf_coherence_of(const imf_tracker *t, int point) {
    const double most = t->points[point].energy * (double)t->span + 1e-300;
    return fmin(imf_power_of(imf_value_of(t, point)) / most, 1);
}

double imf_phase_along_sight(const imf_tracker *t, size_t pulse) {
    const imf_flight *f = &t->flight;
    const imf_vector shift = {{f->shift[0][pulse], f->shift[1][pulse], f->shift[2][pulse]}};
    return f->phase[pulse] - t->radians_per_m * imf_dot(shift, t->sights[pulse]);
}
