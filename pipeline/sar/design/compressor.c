#include "pipeline/sar/design/compressor.h"

static imf_status begin_transform(imf_transform *self, imf_range_compression wanted,
                                  imf_queue *queue, imf_error *error) {
    *self = (imf_transform){queue, wanted};
    imf_range_compression *constants = &self->constants;
    if (queue->device == IMF_GPU)
        return imf_queue_place(queue, &constants->gains, (size_t)constants->samples * sizeof(float),
                               error);
    float *table = NULL;
    const size_t scratch = imf_compress_cpu_scratch_size(constants) * (size_t)queue->threads;
    IMF_TRY(imf_queue_alloc(queue, &table, imf_compress_cpu_table_size(constants) * sizeof(float),
                            error));
    imf_compress_cpu_table(constants, table, queue->threads);
    constants->cpu_table = table;
    return imf_queue_alloc(queue, &self->scratch, scratch * sizeof(float), error);
}

imf_status imf_transform_begin_spectra(imf_transform *self, size_t samples, size_t bins,
                                       imf_queue *queue, imf_error *error) {
    return begin_transform(self, (imf_range_compression){(int)samples, 0, (int)bins}, queue, error);
}

imf_status imf_transform_run(const imf_transform *self, const imf_complex *samples, size_t pulses,
                             imf_complex *profiles, imf_error *error) {
    const imf_queue *queue = self->queue;
    if (queue->device == IMF_GPU)
        return imf_compress_gpu(&self->constants, samples, pulses, profiles, &queue->stream, error);
    imf_compress_cpu(&self->constants, samples, pulses, profiles, self->scratch, queue->isa,
                     queue->threads);
    return IMF_OK;
}

size_t imf_spectra_at_once(const imf_transform *self, size_t pulse_count) {
    const size_t gpu_bins = (size_t)4 << 20, pulses_a_thread = 8;
    const size_t enough = self->queue->device == IMF_GPU
                              ? IMF_DIV_UP(gpu_bins, (size_t)self->constants.bins)
                              : pulses_a_thread * (size_t)self->queue->threads;
    return IMF_CLAMP(pulse_count, 1, enough);
}

static imf_status begin_filter(imf_compressor *self, const imf_echoes *echoes, imf_queue *queue,
                               imf_error *error) {
    const imf_time_filter *filter = &echoes->filter;
    IMF_TRY(imf_transform_begin_spectra(&self->to_spectra, echoes->sample_count, filter->length,
                                        queue, error));
    self->filtering = imf_filtering_of(echoes);
    IMF_TRY(imf_queue_place(queue, &self->filtering.response, filter->count * sizeof(imf_complex),
                            error));
    self->pulses_at_once = imf_spectra_at_once(&self->to_spectra, echoes->pulse_count);
    const size_t column_bytes = self->pulses_at_once * sizeof(imf_complex);
    IMF_TRY(imf_queue_alloc(queue, &self->spectra,
                            column_bytes * imf_profile_stride((int)filter->length), error));
    return imf_queue_alloc(queue, &self->filtered, column_bytes * filter->count, error);
}

static imf_status begin(void *state, const imf_design *design, imf_queue *queue, imf_error *error) {
    imf_compressor *self = state;
    *self = (imf_compressor){0};
    IMF_TRY(begin_transform(&self->to_profiles, design->compression, queue, error));
    const bool in_time = design->echoes && design->echoes->filter.response;
    return in_time ? begin_filter(self, design->echoes, queue, error) : IMF_OK;
}

static imf_status filter_and_compress(const imf_compressor *self, const imf_complex *samples,
                                      size_t pulses, imf_complex *profiles, imf_error *error) {
    const imf_queue *queue = self->to_spectra.queue;
    IMF_TRY(imf_transform_run(&self->to_spectra, samples, pulses, self->spectra, error));
    if (queue->device == IMF_GPU)
        IMF_TRY(imf_filter_spectra_gpu(&self->filtering, self->spectra, pulses, self->filtered,
                                       &queue->stream, error));
    else
        imf_filter_spectra_cpu(&self->filtering, self->spectra, pulses, self->filtered,
                               queue->threads);
    return imf_transform_run(&self->to_profiles, self->filtered, pulses, profiles, error);
}

static imf_status run(const void *state, const imf_complex *samples, size_t pulses,
                      imf_complex *profiles, imf_error *error) {
    const imf_compressor *self = state;
    if (!self->filtering.response)
        return imf_transform_run(&self->to_profiles, samples, pulses, profiles, error);
    const size_t length = (size_t)self->to_spectra.constants.samples;
    const size_t stride = imf_profile_stride(self->to_profiles.constants.bins),
                 most = self->pulses_at_once;
    for (; pulses > most; pulses -= most, samples += most * length, profiles += most * stride)
        IMF_TRY(filter_and_compress(self, samples, most, profiles, error));
    return filter_and_compress(self, samples, pulses, profiles, error);
}

const imf_pulse_kernel imf_compression = {NULL, begin, run, sizeof(imf_compressor)};
