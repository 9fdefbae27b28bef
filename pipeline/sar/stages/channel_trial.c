/* Looks for channels that were not declared. A regular scan takes any count of pulses, so the
 * receivers of an array would pass for more positions. Their gains and places differ, so the turn
 * from one pulse to the next then changes in a pattern that repeats exactly. */
#include <complex.h>

#include "base/memory.h"
#include "pipeline/sar/stages/stages.h"

enum { MOST_PULSES = 258, MOST_SAMPLES = 1 << 18, FEWEST_REPEATS = 8 };

static double complex turn_between(const imf_complex *before, size_t length) {
    const imf_complex *after = before + length;
    double re = 0, im = 0;
#pragma omp simd reduction(+ : re, im)
    for (size_t k = 0; k < length; k++) {
        re += (double)after[k].re * before[k].re + (double)after[k].im * before[k].im;
        im += (double)after[k].im * before[k].re - (double)after[k].re * before[k].im;
    }
    return (re + I * im) / (hypot(re, im) + 1e-300);
}

/* Whether the means of every `period`th value explain most of how the values vary. */
static bool repeats(const double complex *values, size_t count, size_t period) {
    count = count / period * period;
    double complex mean = 0;
    double power = 0, explained = 0;
    for (size_t first = 0; first < period; first++) {
        double complex sum = 0;
        for (size_t i = first; i < count; i += period) {
            sum += values[i] / (double)count;
            power += pow(cabs(values[i]), 2) / (double)count;
        }
        mean += sum;
        explained += pow(cabs(sum), 2) * (double)period;
    }
    const double steady = pow(cabs(mean), 2);
    return power - steady > 0.02 && explained - steady > 0.75 * (power - steady);
}

static size_t count_channels(const imf_complex *samples, size_t pulses, const imf_echoes *echoes) {
    static const size_t usual[] = {2, 3, 4, 6, 8, 12, 16};
    const size_t length = echoes->sample_count;
    double complex changes[MOST_PULSES], before = turn_between(samples, length);
    for (size_t p = 0; p + 2 < pulses; p++) {
        const double complex turn = turn_between(samples + (p + 1) * length, length);
        changes[p] = turn * conj(before);
        before = turn;
    }
    for (size_t i = 0; i < IMF_COUNT(usual); i++)
        if (echoes->pulse_count % usual[i] == 0 && FEWEST_REPEATS * usual[i] + 2 <= pulses &&
            repeats(changes, pulses - 2, usual[i]))
            return usual[i];
    return 1;
}

imf_status imf_look_for_channels(imf_radar_job *job, imf_error *error) {
    const imf_collection *c = &job->setup.collection;
    const imf_echoes *echoes = &c->echoes;
    const size_t row = c->scan_columns > 1 ? c->scan_columns : c->scan_rows;
    const size_t pulses =
        IMF_MIN(IMF_MIN(row, (size_t)MOST_PULSES), MOST_SAMPLES / echoes->sample_count);
    if (c->channels > 1 || imf_option_given(imf_job_options(job), "positions") ||
        c->parts[0].array.rank > 2 || c->parts[0].array.fortran_order || pulses < FEWEST_REPEATS)
        return IMF_OK;
    imf_complex *samples = imf_host_alloc(pulses * echoes->sample_count, sizeof *samples);
    const imf_status status =
        samples ? echoes->read(echoes->source, 0, pulses, samples, error) : IMF_FAIL_MEMORY(error);
    const size_t channels = status == IMF_OK ? count_channels(samples, pulses, echoes) : 1;
    const imf_warnings warnings = imf_task_warnings(&job->task);
    if (channels > 1)
        imf_warn(&warnings,
                 "the pulses repeat a pattern of %zu, as the channels of an array do, but each is "
                 "taken for a position of the scan; if they are channels, give --antennas",
                 channels);
    free(samples);
    return status;
}
