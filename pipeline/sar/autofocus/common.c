/* The error that all points share: phase gradient autofocus, with the knots as its window. */
#include "pipeline/sar/autofocus/tracker.h"

enum { STRETCH = 32, POLISH_ITERATIONS = 2 };

/* Sums the gradient from knot to knot into `phases`. */
static void integrate_gradient(const imf_tracker *self, double *phases) {
    phases[0] = 0;
    for (size_t j = 1; j < self->knot_count; j++) {
        imf_complex sum = {0, 0};
        for (int k = 0; k < self->point_count; k++) {
            const imf_gates *knots = imf_knots_of(self, k);
            sum =
                imf_add_scaled(sum, imf_lead(knots[j].at[IMF_PROMPT], knots[j - 1].at[IMF_PROMPT]),
                               (float)self->points[k].trust);
        }
        phases[j] = phases[j - 1] + imf_angle_of(sum);
    }
}

/* Each pulse's own error is its lead over the two knots around it, less their errors. */
static void find_between_knots(const imf_tracker *self, size_t knot, const double *phases) {
    const size_t last = self->knot_count - 2;
    const size_t end = knot == last ? self->pulses : imf_knot_pulse(self, knot + 1);
    const imf_complex turns[2] = {imf_phasor(phases[knot]), imf_phasor(phases[knot + 1])};
    for (size_t first = imf_knot_pulse(self, knot); first < end; first += STRETCH) {
        const size_t count = IMF_MIN(end - first, (size_t)STRETCH);
        const float start = (float)((double)first / self->knot_spacing - (double)knot);
        const float step = (float)(1 / self->knot_spacing);
        imf_complex leads[STRETCH] = {0};
        for (int k = 0; k < self->point_count; k++) {
            const imf_gates *knots = imf_knots_of(self, k) + knot;
            const imf_gates *gates = self->gates + (size_t)k * self->pulses + first;
            const imf_complex from = imf_lead(knots[0].at[IMF_PROMPT], turns[0]);
            const imf_complex way =
                imf_add_scaled(imf_lead(knots[1].at[IMF_PROMPT], turns[1]), from, -1);
            const float trust = (float)self->points[k].trust;
            for (int i = 0; i < (int)count; i++)
                leads[i] =
                    imf_add_scaled(leads[i],
                                   imf_lead(gates[i].at[IMF_PROMPT],
                                            imf_add_scaled(from, way, start + step * (float)i)),
                                   trust);
        }
        for (size_t i = 0; i < count; i++) {
            const double smooth =
                phases[knot] + (phases[knot + 1] - phases[knot]) * (start + step * (float)i);
            self->found[first + i] = smooth + imf_angle_of(imf_lead(leads[i], imf_phasor(smooth)));
        }
    }
}

void imf_correct_common_error(imf_tracker *self) {
    integrate_gradient(self, self->knot_values);
#pragma omp parallel for num_threads(self->threads)
    for (size_t j = 0; j < self->knot_count - 1; j++)
        find_between_knots(self, j, self->knot_values);
    imf_remove_trend(self, self->found);
    imf_correct_by_found(self);
}

/* A point's value with the pulses turned back by `turns`, weighted by its coherence. */
static imf_complex weighted_value(const imf_tracker *self, int point, const imf_complex *turns) {
    const imf_gates *gates = self->gates + (size_t)point * self->pulses;
    imf_complex mean = {0, 0};
    for (size_t p = 0; p < self->pulses; p++)
        mean = imf_add_scaled(mean, imf_lead(gates[p].at[IMF_PROMPT], turns[p]),
                              1 / (float)self->span);
    const double coherence =
        imf_power_of(mean) * (double)self->span / (self->points[point].energy + 1e-300);
    return imf_add_scaled((imf_complex){0, 0}, mean, (float)(1 / (1.1 - fmin(coherence, 1))));
}

/* Power iteration towards the principal eigenvector. */
void imf_polish(imf_tracker *self) {
    imf_complex values[IMF_MOST_CHIP_POINTS], *turns = self->scratch;
    for (size_t p = 0; p < self->pulses; p++)
        turns[p] = (imf_complex){1, 0};
    for (int i = 0; i < POLISH_ITERATIONS; i++) {
#pragma omp parallel for num_threads(self->threads)
        for (int k = 0; k < self->point_count; k++)
            values[k] = weighted_value(self, k, turns);
#pragma omp parallel for num_threads(self->threads)
        for (size_t first = 0; first < self->pulses; first += STRETCH) {
            const size_t count = IMF_MIN(self->pulses - first, (size_t)STRETCH);
            imf_complex leads[STRETCH] = {0};
            for (int k = 0; k < self->point_count; k++) {
                const imf_gates *gates = self->gates + (size_t)k * self->pulses + first;
                for (size_t n = 0; n < count; n++)
                    leads[n] =
                        imf_add_scaled(leads[n], imf_lead(gates[n].at[IMF_PROMPT], values[k]), 1);
            }
            for (size_t n = 0; n < count; n++) {
                self->found[first + n] = imf_angle_of(leads[n]);
                turns[first + n] = imf_phasor(self->found[first + n]);
            }
        }
    }
    imf_correct_by_found(self);
}
