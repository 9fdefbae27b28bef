#include <stdlib.h>

#include "io/path.h"
#include "pipeline/core/words.h"
#include "pipeline/sar/sources/sources.h"
#include "pipeline/sar/sources/traces.h"

const imf_radar_source *const imf_radar_sources[] = {
    &imf_source_cphd, &imf_source_nisar, &imf_source_gotcha, &imf_source_arrays, NULL,
};

const imf_radar_source *imf_radar_source_of(const imf_named_file *named) {
    const imf_radar_source *const *source = imf_radar_sources;
    while ((*source)->recognises && !(*source)->recognises(named))
        source++;
    return *source;
}

void imf_array_transpose(imf_array *array) {
    const imf_array before = *array;
    array->fortran_order = !before.fortran_order;
    for (int axis = 0; axis < before.rank; axis++)
        array->shape[axis] = before.shape[before.rank - 1 - axis];
}

/* Makes room for `count` items. `*items` stays as it is on failure. */
static bool resize(void *items, size_t count, size_t item_size) {
    void *resized = realloc(*(void **)items, imf_size_mul(count, item_size));
    if (resized)
        *(void **)items = resized;
    return resized;
}

static imf_status check_part(const imf_collection *c, size_t pulses, size_t samples,
                             imf_error *error) {
    if (samples > IMF_MAX_SAMPLES || pulses > IMF_MAX_PULSES - c->echoes.pulse_count)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "its %zu pulses of %zu samples pass the limit of %d pulses of %d samples; "
                        "check its layout, or split it",
                        pulses, samples, IMF_MAX_PULSES, IMF_MAX_SAMPLES);
    if (c->part_count > 0 && samples != c->echoes.sample_count)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "has %zu samples a pulse, but %s has %zu; form them separately", samples,
                        c->parts[0].path, c->echoes.sample_count);
    return IMF_OK;
}

imf_status imf_collection_add_part(imf_collection *c, const char *path,
                                   const imf_mat_variable *samples, size_t *first_pulse,
                                   imf_error *error) {
    const imf_array *array = &samples->array;
    const size_t length = array->shape[array->rank - 1], count = imf_array_count(array) / length;
    IMF_TRY(check_part(c, count, length, error));
    const size_t first = *first_pulse = c->echoes.pulse_count, total = first + count;
    if (!resize(&c->parts, c->part_count + 1, sizeof *c->parts) ||
        !resize(&c->pulses, total, sizeof *c->pulses) ||
        (c->couplings && !resize(&c->couplings, total, sizeof *c->couplings)) ||
        (c->times && !resize(&c->times, total, sizeof *c->times)) ||
        (c->corrections.gains && !resize(&c->corrections.gains, total, sizeof(imf_complex))))
        return IMF_FAIL_MEMORY(error);
    c->parts[c->part_count] = (imf_part){strdup(path), *array, samples->spilled, first, count};
    if (!c->parts[c->part_count++].path)
        return IMF_FAIL_MEMORY(error);
    for (size_t p = first; p < total; p++) {
        c->pulses[p] = (imf_pulse){.weight = 1};
        if (c->couplings)
            c->couplings[p] = (imf_coupling){0};
        if (c->corrections.gains)
            c->corrections.gains[p] = (imf_complex){1, 0};
    }
    c->echoes.pulse_count = total;
    c->echoes.sample_count = length;
    return IMF_OK;
}

imf_status imf_collection_set_gain(imf_collection *c, size_t pulse, imf_complex gain,
                                   imf_error *error) {
    if (!c->corrections.gains) {
        if (gain.re == 1 && gain.im == 0)
            return IMF_OK;
        if (!resize(&c->corrections.gains, c->echoes.pulse_count, sizeof gain))
            return IMF_FAIL_MEMORY(error);
        for (size_t p = 0; p < c->echoes.pulse_count; p++)
            c->corrections.gains[p] = (imf_complex){1, 0};
    }
    c->corrections.gains[pulse] = gain;
    return IMF_OK;
}

imf_status imf_collection_set_time(imf_collection *c, size_t pulse, double seconds,
                                   imf_error *error) {
    c->times = c->times ? c->times : calloc(c->echoes.pulse_count, sizeof *c->times);
    if (!c->times)
        return IMF_FAIL_MEMORY(error);
    c->times[pulse] = seconds;
    return IMF_OK;
}

void imf_collection_remark(imf_collection *c, const char *label, const char *text) {
    if (!*text)
        return;
    imf_text_add(&c->remarks, "  %-13s", label);
    imf_text_add_printable(&c->remarks, text);
    imf_text_add(&c->remarks, "\n");
}

static imf_status add_file(imf_collection *c, imf_task *task, const imf_named_file *named,
                           imf_error *error) {
    const imf_radar_source *source = imf_radar_source_of(named);
    if (c->part_count > 0 && source != c->source)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is another kind of recording than %s; form them separately",
                        c->parts[0].path);
    c->source = source;
    const size_t before = c->part_count;
    IMF_TRY(source->add(c, task, named, error));
    for (size_t i = before; i < c->part_count; i++)
        c->parts[i].stamp = named->file.stamp;
    return IMF_OK;
}

static imf_status add_inputs(imf_collection *c, imf_task *task, imform_paths inputs,
                             imf_error *error) {
    if (task->run->input_array) {
        imf_named_file named;
        imf_named_file_over(&named, inputs.items[0], task->run->input_array);
        return add_file(c, task, &named, error);
    }
    imf_strings files;
    imf_status status = imf_radar_files_list(task->run, inputs, &files, error);
    for (size_t i = 0; status == IMF_OK && i < files.count; i++) {
        imf_named_file named;
        status = imf_named_file_open(&named, task->run->options, files.items[i], &c->spill, error);
        if (status == IMF_OK)
            status = add_file(c, task, &named, error);
        imf_named_file_close(&named);
        imf_about(files.items[i], status, error);
    }
    imf_strings_free(&files);
    if (status == IMF_OK && c->part_count == 0)
        return IMF_FAIL(error, IMF_ERROR_USAGE, "no input is named; name one");
    return status;
}

/* An option that would be passed over in silence is refused. */
static imf_status check_options_apply(const imf_collection *c, const imform_options *options,
                                      imf_error *error) {
    for (size_t i = 0; i < options->count; i++) {
        const imf_param *param = options->entries[i].param;
        const bool used = param->type == IMF_PARAM_FLAG ? imf_option_flag(options, param->name)
                                                        : imf_option_given(options, param->name);
        if (!used || imf_word_index(c->source->options, param->name) >= 0)
            continue;
        for (const imf_radar_source *const *other = imf_radar_sources; *other; other++)
            if (imf_word_index((*other)->options, param->name) >= 0)
                return IMF_FAIL(error, IMF_ERROR_USAGE, "only %s take --%s, not %s; leave it out",
                                (*other)->name, param->name, c->source->name);
    }
    return IMF_OK;
}

imf_status imf_load_pulse_values(const imf_collection *c, imf_task *task, const char *name,
                                 imf_quantity what, double **values, imf_error *error) {
    const size_t pulses = c->echoes.pulse_count;
    imf_numbers numbers;
    imf_status status = imf_load_numbers(task, name, what, &numbers, error);
    if (status == IMF_OK && numbers.count != pulses && numbers.count != pulses / c->channels)
        status = IMF_FAIL(error, IMF_ERROR_INPUT,
                          "%s: holds %zu values, but there are %zu pulses; give one for each", name,
                          numbers.count, pulses);
    *values = status == IMF_OK ? calloc(pulses, sizeof **values) : NULL;
    for (size_t p = 0; *values && p < pulses; p++)
        (*values)[p] = numbers.values[numbers.count == pulses ? p : p / c->channels];
    free(numbers.values);
    return status != IMF_OK || *values ? status : IMF_FAIL_MEMORY(error);
}

static imf_status parse_selection(imf_collection *c, const char *range, imf_error *error) {
    const char *after = strchr(range, ':') + 1;
    const size_t total = c->echoes.pulse_count, first = strtoull(range, NULL, 10);
    const size_t end = *after ? strtoull(after, NULL, 10) : total;
    if (first >= end || end > total)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--pulses %s: there are %zu pulses; give a range within 0:%zu", range,
                        total, total);
    c->skipped_pulses = first;
    c->selection_end = end;
    return IMF_OK;
}

static void select_pulses(imf_collection *c) {
    const size_t total = c->echoes.pulse_count, first = c->skipped_pulses, end = c->selection_end;
    if (end - first == total)
        return;
    c->echoes.pulse_count = end - first;
    memmove(c->pulses, c->pulses + first, (end - first) * sizeof *c->pulses);
    if (c->couplings)
        memmove(c->couplings, c->couplings + first, (end - first) * sizeof *c->couplings);
    if (c->times)
        memmove(c->times, c->times + first, (end - first) * sizeof *c->times);
    c->scan_rows = c->scan_columns = 0;
}

/* An invalid pulse may hold any numbers, so it takes those of a valid one. */
static imf_status tidy_pulses(imf_collection *c, double range_offset, imf_error *error) {
    size_t valid = 0;
    double sum = 0;
    for (size_t p = c->echoes.pulse_count; p-- > 0;) {
        c->pulses[p].ref -= range_offset;
        sum += c->pulses[p].weight;
        valid = c->pulses[p].weight != 0 ? p : valid;
    }
    if (!(sum > 0 && isfinite(sum)))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "no pulse is valid, or the weights do not add up to more than 0; check "
                        "--pulses, --weights and --channel");
    for (size_t p = 0; c->source->has_invalid_pulses && p < c->echoes.pulse_count; p++) {
        if (c->pulses[p].weight != 0) {
            valid = p;
        } else {
            c->pulses[p] = c->pulses[valid];
            c->pulses[p].weight = 0;
            if (c->times)
                c->times[p] = c->times[valid];
        }
    }
    return IMF_OK;
}

imf_status imf_collection_open(imf_collection *c, imf_task *task, imform_paths inputs,
                               imf_error *error) {
    const imform_options *options = task->run->options;
    *c = (imf_collection){.echoes = {.sign = -1, .max_range = INFINITY},
                          .threads = task->run->threads,
                          .channels = 1,
                          .slowness = 1,
                          .pointing_sine = NAN,
                          .band = {INFINITY, -INFINITY},
                          .swath = {-INFINITY, INFINITY}};
    IMF_TRY(add_inputs(c, task, inputs, error));
    IMF_TRY(check_options_apply(c, options, error));
    const char *selection = imf_option_text(options, "pulses");
    IMF_TRY(parse_selection(c, selection ? selection : ":", error));
    const char *origin = imf_option_text(options, "origin");
    double n[3];
    if (origin && imf_parse_numbers(origin, ',', n, 3) == 3)
        c->site = imf_site_level((imf_geodetic){n[0] * IMF_DEGREE, n[1] * IMF_DEGREE, n[2]});
    if (imf_option_given(options, "sign"))
        c->echoes.sign = imf_option_text(options, "sign")[0] == '-' ? -1 : 1;
    if (c->source->finish)
        IMF_TRY(c->source->finish(c, task, error));
    if (!(c->band[0] <= c->band[1])) {
        c->band[0] = 0;
        c->band[1] = (double)imf_frequency_count(&c->echoes) - 1;
    }
    IMF_TRY(imf_apply_weights(c, task, error));
    imf_warn_of_crowding(c, task);
    IMF_TRY(imf_prepare_samples(c, task, error));
    select_pulses(c);
    c->echoes.pulses = c->pulses;
    c->echoes.band = c->band;
    c->echoes.couplings = c->couplings;
    IMF_TRY(tidy_pulses(c, imf_option_real(options, "range-offset") - c->first_range, error));
    return imf_measure_trace_band(c, task, error);
}

imf_status imf_collection_check_not_read(const imf_collection *c, const char *output,
                                         imf_error *error) {
    for (size_t part = 0; part < c->part_count; part++)
        if (imf_path_same_file(output, c->parts[part].path))
            return IMF_FAIL(error, IMF_ERROR_USAGE,
                            "%s: is an input, and is never replaced; choose another name", output);
    return IMF_OK;
}

void imf_collection_close(imf_collection *c) {
    for (size_t i = 0; i < c->part_count; i++) {
        free(c->parts[i].path);
        if (c->parts[i].decoder.close)
            c->parts[i].decoder.close(c->parts[i].decoder.state);
    }
    void *owned[] = {c->parts,
                     c->pulses,
                     c->couplings,
                     c->beams,
                     c->window,
                     c->response,
                     c->times,
                     c->file_dwell,
                     c->bad_samples,
                     c->corrections.background.path,
                     c->corrections.fixed_echo,
                     c->corrections.calibration,
                     c->corrections.gains};
    for (size_t i = 0; i < IMF_COUNT(owned); i++)
        free(owned[i]);
    imf_text_free(&c->remarks);
    imf_file_close(&c->spill);
    *c = (imf_collection){0};
}
