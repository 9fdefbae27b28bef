/* The MAT files of the Gotcha Volumetric SAR Data Set: a struct `data` with the phase history `fp`,
 * frequency by pulse and referenced to the origin, and with `freq`, `x`, `y` and `z`. */
#include <stdlib.h>

#include "pipeline/sar/sources/sources.h"

enum { FREQUENCY, X, Y, Z, RANGE_CORRECTION, PHASE_CORRECTION, FIELD_COUNT };

static const char *const field_names[FIELD_COUNT] = {
    "data.freq", "data.x", "data.y", "data.z", "data.af.r_correct", "data.af.ph_correct"};

static bool is_gotcha(const imf_named_file *named) {
    return !named->variable && imf_mat_find(&named->mat, "data.fp") &&
           imf_mat_find(&named->mat, field_names[FREQUENCY]);
}

static imf_status load_field(const imf_named_file *named, const char *name, size_t count,
                             imf_numbers *numbers, imf_error *error) {
    const imf_mat_variable *variable = imf_mat_find(&named->mat, name);
    if (!variable || variable->array.is_complex || imf_array_count(&variable->array) != count)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "%s is missing or does not hold %zu real numbers, as data.fp requires; get "
                        "the file again",
                        name, count);
    IMF_TRY(imf_named_file_load(named, variable, numbers, error));
    for (size_t i = 0; i < count; i++)
        if (!isfinite(numbers->values[i]))
            return IMF_FAIL(error, IMF_ERROR_INPUT, "%s holds NaN or infinity; repair it", name);
    return IMF_OK;
}

static imf_status fill_pulses(imf_collection *c, size_t first, const imf_numbers *fields,
                              imf_error *error) {
    double line[2];
    IMF_TRY(imf_fit_frequencies(&fields[FREQUENCY], line, error));
    for (size_t p = 0; p < fields[X].count; p++) {
        imf_pulse *pulse = &c->pulses[first + p];
        for (int axis = 0; axis < 3; axis++)
            pulse->tx[axis] = pulse->rx[axis] = fields[X + axis].values[p];
        pulse->ref = imf_length(imf_vector_of(pulse->tx)); /* the stored r0 is rounded */
        pulse->f0 = line[0];
        pulse->df = line[1];
        if (fields[PHASE_CORRECTION].values) {
            const double phase = fields[PHASE_CORRECTION].values[p];
            pulse->ref += fields[RANGE_CORRECTION].values[p];
            IMF_TRY(imf_collection_set_gain(c, first + p, (imf_complex){cos(phase), sin(phase)},
                                            error));
        }
    }
    return IMF_OK;
}

static imf_status add_gotcha(imf_collection *c, imf_task *task, const imf_named_file *named,
                             imf_error *error) {
    imf_mat_variable samples = *imf_mat_find(&named->mat, "data.fp");
    if (samples.array.rank != 2)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "data.fp is not a matrix; get the file again");
    imf_array_transpose(&samples.array);
    size_t first;
    IMF_TRY(imf_collection_add_part(c, named->path, &samples, &first, error));
    c->range_window = IMF_RANGES_CENTRED;
    snprintf(c->format, sizeof c->format, "GOTCHA phase history");
    imf_numbers fields[FIELD_COUNT] = {0};
    const int needed =
        imf_option_flag(task->run->options, "supplied-correction") ? FIELD_COUNT : Z + 1;
    imf_status status = IMF_OK;
    for (int i = 0; status == IMF_OK && i < needed; i++)
        status = load_field(named, field_names[i], samples.array.shape[i == FREQUENCY], &fields[i],
                            error);
    if (status == IMF_OK)
        status = fill_pulses(c, first, fields, error);
    for (int i = 0; i < needed; i++)
        free(fields[i].values);
    return status;
}

const imf_radar_source imf_source_gotcha = {"GOTCHA files",
                                            {"mat"},
                                            "origin|supplied-correction",
                                            .recognises = is_gotcha,
                                            .add = add_gotcha};
