/* The user's own samples: their layout and their frequencies. */
#include "pipeline/core/words.h"
#include "pipeline/sar/sources/sources.h"
#include "pipeline/sar/sources/waveform.h"

static bool is_container(const imf_file *file) {
    char start[4];
    imf_error ignored;
    return imf_file_read(file, 0, start, sizeof start, &ignored) == IMF_OK &&
           (memcmp(start, "PK\3\4", sizeof start) == 0 ||
            memcmp(start, "\x89HDF", sizeof start) == 0);
}

static imf_status describe_bare(const imform_options *options, const imf_file *file,
                                imf_array *array, imf_error *error) {
    static const imf_array types[] = {{IMF_NUMBER_I16},
                                      {IMF_NUMBER_I16, .big_endian = true},
                                      {IMF_NUMBER_F32},
                                      {IMF_NUMBER_F32, .big_endian = true},
                                      {IMF_NUMBER_I8},
                                      {IMF_NUMBER_F64},
                                      {IMF_NUMBER_F64, .big_endian = true}};
    if (!imf_option_given(options, "sample-type") && is_container(file))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is an .npz, ZIP or HDF5 file, which is not read; save its samples as .npy "
                        "or .mat");
    if (!imf_option_given(options, "sample-type"))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is not a CPHD, .mat or .npy file; if it holds bare samples, describe them "
                        "with --sample-type and --samples");
    if (!imf_option_given(options, "samples"))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "a bare file needs --samples, the count in each pulse");
    *array = types[imf_option_integer(options, "sample-type")];
    array->is_complex = imf_option_integer(options, "sample-order") != IMF_ORDER_REAL;
    array->offset = (uint64_t)imf_option_integer(options, "skip");
    array->rank = 2;
    array->shape[0] = 1;
    array->shape[1] = (size_t)imf_option_integer(options, "samples");
    const size_t pulse_bytes = imf_array_bytes(array);
    const size_t bytes = file->size - IMF_MIN(array->offset, file->size);
    array->shape[0] = bytes / pulse_bytes;
    if (bytes == 0 || bytes % pulse_bytes != 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "its %zu bytes of samples are not a whole number of pulses of %zu bytes; "
                        "check --samples, --sample-type and --skip",
                        bytes, pulse_bytes);
    return IMF_OK;
}

/* Reads a real array's last axis as pairs. */
static imf_status pair_up(imf_array *array, imf_error *error) {
    size_t *last = &array->shape[array->rank - 1];
    if (array->is_complex || *last % 2 != 0)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "holds %s, but --sample-order pairs up real numbers along an even last "
                        "axis; %s",
                        imf_array_describe(array).text,
                        array->is_complex ? "leave it out" : "check it and --transpose");
    if (array->fortran_order && *last == 2) {
        array->imaginary_offset = array->offset + imf_array_bytes(array) / 2;
        array->imaginary_type = array->type;
    }
    array->paired_columns = array->fortran_order && *last > 2;
    array->is_complex = true;
    *last /= 2;
    array->rank -= *last == 1 && array->rank > 1;
    return IMF_OK;
}

imf_status imf_find_samples(const imform_options *options, const imf_named_file *named,
                            imf_mat_variable *samples, imf_error *error) {
    const bool bare = named->contents == IMF_HOLDS_UNKNOWN;
    const int64_t order = imf_option_integer(options, "sample-order");
    imf_array *array = &samples->array;
    *samples = (imf_mat_variable){0};
    IMF_TRY(bare ? describe_bare(options, &named->file, array, error)
                 : imf_named_file_array(named, true, samples, error));
    if (imf_option_flag(options, "transpose"))
        imf_array_transpose(array);
    if (!bare && array->rank > 0 && imf_option_given(options, "sample-order") &&
        order != IMF_ORDER_REAL)
        IMF_TRY(pair_up(array, error));
    if (array->rank < 1 || array->rank > 3 || imf_array_count(array) == 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "holds %s, but samples are [pulse, sample] or [scan y, scan x, sample]; "
                        "reshape it",
                        imf_array_describe(array).text);
    if (order == IMF_ORDER_IIQQ && array->shape[array->rank - 1] % 2 != 0)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--sample-order iiqq needs an even count of samples in each pulse");
    return IMF_OK;
}

/* No radar works below a kilohertz, or wholly below a megahertz. */
static imf_status check_hertz(const imform_options *options, const char *name, double first,
                              double last, imf_error *error) {
    const double highest = fmax(fabs(first), fabs(last));
    if (highest >= 1e6 && (first == 0 || fabs(first) >= 1e3))
        return IMF_OK;
    const bool giga = fabs(first) < 1e3;
    return IMF_FAIL(error, IMF_ERROR_USAGE,
                    "--%s %s: the frequencies seem to be in %s, but must be in Hz; write %ge%d for "
                    "%g %s",
                    name, imf_option_text(options, name), giga ? "GHz" : "MHz", first, giga ? 9 : 6,
                    first, giga ? "GHz" : "MHz");
}

static imf_status set_profiles(imf_collection *c, const imform_options *options, imf_error *error) {
    if (!imf_option_given(options, "carrier"))
        return IMF_FAIL(error, IMF_ERROR_USAGE, "--range-step needs --carrier, in Hz");
    imf_echoes *echoes = &c->echoes;
    echoes->range_step = imf_option_real(options, "range-step");
    echoes->carrier = imf_option_real(options, "carrier");
    if (imf_option_given(options, "max-range"))
        echoes->max_range = imf_option_real(options, "max-range");
    c->swath[0] = 0;
    c->swath[1] = fmin(echoes->range_step * (double)(echoes->sample_count - 1), echoes->max_range);
    return echoes->carrier == 0 ? IMF_OK
                                : check_hertz(options, "carrier", echoes->carrier, 0, error);
}

static imf_status set_frequencies(imf_collection *c, const imform_options *options,
                                  const char *name, imf_error *error) {
    double n[3] = {0, 0, 1};
    const bool sweep = imf_parse_numbers(imf_option_text(options, name), ':', n, 3) == 3;
    const double step = n[1] / n[2], last = n[0] + step * (double)(c->echoes.sample_count - 1);
    IMF_TRY(check_hertz(options, name, n[0], last, error));
    if (c->echoes.sample_count > 1 && !(fabs(step) >= 100 && fabs(last) < 1e16))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--%s %s: samples would be %g Hz apart, so a value seems to be in GHz, MHz "
                        "or microseconds; give %s",
                        name, imf_option_text(options, name), step,
                        sweep ? "Hz, Hz/s (1 MHz/us is 1e12) and samples/s" : "both in Hz");
    c->echoes.chirp_slope = sweep ? n[1] : 0;
    for (size_t p = 0; p < c->echoes.pulse_count; p++) {
        c->pulses[p].f0 = n[0];
        c->pulses[p].df = step;
    }
    return IMF_OK;
}

static imf_status set_waveform(imf_collection *c, const imform_options *options, imf_error *error) {
    const bool stepped = imf_option_given(options, "freq");
    const bool profiles = imf_option_given(options, "range-step");
    const bool pulsed = imf_option_given(options, "chirp");
    if (!pulsed &&
        (imf_option_given(options, "replica") || imf_option_given(options, "first-range")))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--replica and --first-range need --chirp, for the carrier and the rate");
    if (stepped + profiles + pulsed + imf_option_given(options, "fmcw") != 1)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "an array of samples needs exactly one of --freq F0:DF, --fmcw "
                        "START:SLOPE:RATE, --chirp CARRIER:SLOPE:DURATION:RATE and --range-step M");
    if (!profiles &&
        (imf_option_given(options, "carrier") || imf_option_given(options, "max-range")))
        return IMF_FAIL(error, IMF_ERROR_USAGE, "--carrier and --max-range go with --range-step");
    c->echoes.sign = imf_option_text(options, "sign")[0] == '-' ? -1 : 1;
    if (pulsed)
        return imf_set_pulsed_waveform(c, options, error);
    return profiles ? set_profiles(c, options, error)
                    : set_frequencies(c, options, stepped ? "freq" : "fmcw", error);
}

static imf_status add_array(imf_collection *c, imf_task *task, const imf_named_file *named,
                            imf_error *error) {
    imf_mat_variable samples;
    size_t first;
    IMF_TRY(imf_find_samples(task->run->options, named, &samples, error));
    IMF_TRY(imf_collection_add_part(c, named->path, &samples, &first, error));
    c->parts[c->part_count - 1].view = named->view;
    const size_t columns = samples.array.rank == 3 ? samples.array.shape[1] : 0;
    c->scan_columns = first == 0 || columns == c->scan_columns ? columns : 0;
    c->scan_rows = c->scan_columns ? c->echoes.pulse_count / c->scan_columns : 0;
    c->real_samples = !samples.array.is_complex;
    snprintf(c->format, sizeof c->format, "%s", imf_array_describe(&samples.array).text);
    return IMF_OK;
}

static imf_status describe_pulses(imf_collection *c, imf_task *task, imf_error *error) {
    IMF_TRY(set_waveform(c, task->run->options, error));
    return imf_set_geometry(c, task, error);
}

const imf_radar_source imf_source_arrays = {
    .name = "plain arrays",
    .extensions = {"mat", "npy"},
    .options = "positions|rx-positions|position-unit|pulse-times|origin|scan-x|scan-y|scan-z|"
               "serpentine|freq|fmcw|chirp|replica|first-range|range-step|carrier|max-range|sign|"
               "ref-range|transpose|"
               "sample-type|samples|sample-order|skip",
    .described_by_options = true,
    .add = add_array,
    .finish = describe_pulses};
