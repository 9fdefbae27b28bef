/* Points that are seen in different directions feel different parts of the antennas' position
 * error. From knot to knot, a point's range changes by the error's change along its look, plus a
 * rate of its own because it is not quite on its target. Least squares gives these in turn. */
#include "pipeline/sar/autofocus/tracker.h"

enum { ITERATIONS = 6 };
/* Leaves alone a direction in which the looks differ by less than about 0.01 radians. */
static const double RIDGE = 1e-4;
static const double LEAST_VARIANCE = 0.01; /* radians squared: no point is trusted beyond this */

typedef struct {
    const imf_tracker *tracker;
    double rates[IMF_MOST_CHIP_POINTS], weights[IMF_MOST_CHIP_POINTS];
} motion_fit;

static void observe(const imf_tracker *self, int point) {
    const imf_gates *knots = imf_knots_of(self, point);
    for (size_t j = 0; j < self->knot_count; j++) {
        const imf_complex lead =
            imf_lead(knots[j].at[IMF_PROMPT], knots[j - (j > 0)].at[IMF_PROMPT]);
        const imf_vector look =
            imf_look_from(self, self->points[point].at, imf_knot_pulse(self, j));
        self->sightings[j * (size_t)self->point_count + (size_t)point] =
            (imf_sighting){look, -imf_angle_of(lead) / self->radians_per_m,
                           sqrt((double)imf_power_of(lead)) * self->points[point].trust};
    }
}

static imf_vector solve_with_ridge(imf_vector rows[3], imf_vector side) {
    const double trace = rows[0].at[0] + rows[1].at[1] + rows[2].at[2];
    imf_vector result = {{0}};
    if (!(trace > 1e-60))
        return result;
    for (int axis = 0; axis < 3; axis++)
        rows[axis].at[axis] += RIDGE * trace;
    for (int axis = 0; axis < 3; axis++)
        result =
            imf_moved(result, imf_cross(rows[(axis + 1) % 3], rows[(axis + 2) % 3]), side.at[axis]);
    return imf_scaled(result, 1 / imf_dot(rows[0], imf_cross(rows[1], rows[2])));
}

/* The error at a knot, given that at the one before. Leaves what it does not explain. */
static imf_vector next_error(const motion_fit *fit, size_t knot, imf_vector before, double *left) {
    const int count = fit->tracker->point_count;
    const imf_sighting *now = fit->tracker->sightings + knot * (size_t)count;
    imf_vector rows[3] = {0}, side = {{0}};
    for (int k = 0; k < count; k++) {
        const imf_vector weighted = imf_scaled(now[k].look, now[k].weight * fit->weights[k]);
        left[k] = now[k].change - fit->rates[k] -
                  imf_dot(imf_minus(now[k].look, now[k - count].look), before);
        side = imf_moved(side, weighted, left[k]);
        for (int axis = 0; axis < 3; axis++)
            rows[axis] = imf_moved(rows[axis], now[k].look, weighted.at[axis]);
    }
    const imf_vector step = solve_with_ridge(rows, side);
    for (int k = 0; k < count; k++)
        left[k] -= imf_dot(now[k].look, step);
    return imf_moved(before, step, 1);
}

/* Fits the errors, then the rates, and weighs down the points that fit badly. */
static void iterate(motion_fit *fit, imf_vector *errors) {
    const imf_tracker *t = fit->tracker;
    double left[IMF_MOST_CHIP_POINTS], sums[IMF_MOST_CHIP_POINTS][3] = {0};
    errors[0] = (imf_vector){{0}};
    for (size_t j = 1; j < t->knot_count; j++) {
        errors[j] = next_error(fit, j, errors[j - 1], left);
        for (int k = 0; k < t->point_count; k++) {
            const double weight = t->sightings[j * (size_t)t->point_count + (size_t)k].weight;
            sums[k][0] += weight;
            sums[k][1] += weight * left[k];
            sums[k][2] += weight * left[k] * left[k];
        }
    }
    for (int k = 0; k < t->point_count; k++) {
        const double total = sums[k][0] + 1e-300, mean = sums[k][1] / total;
        const double variance = sums[k][2] / total - mean * mean;
        fit->rates[k] += mean;
        fit->weights[k] = 1 / (variance * t->radians_per_m * t->radians_per_m + LEAST_VARIANCE);
    }
}

/* On the cubic through the four nearest knots, of which there must be as many. */
static imf_vector error_at(const imf_tracker *self, const imf_vector *errors, size_t pulse) {
    const double place = (double)pulse / self->knot_spacing;
    const size_t first = IMF_MIN((size_t)IMF_MAX(place - 1, 0.0), self->knot_count - 4);
    const double a = place - (double)first, b = a - 1, c = a - 2, d = a - 3;
    const double shares[4] = {-b * c * d / 6, a * c * d / 2, -a * b * d / 2, a * b * c / 6};
    imf_vector sum = {{0}};
    for (size_t i = 0; i < 4; i++)
        sum = imf_moved(sum, errors[first + i], shares[i]);
    return sum;
}

void imf_correct_motion(imf_tracker *self) {
    if (self->knot_count < 4)
        return;
    motion_fit fit = {self};
    imf_vector *errors = self->knot_errors, mean = {{0}};
#pragma omp parallel for num_threads(self->threads)
    for (int k = 0; k < self->point_count; k++) {
        observe(self, k);
        fit.weights[k] = 1;
    }
    for (int i = 0; i < ITERATIONS; i++)
        iterate(&fit, errors);
    for (size_t j = 0; j < self->knot_count; j++)
        mean = imf_moved(mean, errors[j], 1 / (double)self->knot_count);
    /* The part along the sights is added last, without the trend that only moves the image. */
    for (size_t p = 0; p < self->pulses; p++) {
        const imf_vector error = imf_minus(error_at(self, errors, p), mean),
                         sight = self->sights[p];
        const double along = imf_dot(error, sight);
        self->found[p] = -along * self->radians_per_m;
        for (int axis = 0; axis < 3; axis++)
            self->flight.shift[axis][p] +=
                error.at[axis] - along * sight.at[axis] / (imf_dot(sight, sight) + 1e-30);
    }
    imf_remove_trend(self, self->found);
    imf_correct_by_found(self);
}
