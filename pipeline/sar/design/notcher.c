#include "pipeline/sar/design/notcher.h"

#include <math.h>

static bool is_wanted(const imform_options *options) {
    return imf_option_integer(options, "interference") != 0;
}

/* Gram's polynomials, which are orthonormal over evenly spaced points, by their recurrence. */
static void fill_envelopes(int terms, int samples, float *envelopes) {
    const double count = samples;
    double links[IMF_NOTCH_TERMS + 1] = {0};
    for (int t = 1; t <= terms; t++)
        links[t] = t * sqrt((count * count - t * t) / (4.0 * t * t - 1));
    for (int n = 0; n < samples; n++) {
        double before = 0, value = 1 / sqrt(count);
        for (int t = 0; t < terms; t++) {
            envelopes[(size_t)t * samples + n] = (float)value;
            const double next = ((2 * n + 1 - count) * value - links[t] * before) / links[t + 1];
            before = value;
            value = next;
        }
    }
}

static imf_status make_tables(imf_notching *constants, imf_queue *queue, imf_error *error) {
    const size_t envelope_bytes = (size_t)constants->terms * constants->samples * sizeof(float);
    const size_t root_bytes = (size_t)constants->bins * sizeof(imf_complex);
    float *envelopes = NULL;
    imf_complex *roots = NULL;
    IMF_TRY(imf_arena_alloc(&queue->arena, IMF_ON_HOST, &envelopes, envelope_bytes, error));
    IMF_TRY(imf_arena_alloc(&queue->arena, IMF_ON_HOST, &roots, root_bytes, error));
    fill_envelopes(constants->terms, constants->samples, envelopes);
    for (int i = 0; i < constants->bins; i++) {
        const double angle = 2 * IMF_PI * i / constants->bins;
        roots[i] = (imf_complex){(float)cos(angle), (float)sin(angle)};
    }
    constants->envelopes = envelopes;
    constants->roots = roots;
    IMF_TRY(imf_queue_place(queue, &constants->envelopes, envelope_bytes, error));
    return imf_queue_place(queue, &constants->roots, root_bytes, error);
}

static imf_notching constants_of(const imf_echoes *echoes) {
    const imf_time_filter *filter = &echoes->filter;
    const int samples = (int)echoes->sample_count, samples_a_term = 16;
    const int low = echoes->band ? (int)echoes->band[0] : 0;
    const int high = echoes->band ? (int)echoes->band[1] : (int)imf_frequency_count(echoes) - 1;
    if (!filter->response)
        return (imf_notching){samples, samples, low, high - low + 1};
    const int bins = (int)filter->length;
    const int first = (echoes->sign > 0 ? low : -high) - (int)filter->first_bin;
    return (imf_notching){samples, bins, first & (bins - 1), high - low + 1,
                          IMF_CLAMP(samples / samples_a_term, 1, IMF_NOTCH_TERMS)};
}

static imf_status begin(void *state, const imf_design *design, imf_queue *queue, imf_error *error) {
    imf_notcher *self = state;
    *self = (imf_notcher){queue, constants_of(design->echoes)};
    imf_notching *constants = &self->constants;
    if (constants->terms > 0) {
        IMF_TRY(make_tables(constants, queue, error));
        IMF_TRY(imf_transform_begin_spectra(&self->to_spectra, (size_t)constants->samples,
                                            (size_t)constants->bins, queue, error));
    }
    if (queue->device == IMF_CPU) {
        const size_t floats = imf_notch_cpu_scratch_size(constants, &self->to_spectra.constants);
        return imf_queue_alloc(queue, &self->scratch,
                               floats * sizeof(float) * (size_t)queue->threads, error);
    }
    if (constants->terms == 0)
        return IMF_OK;
    const size_t pulses = imf_spectra_at_once(&self->to_spectra, design->echoes->pulse_count);
    self->pulses_at_once = pulses;
    IMF_TRY(imf_queue_alloc(queue, &self->finished, pulses * sizeof(bool), error));
    self->to_spectra.constants.skipped = self->finished;
    return imf_queue_alloc(queue, &self->spectra,
                           pulses * imf_profile_stride(constants->bins) * sizeof(imf_complex),
                           error);
}

/* All the rounds are queued, since asking how many are needed would stall the GPU. Those that find
 * every pulse finished take a few microseconds. */
static imf_status subtract_tones(const imf_notcher *self, imf_complex *samples, size_t pulses,
                                 imf_error *error) {
    IMF_TRY(imf_queue_clear(self->queue, self->finished, pulses * sizeof(bool), error));
    for (int round = 0; round < IMF_NOTCH_ROUNDS; round++) {
        IMF_TRY(imf_transform_run(&self->to_spectra, samples, pulses, self->spectra, error));
        IMF_TRY(imf_notch_gpu(&self->constants, round, self->spectra, pulses, samples,
                              self->finished, &self->queue->stream, error));
    }
    return IMF_OK;
}

static imf_status run(const void *state, const imf_complex *samples, size_t pulses,
                      imf_complex *cleaned, imf_error *error) {
    const imf_notcher *self = state;
    imf_queue *queue = self->queue;
    const size_t length = (size_t)self->constants.samples, most = self->pulses_at_once;
    if (queue->device == IMF_CPU) {
        imf_notch_cpu(&self->constants, &self->to_spectra.constants, samples, pulses, cleaned,
                      self->scratch, queue->isa, queue->threads);
        return IMF_OK;
    }
    IMF_TRY(imf_queue_copy(queue, imf_copy_of(cleaned, samples, pulses * length * sizeof *samples),
                           error));
    if (self->constants.terms == 0)
        return imf_notch_gpu(&self->constants, 0, NULL, pulses, cleaned, NULL, &queue->stream,
                             error);
    for (; pulses > most; pulses -= most, cleaned += most * length)
        IMF_TRY(subtract_tones(self, cleaned, most, error));
    return subtract_tones(self, cleaned, pulses, error);
}

const imf_pulse_kernel imf_notch = {is_wanted, begin, run, sizeof(imf_notcher)};
