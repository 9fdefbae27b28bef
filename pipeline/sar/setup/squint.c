/* --squint auto: where the beam points, from how the echoes' phase advances from pulse to pulse.
 *
 * That advance, the Doppler centroid, gives the sine of the squint only up to whole turns. It grows
 * with frequency, so its difference between the halves of the band tells the turns, though
 * coarsely.
 */
#include <complex.h>

#include "pipeline/core/json.h"
#include "pipeline/sar/design/notcher.h"
#include "pipeline/sar/setup/steps.h"

/* Runs of pulses are spread evenly over the track. */
enum { MOST_RUN_PULSES = 17, FEWEST_RUNS = 16, MOST_RUNS = 2048, ENOUGH_SAMPLES = 1 << 24 };

typedef struct {
    const imf_collection *collection;
    imf_queue queue;
    bool notches;
    imf_notcher notcher;
    imf_transform to_spectra;
    imf_complex *samples, *cleaned, *spectra, *filtered;

    /* Sums over all pairs of pulses; the first two for each half of the band. */
    double power[2], frequency_moment[2];
    double complex advance;
    double distance, seconds, pairs;
    double complex
        differences[MOST_RUNS]; /* of each run, the upper half's advance over the lower's */
    size_t runs;
} estimator;

static imf_status set_up(estimator *e, const imform_options *options, imf_error *error) {
    const imf_echoes *echoes = &e->collection->echoes;
    const size_t column = MOST_RUN_PULSES * sizeof(imf_complex);
    IMF_TRY(imf_queue_alloc(&e->queue, &e->samples, column * echoes->sample_count, error));
    e->notches = imf_notch.is_wanted(options) && echoes->range_step == 0;
    if (e->notches) {
        IMF_TRY(imf_queue_alloc(&e->queue, &e->cleaned, column * echoes->sample_count, error));
        IMF_TRY(imf_notch.begin(&e->notcher, &(imf_design){.echoes = echoes}, &e->queue, error));
    }
    if (!echoes->filter.response)
        return IMF_OK;
    const size_t stride = imf_profile_stride((int)echoes->filter.length);
    IMF_TRY(imf_queue_alloc(&e->queue, &e->spectra, column * stride, error));
    IMF_TRY(imf_queue_alloc(&e->queue, &e->filtered, column * echoes->filter.count, error));
    return imf_transform_begin_spectra(&e->to_spectra, echoes->sample_count, echoes->filter.length,
                                       &e->queue, error);
}

/* Gives the pulses over frequency, or as ready profiles. */
static imf_status read_run(estimator *e, size_t first, size_t count, const imf_complex **pulses,
                           imf_error *error) {
    const imf_echoes *echoes = &e->collection->echoes;
    IMF_TRY(echoes->read(echoes->source, first, count, e->samples, error));
    if (e->notches)
        IMF_TRY(imf_notch.run(&e->notcher, e->samples, count, e->cleaned, error));
    *pulses = e->notches ? e->cleaned : e->samples;
    if (!echoes->filter.response)
        return IMF_OK;
    const imf_filtering filtering = imf_filtering_of(echoes);
    IMF_TRY(imf_transform_run(&e->to_spectra, *pulses, count, e->spectra, error));
    imf_filter_spectra_cpu(&filtering, e->spectra, count, e->filtered, e->queue.threads);
    *pulses = e->filtered;
    return IMF_OK;
}

/* The advance in one half of the band, less that of the reference range. */
static double complex add_half(estimator *e, size_t pulse, int half, const imf_complex *samples) {
    const imf_collection *c = e->collection;
    const imf_pulse *before = &c->pulses[pulse];
    const imf_complex *next = samples + imf_frequency_count(&c->echoes);
    const size_t middle = (size_t)(c->band[0] + c->band[1] + 1) / 2;
    const size_t first = half ? middle : (size_t)c->band[0],
                 end = half ? (size_t)c->band[1] + 1 : middle;
    double re = 0, im = 0, power = 0, moment = 0;
#pragma omp simd reduction(+ : re, im, power, moment)
    for (size_t k = first; k < end; k++) {
        const double a = samples[k].re, b = samples[k].im;
        re += next[k].re * a + next[k].im * b;
        im += next[k].im * a - next[k].re * b;
        power += a * a + b * b;
        moment += (a * a + b * b) * (int)k;
    }
    if (power == 0)
        return 0;
    const double frequency =
        c->echoes.range_step != 0 ? c->echoes.carrier : before->f0 + before->df * moment / power;
    e->power[half] += power;
    e->frequency_moment[half] += power * frequency;
    const double cycles =
        c->echoes.sign * 2 * frequency * (before[1].ref - before->ref) / IMF_LIGHT_SPEED;
    return (re + I * im) * cexp(2 * IMF_PI * I * cycles);
}

static imf_status add_run(estimator *e, size_t first, size_t count, imf_error *error) {
    const imf_collection *c = e->collection;
    const imf_complex *pulses;
    IMF_TRY(read_run(e, first, count, &pulses, error));
    double complex halves[2] = {0, 0};
    for (size_t p = first; p + 1 < first + count; p++, pulses += imf_frequency_count(&c->echoes)) {
        if (c->pulses[p].weight == 0 || c->pulses[p + 1].weight == 0)
            continue;
        for (int half = 0; half < 2; half++)
            halves[half] += add_half(e, p, half, pulses);
        e->distance +=
            imf_distance(imf_pulse_position(&c->pulses[p]), imf_pulse_position(&c->pulses[p + 1]));
        e->seconds += c->times ? c->times[p + 1] - c->times[p] : 0;
        e->pairs++;
    }
    e->advance += halves[0] + halves[1];
    e->differences[e->runs++] = halves[1] * conj(halves[0]);
    return IMF_OK;
}

static imf_status add_runs(estimator *e, imf_run *run, imf_error *error) {
    const imf_echoes *echoes = &e->collection->echoes;
    const size_t all_pairs = echoes->pulse_count - 1;
    const size_t pairs = IMF_CLAMP(all_pairs / FEWEST_RUNS, 1, MOST_RUN_PULSES - 1);
    const size_t enough = ENOUGH_SAMPLES / (pairs * echoes->sample_count);
    const size_t runs = IMF_MIN(all_pairs / pairs, IMF_CLAMP(enough, 4 * FEWEST_RUNS, MOST_RUNS));
    IMF_TRY(set_up(e, run->options, error));
    for (size_t i = 0; i < runs; i++) {
        IMF_TRY(imf_run_poll(run, error));
        IMF_TRY(add_run(e, i * (all_pairs - pairs) / IMF_MAX(runs - 1, 1), pairs + 1, error));
    }
    return IMF_OK;
}

/* The change of the sine that turns the advance once, at a frequency. */
static double sine_a_turn(const estimator *e, double frequency) {
    return -e->collection->echoes.sign * IMF_LIGHT_SPEED / (2 * frequency * e->distance / e->pairs);
}

/* The sine from the halves' difference, and its standard error from the scatter of the runs. */
static double coarse_sine(const estimator *e, double *deviation) {
    double complex sum = 0;
    double scatter = 0;
    for (size_t i = 0; i < e->runs; i++)
        sum += e->differences[i];
    for (size_t i = 0; i < e->runs; i++)
        scatter += pow(cimag(e->differences[i] / sum), 2);
    const double apart =
        e->frequency_moment[1] / e->power[1] - e->frequency_moment[0] / e->power[0];
    const double scale = sine_a_turn(e, apart) / (2 * IMF_PI);
    *deviation = e->collection->echoes.range_step == 0 ? sqrt(scatter) * fabs(scale) : INFINITY;
    return carg(sum) * scale;
}

/* The attitude counts most where it agrees with the centroid, since over real ground the halves'
 * difference is biased by some tenths of a turn. */
static double settle(const estimator *e, imf_task *task) {
    const imf_warnings warnings = imf_task_warnings(task);
    const double pointing = e->collection->pointing_sine, expected = isnan(pointing) ? 0 : pointing;
    const double power = e->power[0] + e->power[1];
    const double terms = e->pairs * (double)e->collection->echoes.sample_count;
    if (!(cabs(e->advance) > 5 * power / sqrt(terms) && e->distance > 0)) {
        imf_warn(&warnings,
                 "the echoes show no Doppler centroid, so the squint is taken to be %.3g degrees; "
                 "give --squint DEGREES",
                 asin(expected) / IMF_DEGREE);
        return expected;
    }
    const double turn = sine_a_turn(e, (e->frequency_moment[0] + e->frequency_moment[1]) / power);
    const double fine = carg(e->advance) / (2 * IMF_PI) * turn, period = fabs(turn);
    const double nearest = expected + remainder(fine - expected, period);
    if (fabs(nearest - pointing) < period / 4 || period - fabs(fine) >= 1)
        return nearest;
    double deviation;
    const double coarse = coarse_sine(e, &deviation);
    if (deviation < period / 5 && fabs(coarse) < 1)
        return coarse + remainder(fine - coarse, period);
    imf_warn(&warnings,
             "the echoes give the squint only up to multiples of %.3g degrees, and %.3g is taken; "
             "if the image is blurred, give --squint DEGREES",
             period / IMF_DEGREE, asin(fmin(fmax(nearest, -1), 1)) / IMF_DEGREE);
    return nearest;
}

imf_status imf_find_squint(const imf_radar_setup *setup, imf_task *task, double *squint,
                           imf_error *error) {
    const imf_collection *c = &setup->collection;
    imf_run *run = task->run;
    if (c->real_samples && !c->echoes.filter.response)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--squint auto needs complex samples; give it in degrees");
    if (run->input_array && !run->input_array->data)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--squint auto needs packed samples on the host; copy them there, or give "
                        "it in degrees");
    estimator e = {c, imf_queue_over(NULL, run->isa, run->threads)};
    const imf_status status = add_runs(&e, run, error);
    imf_queue_close(&e.queue);
    IMF_TRY(status);
    const double sine = fmin(fmax(settle(&e, task), -0.999), 0.999);
    *squint = asin(sine);
    imf_task_detail(task, "squint_degrees", json_real(*squint / IMF_DEGREE));
    if (e.seconds > 0) {
        const double middle = (setup->aperture.band[0] + setup->aperture.band[1]) / 2;
        imf_task_detail(
            task, "doppler_centroid_hz",
            imf_json_number(2 * sine * e.distance / e.seconds * middle / IMF_LIGHT_SPEED));
    }
    return IMF_OK;
}
