/* The steps that take samples in time: the filter in compression, and the notch. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "pipeline/sar/design/notcher.h"
#include "tests/parity/harness.h"
#include "tests/parity/sar/scenes.h"

/* Runs a step between guard bands. The caller frees the result. */
static imf_complex *run_step(const parity_variant *variant, const imf_pulse_kernel *kernel,
                             const imf_design *design, const imf_complex *samples, size_t pulses,
                             size_t result_length) {
    const size_t size = pulses * design->echoes->sample_count * sizeof *samples;
    guarded_buffer input = guarded_create(variant->stream, size);
    guarded_buffer output =
        guarded_create(variant->stream, pulses * result_length * sizeof *samples);
    memcpy(input.host, samples, size);
    guarded_send(&input);
    void *state = allocate(1, kernel->state_bytes);
    imf_error error;
    imf_queue queue = imf_queue_over(variant->stream, variant->isa, 1);
    REQUIRE_OK(kernel->begin(state, design, &queue, &error));
    REQUIRE_OK(kernel->run(state, input.data, pulses, output.data, &error));
    guarded_fetch(&output);
    imf_complex *result = allocate(pulses * result_length, sizeof *result);
    memcpy(result, output.host, pulses * result_length * sizeof *result);
    imf_queue_close(&queue);
    guarded_free(&input);
    guarded_free(&output);
    free(state);
    return result;
}

static imf_complex *noise(random_source *random, size_t count) {
    imf_complex *values = allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (imf_complex){(float)random_between(random, -1, 1),
                                  (float)random_between(random, -1, 1)};
    return values;
}

static double complex filtered_bin(const imf_echoes *echoes, const imf_complex *samples, int bin,
                                   int bins) {
    const imf_time_filter *filter = &echoes->filter;
    double complex sum = 0;
    for (int k = 0; k < (int)filter->count; k++) {
        const double cycles =
            (double)(filter->first_bin - echoes->sign * k) / (double)filter->length;
        const double complex step = cexp(-2 * I * IMF_PI * cycles);
        double complex frequency = 0;
        for (size_t n = echoes->sample_count; n-- > 0;)
            frequency = frequency * step + widened(samples[n]);
        const int from_centre = k - (int)filter->count / 2;
        sum += widened(filter->response[k]) * frequency *
               cexp(2 * I * IMF_PI * from_centre * bin / bins);
    }
    return sum;
}

/* The echoes claim fewer pulses than there are, so that these are taken in several parts. */
static void check_filter(const parity_variant *variant, size_t length, imf_time_filter filter,
                         int sign) {
    enum { PULSES = 5, CHECKED_BINS = 10 };
    random_source random = {length};
    imf_complex *samples = noise(&random, PULSES * length),
                *response = noise(&random, filter.count);
    filter.response = response;
    const imf_echoes echoes = {2, length, .sign = sign, .filter = filter};
    const int bins = 4 * (int)filter.length, count = (int)filter.count;
    const imf_design design = {.echoes = &echoes, .compression = {count, count / 2, bins}};
    const size_t stride = imf_profile_stride(bins);
    imf_complex *profiles = run_step(variant, &imf_compression, &design, samples, PULSES, stride);
    double wrong = 0, energy = 0;
    for (size_t i = 0; i < CHECKED_BINS; i++) {
        const int bin = random_integer(&random, 0, (int)stride - 1);
        const double complex sum = filtered_bin(&echoes, samples + i % PULSES * length, bin, bins);
        wrong += pow(cabs(sum - widened(profiles[i % PULSES * stride + (size_t)bin])), 2);
        energy += pow(cabs(sum), 2);
    }
    REQUIRE(sqrt(wrong / energy) < 1e-6, "%zu samples: error %g", length, sqrt(wrong / energy));
    free(profiles);
    free(response);
    free(samples);
}

PARITY_CASE(samples_in_time_are_filtered_and_compressed, "compress") {
    check_filter(variant, 9, (imf_time_filter){16, 16, -8}, -1);
    check_filter(variant, 200, (imf_time_filter){256, 256, 128}, 1);
    check_filter(variant, 512, (imf_time_filter){512, 77, 100}, -1);
    check_filter(variant, 9000, (imf_time_filter){16384, 31, -5}, 1);
}

static double difference_db(const imf_complex *a, const imf_complex *b, size_t count) {
    double wrong = 0, energy = 0;
    for (size_t i = 0; i < count; i++) {
        wrong += pow(cabs(widened(a[i]) - widened(b[i])), 2);
        energy += pow(cabs(widened(b[i])), 2);
    }
    return 10 * log10(wrong / energy + 1e-30);
}

/* Odd pulses get a tone 40 dB above the noise: a steady one, one that drifts, or two. */
static void add_tones(random_source *random, imf_complex *samples, size_t pulse, size_t length) {
    for (size_t tone = 0; pulse % 2 == 1 && tone <= (pulse == 5); tone++) {
        const double frequency = random_between(random, -0.5, 0.5);
        const double drift = pulse == 3 ? 3 / (double)(length * length) : 0;
        for (size_t n = 0; n < length; n++) {
            const double complex value =
                82 * cexp(2 * I * IMF_PI * (frequency + drift * (double)n) * (double)n);
            samples[n].re += (float)creal(value);
            samples[n].im += (float)cimag(value);
        }
    }
}

static void check_notch(const parity_variant *variant, const imf_echoes *echoes, double most_db) {
    enum { PULSES = 7 };
    const size_t length = echoes->sample_count, size = length * sizeof(imf_complex);
    random_source random = {length};
    imf_complex *clean = noise(&random, PULSES * length), *samples = allocate(PULSES, size);
    memcpy(samples, clean, PULSES * size);
    for (size_t p = 0; p < PULSES; p++) {
        if (echoes->filter.response)
            add_tones(&random, samples + p * length, p, length);
        else if (p % 2 == 1)
            samples[p * length + 7 * p].re += 1000;
    }
    const imf_design design = {.echoes = echoes};
    imf_complex *found = run_step(variant, &imf_notch, &design, samples, PULSES, length);
    for (size_t p = 0; p < PULSES; p++) {
        const double left = difference_db(found + p * length, clean + p * length, length);
        REQUIRE(left < (p % 2 ? most_db : -299), "pulse %zu of %zu samples: %.1f dB", p, length,
                left);
    }
    free(found);
    free(samples);
    free(clean);
}

PARITY_CASE(tones_are_notched_and_clean_pulses_copied, "interference") {
    const imf_complex unused = {0, 0};
    const double band[2] = {100, 3000};
    check_notch(variant, &(imf_echoes){3, 1000, .sign = -1, .filter = {2048, 2048, -1024, &unused}},
                -9);
    check_notch(
        variant,
        &(imf_echoes){9, 3001, .sign = 1, .filter = {4096, 4096, 2048, &unused}, .band = band},
        -13);
    check_notch(variant, &(imf_echoes){7, 700, .sign = -1}, -20);
}
