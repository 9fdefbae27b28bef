#include "pipeline/sar/sources/waveform.h"

#include <stdlib.h>

#include "base/memory.h"
#include "kernels/sar/compress/compress.h"
#include "pipeline/core/words.h"

enum { MOST_LENGTH = 1 << 22 };

static imf_complex turned(double cycles) {
    const double angle = 2 * IMF_PI * (cycles - round(cycles));
    return (imf_complex){(float)cos(angle), (float)sin(angle)};
}

static double power_of(imf_complex value) {
    return (double)value.re * value.re + (double)value.im * value.im;
}

imf_status imf_set_time_filter(imf_collection *c, const imf_sampling *sampling, size_t length,
                               ptrdiff_t low_bin, size_t count, imf_error *error) {
    const int sign = c->echoes.sign;
    const double speed = IMF_LIGHT_SPEED / c->slowness;
    c->response = calloc(count, sizeof *c->response);
    if (!c->response)
        return IMF_FAIL_MEMORY(error);
    const imf_complex phase = turned(-sign * 2 * sampling->carrier * sampling->first_range / speed);
    for (size_t k = 0; k < count; k++)
        c->response[k] = phase;
    c->echoes.filter = (imf_time_filter){length, count, -sign * low_bin, c->response};
    const double step = sampling->rate / (double)length;
    for (size_t p = 0; p < c->echoes.pulse_count; p++) {
        c->pulses[p].f0 = (sampling->carrier + (double)low_bin * step) * c->slowness;
        c->pulses[p].df = step * c->slowness;
    }
    c->first_range = sampling->first_range;
    c->swath[0] = 0;
    c->swath[1] = (double)(c->echoes.sample_count - 1) * speed / 2 / sampling->rate;
    return IMF_OK;
}

/* Multiplies the response by the conjugate of the replica's spectrum. */
static imf_status match_replica(imf_collection *c, const imf_complex *replica, size_t count,
                                imf_error *error) {
    const imf_time_filter *filter = &c->echoes.filter;
    imf_range_compression transform = {(int)count, 0, (int)filter->length};
    float *table = imf_host_alloc(imf_compress_cpu_table_size(&transform), sizeof *table);
    float *scratch = imf_host_alloc(imf_compress_cpu_scratch_size(&transform), sizeof *scratch);
    imf_complex *spectrum = imf_host_alloc(imf_profile_stride(transform.bins), sizeof *spectrum);
    const bool allocated = table && scratch && spectrum;
    if (allocated) {
        imf_compress_cpu_table(&transform, table, 1);
        transform.cpu_table = table;
        imf_compress_cpu(&transform, replica, 1, spectrum, scratch, IMF_ISA_BASELINE, 1);
    }
    for (size_t k = 0; allocated && k < filter->count; k++) {
        const ptrdiff_t bin = c->echoes.sign * (ptrdiff_t)k - filter->first_bin;
        const imf_complex value = spectrum[(size_t)bin & (filter->length - 1)];
        c->response[k] = imf_complex_product(c->response[k], (imf_complex){value.re, -value.im});
    }
    free(table);
    free(scratch);
    free(spectrum);
    return allocated ? IMF_OK : IMF_FAIL_MEMORY(error);
}

/* The band ends where the power falls to a quarter of its usual level, as it does at the ends of a
 * chirp's sweep. */
static void find_band(imf_collection *c) {
    const size_t count = c->echoes.filter.count;
    double sum = 0, squares = 0;
    for (size_t k = 0; k < count; k++) {
        sum += power_of(c->response[k]);
        squares += power_of(c->response[k]) * power_of(c->response[k]);
    }
    for (size_t k = 0; k < count; k++) {
        if (power_of(c->response[k]) >= squares / sum / 4) {
            c->band[0] = fmin(c->band[0], (double)k);
            c->band[1] = (double)k;
        }
    }
}

/* The transform is long enough that no echo wraps around, even one that is only partly recorded. */
static imf_status set_matched_filter(imf_collection *c, const imf_sampling *sampling,
                                     const imf_complex *replica, size_t count, imf_error *error) {
    const size_t samples = c->echoes.sample_count;
    size_t length = IMF_FEWEST_BINS;
    while (length < samples + count - 1)
        length *= 2;
    if (length > MOST_LENGTH)
        return IMF_FAIL(
            error, IMF_ERROR_INPUT,
            "%zu samples a pulse and %zu of the waveform pass the limit of %d together; "
            "check their layout",
            samples, count, MOST_LENGTH);
    IMF_TRY(imf_set_time_filter(c, sampling, length, -(ptrdiff_t)length / 2, length, error));
    IMF_TRY(match_replica(c, replica, count, error));
    find_band(c);
    c->filter_is_matched = true;
    c->swath[1] = (double)(samples - count) * IMF_LIGHT_SPEED / c->slowness / 2 / sampling->rate;
    return IMF_OK;
}

imf_status imf_set_chirp(imf_collection *c, const imf_sampling *sampling, double slope,
                         double duration, imf_error *error) {
    const double rounding = 1e-9, length = ceil(duration * sampling->rate * (1 - rounding));
    if (!(length >= 2 && length <= (double)c->echoes.sample_count))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "the chirp lasts %.6g samples, but must last from 2 to the %zu of a pulse; "
                        "check its duration in seconds and the samples a second",
                        duration * sampling->rate, c->echoes.sample_count);
    const double bandwidth = fabs(slope) * duration;
    if (!(bandwidth <= sampling->rate * 1.001) || (slope != 0 && bandwidth * duration < 0.01))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "the chirp sweeps %.6g Hz, which does not suit %.6g samples a second; "
                        "check its slope in Hz/s (1 MHz/us is 1e12)",
                        bandwidth, sampling->rate);
    imf_complex *replica = calloc((size_t)length, sizeof *replica);
    if (!replica)
        return IMF_FAIL_MEMORY(error);
    for (size_t n = 0; n < (size_t)length; n++) {
        const double time = (double)n / sampling->rate - duration / 2;
        replica[n] = turned(slope * time * time / 2);
    }
    const imf_status status = set_matched_filter(c, sampling, replica, (size_t)length, error);
    free(replica);
    return status;
}

/* The filter is matched to the replica at its own size, so that an echo equal to it reads 1. */
static imf_status use_replica(imf_collection *c, const imf_sampling *sampling,
                              const imf_numbers *numbers, imf_error *error) {
    const size_t count = numbers->count;
    imf_complex *replica = calloc(count + 1, sizeof *replica);
    if (!replica)
        return IMF_FAIL_MEMORY(error);
    double energy = 0;
    for (size_t n = 0; n < count; n++) {
        replica[n] =
            (imf_complex){(float)numbers->values[2 * n], (float)numbers->values[2 * n + 1]};
        energy += power_of(replica[n]);
    }
    size_t used = count;
    while (used > 0 && power_of(replica[used - 1]) == 0)
        used--;
    const imf_status status =
        used <= c->echoes.sample_count && energy > 1e-30 && energy < 1e30
            ? set_matched_filter(c, sampling, replica, used, error)
            : IMF_FAIL(error, IMF_ERROR_INPUT,
                       "holds %zu samples with an energy of %g; give one finite pulse of at most "
                       "the %zu samples of an echo",
                       count, energy, c->echoes.sample_count);
    free(replica);
    return status;
}

imf_status imf_set_pulsed_waveform(imf_collection *c, imf_task *task, imf_error *error) {
    const imform_options *options = task->run->options;
    const char *chirp = imf_option_text(options, "chirp"),
               *name = imf_option_text(options, "replica");
    double n[4] = {0};
    const int given = imf_parse_numbers(chirp, ':', n, 4);
    const imf_sampling sampling = {n[0], n[given > 2 ? 3 : 1],
                                   imf_option_real(options, "first-range")};
    if (!name && given < 4)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--chirp %s: give CARRIER:SLOPE:DURATION:RATE, or add --replica", chirp);
    if (c->real_samples)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--chirp needs complex samples; if these hold I and Q, add --sample-order");
    if (!(sampling.carrier >= fabs(given > 2 ? n[1] * n[2] : 0) / 2 && sampling.carrier >= 1e3))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--chirp %s: the carrier is too low for the band; give it in Hz", chirp);
    if (!name)
        return imf_set_chirp(c, &sampling, n[1], n[2], error);
    imf_numbers numbers;
    imf_status status = imf_load_numbers(task, name, IMF_COLUMN_REAL, &numbers, error);
    if (status == IMF_OK)
        status = imf_about(name, use_replica(c, &sampling, &numbers, error), error);
    free(numbers.values);
    return status;
}

void imf_scale_matched_filter(imf_collection *c) {
    const size_t count = c->filter_is_matched ? c->echoes.filter.count : 0;
    double weights = 0, peak = 0;
    for (size_t k = 0; k < count; k++) {
        weights += c->window ? c->window[k] : 1;
        peak += (c->window ? c->window[k] : 1) * power_of(c->response[k]);
    }
    for (size_t k = 0; peak > 0 && k < count; k++)
        c->response[k] = (imf_complex){(float)(c->response[k].re * weights / peak),
                                       (float)(c->response[k].im * weights / peak)};
}
