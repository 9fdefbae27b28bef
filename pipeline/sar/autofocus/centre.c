/* Keeps the points on their targets: across range by the frequency of their gates from pulse to
 * pulse, and in range by the envelope. */
#include <string.h>

#include "pipeline/sar/autofocus/tracker.h"

/* The mean look is shorter than this when the aperture is beyond about 90 degrees. */
static const double NARROW_LOOK = 0.9;
enum { NEAR_SEARCH_PARTS = 32, DIRECTION_SAMPLES = 32 };

/* By decimation in frequency, which leaves the spectrum in bit-reversed order. */
static void transform(const imf_tracker *self, imf_complex *values, size_t size) {
    for (size_t half = size / 2, step = self->scratch_size / size; half > 0; half /= 2, step *= 2)
        for (imf_complex *part = values; part < values + size; part += 2 * half)
            for (size_t i = 0; i < half; i++) {
                const imf_complex a = part[i], b = part[i + half];
                part[i] = imf_add_scaled(a, b, 1);
                part[i + half] =
                    imf_complex_product(imf_add_scaled(a, b, -1), self->roots[i * step]);
            }
}

static size_t reversed(size_t index, size_t size) {
    size_t result = 0;
    for (size_t bit = 1; bit < size; bit *= 2)
        result = 2 * result + ((index & bit) != 0);
    return result;
}

/* Where a parabola through three values peaks, within one step of the middle one. */
static double vertex(double before, double middle, double after) {
    const double bend = IMF_MAX(2 * middle - before - after, 0.1 * middle + 1e-300);
    return IMF_CLAMP((after - before) / 2 / bend, -1.0, 1.0);
}

/* In radians a pulse, from sums of `run` pulses. */
static double strongest_frequency(const imf_tracker *self, int point, size_t run) {
    const imf_gates *gates = self->gates + (size_t)point * self->pulses;
    imf_complex *values = self->scratch + (size_t)point * self->scratch_size;
    size_t size = self->scratch_size, best = 0;
    while (size >= 8 * IMF_DIV_UP(self->pulses, run))
        size /= 2;
    memset(values, 0, size * sizeof *values);
    for (size_t p = 0, i = 0; p < self->pulses; i++) {
        imf_complex sum = {0, 0};
        for (const size_t end = IMF_MIN(p + run, self->pulses); p < end; p++)
            sum = imf_add_scaled(sum, gates[p].at[IMF_PROMPT], 1);
        values[i] = sum;
    }
    transform(self, values, size);
    for (size_t i = 1; i < size; i++)
        best = imf_power_of(values[i]) > imf_power_of(values[best]) ? i : best;
    const size_t bin = reversed(best, size);
    double sizes[3];
    for (size_t i = 0; i < 3; i++)
        sizes[i] = sqrt((double)imf_power_of(values[reversed(bin + size + i - 1, size)]));
    const double turns = ((double)bin + vertex(sizes[0], sizes[1], sizes[2])) / (double)size;
    return imf_wrap_angle(2 * IMF_PI * turns) / (double)run;
}

/* Fits a line to the looks of the pulses that carry the point's energy. Returns whether it fits. */
static bool find_directions(imf_tracker *self, int index) {
    imf_tracked_point *point = &self->points[index];
    const imf_gates *gates = self->gates + (size_t)index * self->pulses;
    const size_t run = IMF_DIV_UP(self->span, DIRECTION_SAMPLES);
    imf_vector looks = {{0}}, moments = {{0}};
    double sum = 1e-300, first = 0, second = 0, lengths = 0;
    for (size_t p = run / 2; p < self->pulses; p += run) {
        const double weight =
            imf_power_of(gates[p].at[IMF_PROMPT]) + imf_power_of(gates[p - (p > 0)].at[IMF_PROMPT]);
        const imf_vector look = imf_look_from(self, point->at, p);
        const double t = (double)p;
        looks = imf_moved(looks, look, weight);
        moments = imf_moved(moments, look, weight * t);
        lengths += weight * hypot(look.at[0], look.at[1]);
        sum += weight;
        first += weight * t;
        second += weight * t * t;
    }
    point->look = imf_scaled(looks, 1 / sum);
    const double spread = second - first * first / sum;
    point->sweep =
        imf_scaled(imf_moved(moments, point->look, -first), spread > sum / 4 ? 1 / spread : 0);
    return hypot(looks.at[0], looks.at[1]) >= NARROW_LOOK * lengths ||
           lengths < 0.2 * sum /* from straight above */;
}

bool imf_aperture_is_wide(imf_tracker *self) {
    double vote = 0;
    for (int k = 0; k < self->point_count; k++)
        vote += self->points[k].energy * (find_directions(self, k) ? -1 : 1);
    return vote > 0;
}

/* The shortest step s with dot(a, s) = along_a and dot(b, s) = along_b. It keeps the height, unless
 * a and b all but coincide as seen from above. */
static imf_vector step_with(imf_vector a, double along_a, imf_vector b, double along_b) {
    const imf_vector normal = imf_cross(a, b);
    if (fabs(normal.at[2]) > 0.2 * imf_length(normal))
        a.at[2] = b.at[2] = 0;
    const double aa = imf_dot(a, a), ab = imf_dot(a, b), bb = imf_dot(b, b);
    const double determinant = aa * bb - ab * ab;
    if (!(determinant > 1e-9 * aa * bb + 1e-200))
        return (imf_vector){{0}};
    return imf_moved(imf_scaled(a, (bb * along_a - ab * along_b) / determinant), b,
                     (aa * along_b - ab * along_a) / determinant);
}

void imf_move_point(imf_tracked_point *point, double range, double slope) {
    point->at = imf_minus(point->at, step_with(point->look, range, point->sweep, slope));
}

static void centre_in_range(imf_tracker *self, int index) {
    imf_tracked_point *point = &self->points[index];
    const imf_gates *knots = imf_knots_of(self, index);
    double totals[IMF_GATES] = {0}, first = 0, second = 0, offsets = 0, moment = 0;
    for (size_t j = 0; j < self->knot_count; j++) {
        double powers[IMF_GATES];
        for (int gate = 0; gate < IMF_GATES; gate++)
            totals[gate] += powers[gate] = imf_power_of(knots[j].at[gate]);
        const double t = (double)j * self->knot_spacing, weight = powers[IMF_PROMPT];
        const double offset = vertex(powers[IMF_EARLY], weight, powers[IMF_LATE]);
        first += weight * t;
        second += weight * t * t;
        offsets += weight * offset;
        moment += weight * offset * t;
    }
    const double mean_time = first / (totals[IMF_PROMPT] + 1e-300);
    point->walk = (moment - offsets * mean_time) / self->bins_per_m;
    point->lever = second - first * mean_time;
    imf_move_point(
        point, vertex(totals[IMF_EARLY], totals[IMF_PROMPT], totals[IMF_LATE]) / self->bins_per_m,
        0);
}

/* The normal equations of a step in x and y. */
typedef struct {
    imf_vector rows[2];
    double sides[2];
} plane_fit;

/* Asks for dot(direction, step) = value. */
static void add_equation(plane_fit *fit, imf_vector direction, double value, double weight) {
    direction.at[2] = 0;
    for (int axis = 0; axis < 2; axis++) {
        fit->rows[axis] = imf_moved(fit->rows[axis], direction, weight * direction.at[axis]);
        fit->sides[axis] += weight * direction.at[axis] * value;
    }
}

static imf_vector solution_of(const plane_fit *fit) {
    return step_with(fit->rows[0], fit->sides[0], fit->rows[1], fit->sides[1]);
}

/* Under a wide aperture the phase alone fixes both coordinates, and so does the envelope. */
static void centre_by_phase(imf_tracker *self, int index) {
    imf_tracked_point *point = &self->points[index];
    const imf_gates *knots = imf_knots_of(self, index);
    plane_fit phase = {0}, envelope = {0};
    imf_vector before = imf_look_from(self, point->at, 0);
    for (size_t j = 1; j < self->knot_count; j++) {
        const imf_complex *at = knots[j].at;
        const imf_vector look = imf_look_from(self, point->at, imf_knot_pulse(self, j));
        const imf_complex lead = imf_lead(at[IMF_PROMPT], knots[j - 1].at[IMF_PROMPT]);
        const double weight = sqrt((double)imf_power_of(lead));
        const double bins = vertex(imf_power_of(at[IMF_EARLY]), imf_power_of(at[IMF_PROMPT]),
                                   imf_power_of(at[IMF_LATE]));
        add_equation(&phase, imf_minus(look, before), imf_angle_of(lead) / self->radians_per_m,
                     weight);
        add_equation(&envelope, look, -bins / (self->bins_per_m + 1e-30), weight);
        before = look;
    }
    point->at = imf_moved(point->at, solution_of(&phase), 1);
    point->misfit = imf_minus(solution_of(&envelope), solution_of(&phase));
}

imf_vector imf_way_back(const imf_tracker *self) {
    const size_t run = IMF_DIV_UP(self->span, (size_t)4 * DIRECTION_SAMPLES);
    plane_fit fit = {0};
    for (int k = 0; k < self->point_count; k++) {
        const double coherence = imf_coherence_of(self, k);
        for (size_t p = run / 2; p < self->pulses; p += run) {
            double *const *shift = self->flight.shift;
            const imf_vector look = imf_look_from(self, self->points[k].at, p);
            const imf_complex gate = self->gates[(size_t)k * self->pulses + p].at[IMF_PROMPT];
            add_equation(&fit, look,
                         -imf_dot(look, (imf_vector){{shift[0][p], shift[1][p], shift[2][p]}}),
                         imf_power_of(gate) * coherence * coherence);
        }
    }
    return solution_of(&fit);
}

void imf_centre_points(imf_tracker *self, size_t parts, bool far) {
    const size_t run = far ? 1 : IMF_MAX(self->span / NEAR_SEARCH_PARTS, 1);
    imf_space_knots(self, parts);
#pragma omp parallel for num_threads(self->threads)
    for (int k = 0; k < self->point_count; k++) {
        imf_follow_point(self, k);
        if (!self->wide) {
            find_directions(self, k);
            imf_move_point(&self->points[k], 0,
                           -strongest_frequency(self, k, run) / self->radians_per_m);
        } else {
            imf_smooth_point(self, k);
            centre_by_phase(self, k);
        }
        imf_follow_point(self, k);
        imf_smooth_point(self, k);
        if (!self->wide && self->bins_per_m != 0)
            centre_in_range(self, k);
    }
}
