#include "pipeline/sar/design/compressor.h"

static imf_status begin(void *state, const imf_design *design, imf_queue *queue, imf_error *error) {
    imf_compressor *self = state;
    *self = (imf_compressor){queue, design->compression};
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

static imf_status run(const void *state, const imf_complex *samples, size_t pulses,
                      imf_complex *profiles, imf_error *error) {
    const imf_compressor *self = state;
    const imf_queue *queue = self->queue;
    if (queue->device == IMF_GPU)
        return imf_compress_gpu(&self->constants, samples, pulses, profiles, &queue->stream, error);
    imf_compress_cpu(&self->constants, samples, pulses, profiles, self->scratch, queue->isa,
                     queue->threads);
    return IMF_OK;
}

const imf_pulse_kernel imf_compression = {NULL, begin, run, sizeof(imf_compressor)};
