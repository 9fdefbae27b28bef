#include "pipeline/sar/echo/echo.h"

#include <complex.h>
#include <stdlib.h>
#include <string.h>

#include "pipeline/sar/sources/collection.h"

enum { OVERSAMPLING = 16, PHASE_STEPS = 1024, STRETCH = 128 };

static double complex turned(double cycles) {
    const double angle = 2 * IMF_PI * (cycles - round(cycles));
    return cos(angle) + I * sin(angle);
}

void imf_add_echo(const imf_pulse *pulse, int sign, imf_point_target target, size_t count,
                  imf_complex *samples) {
    const double delay = sign * 2 * imf_pulse_range(pulse, target.place) / IMF_LIGHT_SPEED;
    const double complex step = turned(pulse->df * delay);
    double complex value = (target.re + I * target.im) * turned(pulse->f0 * delay);
    for (size_t k = 0; k < count; k++, value *= step) {
        samples[k].re += (float)creal(value);
        samples[k].im += (float)cimag(value);
    }
}

/* Clutter is summed into a finely binned range profile, whose transform is the echo. The simulator
 * has a transform of its own, so that it shares no mistake with range compression. */
typedef struct {
    const imf_clutter *clutter;
    size_t bins, samples;
    imf_complex phases[PHASE_STEPS]; /* exp(-2j pi i / PHASE_STEPS) */
    imf_complex roots[];             /* exp(-2j pi i / bins) */
} clutter_plan;

static void fill_roots(imf_complex *roots, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const double complex root = turned(-(double)i / (double)count);
        roots[i] = (imf_complex){(float)creal(root), (float)cimag(root)};
    }
}

static void bin_row(const clutter_plan *plan, const imf_pulse *pulse, size_t row,
                    imf_complex *profile) {
    const imf_clutter *c = plan->clutter;
    const double middle = pulse->f0 + pulse->df * floor((double)plan->samples / 2);
    const double phase_scale = 2 * middle / IMF_LIGHT_SPEED * PHASE_STEPS;
    const double bin_scale = 2 * pulse->df / IMF_LIGHT_SPEED * (double)plan->bins;
    const double dy = imf_axis_at(c->y, row) - pulse->tx[1],
                 rest = dy * dy + pulse->tx[2] * pulse->tx[2];
    for (size_t first = 0; first < c->x.count; first += STRETCH) {
        const int count = (int)IMF_MIN(c->x.count - first, STRETCH);
        const double start = imf_axis_at(c->x, first) - pulse->tx[0], whole = 0x1.8p52;
        uint64_t phases[STRETCH], bins[STRETCH];
        for (int i = 0; i < count; i++) { /* adding `whole` rounds into the low bits */
            const double dx = start + i * c->x.step, range = sqrt(dx * dx + rest) - pulse->ref;
            const double phase = range * phase_scale + whole, bin = range * bin_scale + whole;
            memcpy(&phases[i], &phase, sizeof phase);
            memcpy(&bins[i], &bin, sizeof bin);
        }
        const imf_complex *values = c->values + row * c->x.count + first;
        for (int i = 0; i < count; i++) {
            const imf_complex echo =
                imf_complex_product(values[i], plan->phases[phases[i] % PHASE_STEPS]);
            imf_complex *sum = &profile[bins[i] & (plan->bins - 1)];
            *sum = (imf_complex){sum->re + echo.re, sum->im + echo.im};
        }
    }
}

/* In place, and with the results in bit-reversed order. */
static void transform(const clutter_plan *plan, imf_complex *values) {
    for (size_t half = plan->bins / 2, stride = 1; half > 0; half /= 2, stride *= 2) {
        for (imf_complex *group = values; group < values + plan->bins; group += 2 * half) {
            for (size_t i = 0; i < half; i++) {
                const imf_complex a = group[i], b = group[i + half];
                group[i] = (imf_complex){a.re + b.re, a.im + b.im};
                group[i + half] = imf_complex_product((imf_complex){a.re - b.re, a.im - b.im},
                                                      plan->roots[i * stride]);
            }
        }
    }
}

static bool echo_clutter(const clutter_plan *plan, const imf_pulse *pulse, imf_complex *samples) {
    imf_complex *profile = calloc(plan->bins, sizeof *profile);
    if (!profile)
        return false;
    for (size_t row = 0; row < plan->clutter->y.count; row++)
        bin_row(plan, pulse, row, profile);
    transform(plan, profile);
    for (size_t k = 0; k < plan->samples; k++) {
        size_t reversed = 0;
        for (size_t bit = 1; bit < plan->bins; bit *= 2)
            reversed = 2 * reversed + ((k - plan->samples / 2) & bit ? 1 : 0);
        samples[k] = profile[reversed];
    }
    free(profile);
    return true;
}

imf_status imf_clutter_echoes(const imf_clutter *clutter, const imf_pulse *pulses,
                              size_t pulse_count, size_t sample_count, int threads,
                              imf_complex *samples, imf_error *error) {
    size_t bins = OVERSAMPLING;
    while (bins < OVERSAMPLING * sample_count)
        bins *= 2;
    clutter_plan *plan = calloc(1, sizeof *plan + bins * sizeof *plan->roots);
    if (!plan)
        return IMF_FAIL_MEMORY(error);
    *plan = (clutter_plan){clutter, bins, sample_count};
    fill_roots(plan->phases, PHASE_STEPS);
    fill_roots(plan->roots, bins);
    bool done = true;
#pragma omp parallel for num_threads(threads) schedule(dynamic) reduction(&& : done)
    for (size_t p = 0; p < pulse_count; p++)
        done = echo_clutter(plan, &pulses[p], samples + p * sample_count) && done;
    free(plan);
    return done ? IMF_OK : IMF_FAIL_MEMORY(error);
}
