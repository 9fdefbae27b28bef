/* The user's own samples: their frequencies, and the source that reads them. */
#include <stdlib.h>

#include "io/radar/wav.h"
#include "pipeline/core/words.h"
#include "pipeline/sar/sources/sources.h"
#include "pipeline/sar/sources/traces.h"
#include "pipeline/sar/sources/waveform.h"

static void fit_line(const double *values, size_t count, double *first, double *step) {
    const double middle = ((double)count - 1) / 2;
    double sum = 0, moment = 0, spread = 0;
    for (size_t k = 0; k < count; k++) {
        sum += values[k];
        moment += ((double)k - middle) * (values[k] - values[0]);
        spread += ((double)k - middle) * ((double)k - middle);
    }
    *step = count > 1 ? moment / spread : 0;
    *first = sum / (double)count - *step * middle;
}

/* No radar works below a kilohertz, or wholly with waves longer than 300 m. */
static imf_status check_hertz(const imf_collection *c, const imform_options *options,
                              const char *name, double first, double last, imf_error *error) {
    const double highest = fmax(fabs(first), fabs(last)) * c->slowness;
    if (highest >= 1e6 && (first == 0 || fabs(first) * c->slowness >= 1e3))
        return IMF_OK;
    const int power = c->slowness > 1e3 ? 3 : fabs(first) < 1e3 ? 9 : 6;
    const char *unit = power == 3 ? "kHz" : power == 6 ? "MHz" : "GHz";
    return IMF_FAIL(error, IMF_ERROR_USAGE,
                    "--%s %s: the frequencies seem to be in %s, but must be in Hz; write %ge%d for "
                    "%g %s%s",
                    name, imf_option_text(options, name), unit, first, power, first, unit,
                    c->slowness == 1 ? ", or for sound give --wave-speed" : "");
}

static imf_status set_profiles(imf_collection *c, const imform_options *options, imf_error *error) {
    if (!imf_option_given(options, "carrier"))
        return IMF_FAIL(error, IMF_ERROR_USAGE, "--range-step needs --carrier, in Hz");
    imf_echoes *echoes = &c->echoes;
    echoes->range_step = imf_option_real(options, "range-step");
    const double carrier = imf_option_real(options, "carrier");
    echoes->carrier = carrier * c->slowness;
    if (imf_option_given(options, "max-range"))
        echoes->max_range = imf_option_real(options, "max-range");
    c->swath[0] = 0;
    c->swath[1] = fmin(echoes->range_step * (double)(echoes->sample_count - 1), echoes->max_range);
    return carrier == 0 ? IMF_OK : check_hertz(c, options, "carrier", carrier, 0, error);
}

imf_status imf_fit_frequencies(const imf_numbers *list, double line[2], imf_error *error) {
    fit_line(list->values, list->count, &line[0], &line[1]);
    const double rounding = list->array.type == IMF_NUMBER_F32 ? 0x1p-23 : 1e-12;
    for (size_t k = 0; k < list->count; k++) {
        const double off = fabs(list->values[k] - line[0] - line[1] * (double)k);
        if (off > 0.03 * fabs(line[1]) + rounding * fabs(list->values[k]))
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "its frequencies are not evenly spaced: number %zu (from 0) is %.3g Hz "
                            "off steps of %.6g Hz; resample the pulses, or save more digits",
                            k, off, line[1]);
    }
    return IMF_OK;
}

static imf_status load_frequencies(const imf_collection *c, imf_task *task, double line[2],
                                   imf_error *error) {
    const char *name = imf_option_text(task->run->options, "freq");
    imf_numbers list;
    imf_status status = imf_load_numbers(task, name, IMF_COLUMN_FREQUENCY, &list, error);
    if (status == IMF_OK && list.count != c->echoes.sample_count)
        status =
            IMF_FAIL(error, IMF_ERROR_INPUT,
                     "%s: holds %zu frequencies, but a pulse has %zu samples; give one for each",
                     name, list.count, c->echoes.sample_count);
    if (status == IMF_OK)
        status = imf_about(name, imf_fit_frequencies(&list, line, error), error);
    free(list.values);
    return status;
}

static imf_status set_frequencies(imf_collection *c, imf_task *task, const char *name,
                                  imf_error *error) {
    const imform_options *options = task->run->options;
    double n[3] = {0, 0, 1};
    const int given = imf_parse_numbers(imf_option_text(options, name), ':', n, 3);
    const bool sweep = given == 3;
    if (given == 0)
        IMF_TRY(load_frequencies(c, task, n, error));
    const double step = n[1] / n[2], last = n[0] + step * (double)(c->echoes.sample_count - 1);
    IMF_TRY(check_hertz(c, options, name, n[0], last, error));
    if (c->echoes.sample_count > 1 && !(fabs(step) * c->slowness >= 100 && fabs(last) < 1e16))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--%s %s: samples would be %g Hz apart, so a value seems to be in GHz, MHz "
                        "or microseconds; give %s",
                        name, imf_option_text(options, name), step,
                        sweep ? "Hz, Hz/s (1 MHz/us is 1e12) and samples/s" : "both in Hz");
    c->echoes.chirp_slope = sweep ? n[1] * c->slowness * c->slowness : 0;
    for (size_t p = 0; p < c->echoes.pulse_count; p++) {
        c->pulses[p].f0 = n[0] * c->slowness;
        c->pulses[p].df = step * c->slowness;
    }
    return IMF_OK;
}

static imf_status set_waveform(imf_collection *c, imf_task *task, imf_error *error) {
    const imform_options *options = task->run->options;
    const bool stepped = imf_option_given(options, "freq");
    const bool profiles = imf_option_given(options, "range-step");
    const bool pulsed = imf_option_given(options, "chirp");
    const bool traced = imf_option_given(options, "traces");
    if (stepped + profiles + pulsed + traced + imf_option_given(options, "fmcw") != 1)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "an array of samples needs exactly one of --freq F0:DF, --fmcw "
                        "START:SLOPE:RATE, --chirp CARRIER:SLOPE:DURATION:RATE, --traces RATE and "
                        "--range-step M");
    if (!pulsed && imf_option_given(options, "replica"))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--replica needs --chirp, for the carrier and the rate");
    if (!pulsed && !traced && imf_option_given(options, "first-range"))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--first-range needs --chirp or --traces; for other samples, give "
                        "--ref-range");
    if (!traced && imf_option_given(options, "band"))
        return IMF_FAIL(error, IMF_ERROR_USAGE, "--band needs --traces; leave it out");
    if (!profiles &&
        (imf_option_given(options, "carrier") || imf_option_given(options, "max-range")))
        return IMF_FAIL(error, IMF_ERROR_USAGE, "--carrier and --max-range go with --range-step");
    if (traced)
        return imf_set_traces(c, options, error);
    if (pulsed)
        return imf_set_pulsed_waveform(c, task, error);
    return profiles ? set_profiles(c, options, error)
                    : set_frequencies(c, task, stepped ? "freq" : "fmcw", error);
}

/* A far higher rate is that of a radar which samples in equivalent time. */
static imf_status check_rate(imf_task *task, const imf_named_file *named, imf_error *error) {
    const double given = imf_option_real(task->run->options, "traces");
    const imf_warnings warnings = imf_task_warnings(task);
    imf_wav wav;
    IMF_TRY(imf_wav_read_header(&named->file, &wav, error));
    if (fabs(given - wav.rate) > 1 + 1e-3 * wav.rate && given < 100 * wav.rate)
        imf_warn(&warnings, "%s holds %.0f frames a second, but --traces says %g; check it",
                 named->path, wav.rate, given);
    return IMF_OK;
}

static imf_status add_array(imf_collection *c, imf_task *task, const imf_named_file *named,
                            imf_error *error) {
    imf_mat_variable samples;
    size_t first;
    IMF_TRY(imf_find_samples(task->run->options, named, &samples, error));
    imf_warn_of_layout(task, named, &samples.array, c->part_count == 0);
    if (c->part_count == 0 && named->contents == IMF_HOLDS_WAV &&
        imf_option_given(task->run->options, "traces"))
        IMF_TRY(check_rate(task, named, error));
    if (c->part_count > 0 && c->real_samples == samples.array.is_complex)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "and %s are not both complex; form them separately",
                        c->parts[0].path);
    IMF_TRY(imf_collection_add_part(c, named->path, &samples, &first, error));
    c->parts[c->part_count - 1].view = named->view;
    const size_t columns = samples.array.rank == 3 ? samples.array.shape[1] : 0;
    c->scan_columns = first == 0 || columns == c->scan_columns ? columns : 0;
    c->scan_rows = c->scan_columns ? c->echoes.pulse_count / c->scan_columns : 0;
    c->real_samples = !samples.array.is_complex;
    snprintf(c->format, sizeof c->format, "%s", imf_array_describe(&samples.array).text);
    return IMF_OK;
}

static imf_status set_medium(imf_collection *c, const imform_options *options, imf_error *error) {
    const bool by_speed = imf_option_given(options, "wave-speed");
    if (by_speed && imf_option_given(options, "permittivity"))
        return IMF_FAIL(error, IMF_ERROR_USAGE, "give --wave-speed or --permittivity, not both");
    c->slowness = by_speed ? IMF_LIGHT_SPEED / imf_option_real(options, "wave-speed")
                           : sqrt(imf_option_real(options, "permittivity"));
    return IMF_OK;
}

/* Traces lose their offset, and magnitudes have none. */
static void warn_of_offset(const imf_collection *c, imf_task *task) {
    const imform_options *options = task->run->options;
    const imf_number_type type = c->parts[0].array.type;
    const imf_warnings warnings = imf_task_warnings(task);
    if ((type == IMF_NUMBER_U8 || type == IMF_NUMBER_U16) &&
        !imf_option_given(options, "background") && !imf_option_given(options, "traces") &&
        !imf_option_given(options, "range-step"))
        imf_warn(&warnings, "the samples are unsigned, so their offset shows as a target at the "
                            "reference range; --background removes it");
}

static imf_status describe_pulses(imf_collection *c, imf_task *task, imf_error *error) {
    IMF_TRY(set_medium(c, task->run->options, error));
    IMF_TRY(imf_load_antennas(c, task, error));
    IMF_TRY(set_waveform(c, task, error));
    warn_of_offset(c, task);
    return imf_set_geometry(c, task, error);
}

const imf_radar_source imf_source_arrays = {
    .name = "plain arrays",
    .extensions = {"mat", "npy", "npz", "wav", IMF_HDF5_EXTENSIONS},
    .options =
        "sample-type|samples|sample-order|skip|transpose|"
        "freq|fmcw|traces|band|chirp|replica|first-range|range-step|carrier|max-range|"
        "wave-speed|permittivity|ref-range|origin|antennas|"
        "positions|rx-positions|position-unit|position-frame|columns|pulse-times|time-offset|"
        "scan-x|scan-y|scan-z|serpentine",
    .described_by_options = true,
    .add = add_array,
    .finish = describe_pulses};
