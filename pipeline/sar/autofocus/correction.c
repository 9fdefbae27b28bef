#include "pipeline/sar/autofocus/correction.h"

#include <math.h>
#include <stdlib.h>

#include "io/npy.h"
#include "pipeline/sar/sources/stored.h"

enum { COLUMNS = sizeof(imf_pulse_error) / sizeof(double) };

static imf_status read_corrected(void *source, size_t first, size_t count, imf_complex *samples,
                                 imf_error *error) {
    const imf_correction *self = source;
    const size_t length = self->recorded.sample_count;
    IMF_TRY(self->recorded.read(self->recorded.source, first, count, samples, error));
#pragma omp parallel for num_threads(self->threads) if (count * length > 1 << 18)
    for (size_t p = 0; p < count; p++) {
        const double phase = self->errors[first + p].phase;
        const float cosine = (float)cos(phase), sine = (float)sin(phase);
        float *parts = &samples[p * length].re;
        for (size_t k = 0; phase != 0 && k < length; k++) {
            const float re = parts[2 * k], im = parts[2 * k + 1];
            parts[2 * k] = re * cosine + im * sine;
            parts[2 * k + 1] = im * cosine - re * sine;
        }
    }
    return IMF_OK;
}

imf_status imf_correction_begin(imf_correction *self, imf_echoes *echoes, int threads,
                                imf_error *error) {
    *self = (imf_correction){echoes, *echoes, calloc(echoes->pulse_count, sizeof *self->errors),
                             calloc(echoes->pulse_count, sizeof *self->pulses), threads};
    if (!self->errors || !self->pulses)
        return IMF_FAIL_MEMORY(error);
    imf_correction_update(self);
    echoes->pulses = self->pulses;
    echoes->read = read_corrected;
    echoes->source = self;
    return IMF_OK;
}

void imf_correction_update(const imf_correction *self) {
    for (size_t p = 0; p < self->recorded.pulse_count; p++) {
        self->pulses[p] = self->recorded.pulses[p];
        for (int axis = 0; axis < 3; axis++) {
            self->pulses[p].tx[axis] += self->errors[p].shift[axis];
            self->pulses[p].rx[axis] += self->errors[p].shift[axis];
        }
    }
}

void imf_correction_end(imf_correction *self) {
    if (self->echoes)
        *self->echoes = self->recorded;
    free(self->errors);
    free(self->pulses);
    *self = (imf_correction){0};
}

static imf_status take_numbers(const imf_correction *self, const imf_numbers *numbers,
                               imf_error *error) {
    const imf_array *array = &numbers->array;
    const size_t count = self->recorded.pulse_count, width = array->rank == 2 ? array->shape[1] : 1;
    if (array->is_complex || array->rank > 2 || (width != 1 && width != COLUMNS) ||
        numbers->count != count * width)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "holds %s, but a correction for these pulses is real [%zu, 4] or [%zu]; "
                        "use the inputs and the --pulses that it was saved with",
                        imf_array_describe(array).text, count, count);
    for (size_t i = 0; i < numbers->count; i++) {
        if (!(fabs(numbers->values[i]) < 1e9))
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "the row of pulse %zu (from 0) is NaN, infinite or beyond 1e9; repair "
                            "it",
                            i / width);
        imf_pulse_error *row = &self->errors[i / width];
        *(i % width ? &row->shift[i % width - 1] : &row->phase) = numbers->values[i];
    }
    imf_correction_update(self);
    return IMF_OK;
}

imf_status imf_correction_load(const imf_correction *self, const imform_options *options,
                               const char *name, imf_error *error) {
    imf_file spill = {0};
    imf_named_file named;
    imf_mat_variable variable;
    imf_numbers numbers = {0};
    imf_status status = imf_named_file_open(&named, options, name, &spill, error);
    if (status == IMF_OK && named.contents == IMF_HOLDS_UNKNOWN)
        status = IMF_FAIL(error, IMF_ERROR_INPUT,
                          "is neither a .npy nor a MAT file; name one from --save-correction");
    if (status == IMF_OK)
        status = imf_named_file_array(&named, false, &variable, error);
    if (status == IMF_OK)
        status = imf_named_file_load(&named, &variable, &numbers, error);
    if (status == IMF_OK)
        status = take_numbers(self, &numbers, error);
    free(numbers.values);
    imf_named_file_close(&named);
    imf_file_close(&spill);
    return imf_about(name, status, error);
}

imf_status imf_correction_save(const imf_correction *self, const char *path, bool replace,
                               imf_error *error) {
    const imf_array array = {IMF_NUMBER_F64, .rank = 2,
                             .shape = {self->recorded.pulse_count, COLUMNS}};
    return imf_about(path, imf_npy_write(path, replace, &array, self->errors, error), error);
}
