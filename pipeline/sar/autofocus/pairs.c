/* The first estimate. From one pulse to the next, the echoes around a point turn by the change of
 * the error plus a rate of the point's own: a matrix of rank one, whatever the errors are. */
#include "pipeline/sar/autofocus/tracker.h"
#include "pipeline/sar/sources/collection.h"

enum { ITERATIONS = 4 };

static bool is_valid(const imf_tracker *self, size_t pulse) {
    return self->echoes->pulses[pulse].weight != 0;
}

/* The way back from a valid pulse to the valid one before it; else 0. */
static size_t gap_before(const imf_tracker *self, size_t pulse) {
    for (size_t gap = 1; gap <= pulse && is_valid(self, pulse); gap++)
        if (is_valid(self, pulse - gap))
            return gap;
    return 0;
}

/* Fills the point's scratch with each pulse's lead over the one before, and returns their size. */
static double find_leads(const imf_tracker *self, int point) {
    static imf_correlate_chips_fn *const versions[] = IMF_SIMD_TABLE(imf_correlate_chips);
    const imf_flight *f = &self->flight;
    const imf_chip *chips = self->chips + (size_t)point * self->pulses;
    imf_complex *leads = self->scratch + (size_t)point * self->scratch_size;
    double total = 1e-30, turns_before = 0;
    for (size_t p = 0; p < self->pulses; p++) {
        const size_t gap = gap_before(self, p);
        const double range = imf_pulse_range(&self->echoes->pulses[p], self->points[point].at);
        const double turns = range * (f->turns_per_m[p] + range * f->turns_per_m2);
        leads[p] = (imf_complex){0, 0};
        if (gap > 0)
            leads[p] = imf_complex_product(
                versions[self->isa](chips + p, chips + p - gap,
                                    (int)lrintf(chips[p - gap].position - chips[p].position)),
                imf_phasor(imf_wrap_angle(2 * IMF_PI * (turns - turns_before))));
        turns_before = is_valid(self, p) ? turns : turns_before;
        total += sqrtf(imf_power_of(leads[p]));
    }
    return total;
}

typedef struct {
    imf_tracker *tracker;
    size_t usual_gap;
    double totals[IMF_MOST_CHIP_POINTS];
    imf_complex rates[IMF_MOST_CHIP_POINTS]; /* over the usual gap; of size 1 if they hold */
    imf_complex *changes;                    /* of the error at each pulse; of size 1 or 0 */
} factors;

static imf_complex over_gap(const factors *self, imf_complex rate, size_t gap) {
    if (gap == self->usual_gap)
        return rate;
    const double angle = imf_angle_of(rate) * (double)gap / (double)self->usual_gap;
    return imf_add_scaled((imf_complex){0, 0}, imf_phasor(angle), sqrtf(imf_power_of(rate)));
}

static void fit_changes(const factors *self) {
    const imf_tracker *t = self->tracker;
#pragma omp parallel for num_threads(t->threads)
    for (size_t p = 0; p < t->pulses; p++) {
        const size_t gap = gap_before(t, p);
        imf_complex sum = {0, 0};
        for (int k = 0; gap > 0 && k < t->point_count; k++)
            sum = imf_add_scaled(sum,
                                 imf_lead(t->scratch[(size_t)k * t->scratch_size + p],
                                          over_gap(self, self->rates[k], gap)),
                                 1);
        self->changes[p] =
            imf_add_scaled((imf_complex){0, 0}, sum, 1 / (sqrtf(imf_power_of(sum)) + 1e-30f));
    }
}

static void fit_rates(factors *self) {
    const imf_tracker *t = self->tracker;
#pragma omp parallel for num_threads(t->threads)
    for (int k = 0; k < t->point_count; k++) {
        const imf_complex *leads = t->scratch + (size_t)k * t->scratch_size;
        const float scale = (float)(1 / self->totals[k]);
        imf_complex sum = {0, 0};
        for (size_t p = self->usual_gap; p < t->pulses; p++)
            if (is_valid(t, p - self->usual_gap))
                sum = imf_add_scaled(sum, imf_lead(leads[p], self->changes[p]), scale);
        self->rates[k] = sum;
    }
}

/* A rate that all points share could as well be the error's. A smooth error in a narrow aperture is
 * given none; otherwise the points are taken to lie on their targets on average. */
static imf_complex rate_of_error(const factors *self) {
    const imf_tracker *t = self->tracker;
    imf_complex changes = {0, 0}, rates = {0, 0};
    double count = 0;
    for (size_t p = 0; p < t->pulses; p++) {
        const float usual = gap_before(t, p) == self->usual_gap;
        changes = imf_add_scaled(changes, self->changes[p], usual);
        count += usual;
    }
    if (!t->wide && (t->model == IMF_ERRORS_POSITION || sqrtf(imf_power_of(changes)) > 0.3 * count))
        return changes;
    for (int k = 0; k < t->point_count; k++)
        rates = imf_add_scaled(rates, self->rates[k], (float)self->totals[k]);
    return (imf_complex){rates.re, -rates.im};
}

void imf_correct_from_pairs(imf_tracker *t) {
    factors self = {t, t->pulses, .changes = t->scratch + t->pulses};
    for (size_t p = 0; p < t->pulses; p++) {
        const size_t gap = gap_before(t, p);
        self.usual_gap = gap > 0 ? IMF_MIN(self.usual_gap, gap) : self.usual_gap;
    }
#pragma omp parallel for num_threads(t->threads)
    for (int k = 0; k < t->point_count; k++)
        self.totals[k] = find_leads(t, k);
    int strongest = 0;
    for (int k = 1; k < t->point_count; k++)
        strongest = self.totals[k] > self.totals[strongest] ? k : strongest;
    /* The others start with a little weight, for the pulses that do not see the strongest. */
    for (int k = 0; k < t->point_count; k++)
        self.rates[k].re = k == strongest ? 1 : 1e-3f;
    fit_changes(&self);
    for (int i = 0; i < ITERATIONS; i++) {
        fit_rates(&self);
        fit_changes(&self);
    }
    const imf_complex rate = rate_of_error(&self);
    double phase = 0;
    for (size_t p = 0; p < t->pulses; p++)
        t->found[p] = phase +=
            imf_angle_of(imf_lead(self.changes[p], over_gap(&self, rate, gap_before(t, p))));
    if (t->model == IMF_ERRORS_POSITION)
        imf_remove_trend(t, t->found);
    imf_correct_by_found(t);
}
