/* Streams a collection's samples, and corrects them on the way. */
#include <float.h>
#include <stdlib.h>

#include "base/memory.h"
#include "pipeline/core/json.h"
#include "pipeline/core/view.h"
#include "pipeline/sar/sources/sources.h"

enum { CACHED_BYTES = 256 << 10, MEAN_BLOCK_BYTES = 16 << 20 };

static void reorder(imf_complex *samples, size_t count, imf_sample_order order) {
    for (size_t k = 0; order == IMF_ORDER_QI && k < count; k++)
        samples[k] = (imf_complex){samples[k].im, samples[k].re};
    for (size_t k = 0; order == IMF_ORDER_IIQQ && k + 1 < count; k += 2) {
        const float second_real = samples[k].im;
        samples[k].im = samples[k + 1].re;
        samples[k + 1].re = second_real;
    }
}

/* Reads `count` of a part's pulses, from its own pulse `first`. */
static imf_status read_part(const imf_collection *c, const imf_part *part, const imf_file *file,
                            size_t first, size_t count, imf_complex *samples, imf_error *error) {
    if (part->decoder.read)
        return imf_about(part->path,
                         part->decoder.read(part->decoder.state, first, count, samples, error),
                         error);
    const size_t length = c->echoes.sample_count;
    IMF_TRY(imf_about(part->path,
                      imf_array_read_complex(part->spilled ? &c->spill : file, &part->array,
                                             first * length, count * length, samples, error),
                      error));
    reorder(samples, count * length, c->corrections.order);
    return IMF_OK;
}

static imf_status open_part(const imf_part *part, imf_file *file, imf_error *error) {
    *file = part->view ? imf_view_file(part->view) : (imf_file){0};
    if (!part->path || part->spilled || part->view)
        return IMF_OK;
    return imf_about(part->path, imf_file_open(file, part->path, error), error);
}

/* A file is opened again for every block, and must still be the one whose header was read. */
static imf_status close_part(const imf_part *part, imf_file *file, imf_status status,
                             imf_error *error) {
    if (status == IMF_OK && part->path && !part->spilled && !part->view) {
        file->stamp = part->stamp;
        status = imf_about(part->path, imf_file_check_unchanged(file, error), error);
    }
    imf_file_close(file);
    return status;
}

static void subtract(imf_complex *samples, const imf_complex *background, size_t count) {
    for (size_t k = 0; k < count; k++)
        samples[k] =
            (imf_complex){samples[k].re - background[k].re, samples[k].im - background[k].im};
}

static uint32_t zero_bad_samples(imf_complex *samples, size_t count) {
    const char *bytes = (const char *)samples;
    uint32_t carries = 0, bad = 0;
    for (size_t i = 0; i < 2 * count; i++) { /* only an exponent of all ones carries to the top */
        uint32_t bits;
        memcpy(&bits, bytes + i * sizeof bits, sizeof bits);
        carries |= (bits & 0x7F800000) + 0x00800000;
    }
    for (size_t k = 0; carries >> 31 && k < count; k++) {
        if (!isfinite(samples[k].re) || !isfinite(samples[k].im)) {
            samples[k] = (imf_complex){0, 0};
            bad++;
        }
    }
    return bad;
}

static void remove_offset(imf_complex *samples, size_t count) {
    double sum = 0, finite = 0;
#pragma omp simd reduction(+ : sum, finite)
    for (size_t k = 0; k < count; k++) {
        const bool usable = fabsf(samples[k].re) <= FLT_MAX;
        sum += usable ? samples[k].re : 0;
        finite += usable;
    }
    const float offset = (float)(sum / fmax(finite, 1));
    for (size_t k = 0; k < count; k++)
        samples[k].re -= offset;
}

/* It stops at the first sample that is not 0, and so costs next to nothing. */
static bool is_empty(const imf_complex *samples, size_t count) {
    for (size_t k = 0; k < count; k++)
        if (samples[k].re != 0 || samples[k].im != 0)
            return false;
    return true;
}

/* `pulse` counts from the first of the files, not of --pulses. `background` may be NULL. */
static void correct_pulse(const imf_collection *c, size_t pulse, const imf_complex *background,
                          imf_complex *samples) {
    const imf_corrections *with = &c->corrections;
    const size_t length = c->echoes.sample_count, selected = pulse - c->skipped_pulses;
    const imf_complex gain = with->gains ? with->gains[pulse] : (imf_complex){1, 0};
    if (gain.re == 0 && gain.im == 0) {
        memset(samples, 0, length * sizeof *samples);
        return;
    }
    if (is_empty(samples, length)) {
        c->bad_samples[selected] = IMF_EMPTY_PULSE;
        return;
    }
    const size_t row = pulse % c->channels * length;
    if (background)
        subtract(samples, background, length);
    for (size_t k = 0; with->gains && k < length; k++)
        samples[k] = imf_complex_product(samples[k], gain);
    if (with->fixed_echo)
        subtract(samples, with->fixed_echo + row, length);
    if (with->remove_offset)
        remove_offset(samples, length);
    for (size_t k = 0; with->calibration && k < length; k++)
        samples[k] = imf_complex_product(samples[k], with->calibration[row + k]);
    c->bad_samples[selected] = zero_bad_samples(samples, length);
}

typedef struct {
    const imf_part *part;
    imf_file file, background;
} open_files;

static imf_status read_piece(const imf_collection *c, const open_files *files, size_t first,
                             size_t count, imf_complex *samples, imf_error *error) {
    const size_t length = c->echoes.sample_count;
    IMF_TRY(read_part(c, files->part, &files->file, first - files->part->first_pulse, count,
                      samples, error));
    imf_complex *background = NULL;
    imf_status status = IMF_OK;
    if (c->corrections.background.path) {
        background = imf_host_alloc(count * length, sizeof *background);
        status = background ? read_part(c, &c->corrections.background, &files->background, first,
                                        count, background, error)
                            : IMF_FAIL_MEMORY(error);
    }
    for (size_t p = 0; status == IMF_OK && p < count; p++)
        correct_pulse(c, first + p, background ? background + p * length : NULL,
                      samples + p * length);
    free(background);
    return status;
}

/* Pieces are small enough to be checked while they are in the cache. In Fortran order they are as
 * large as can be, since each costs a read for every sample of a pulse. */
static imf_status read_pieces(const imf_collection *c, const open_files *files, size_t first,
                              size_t count, imf_complex *samples, imf_error *error) {
    const size_t length = c->echoes.sample_count;
    const size_t cached = IMF_DIV_UP((size_t)CACHED_BYTES, length * sizeof *samples);
    const size_t piece = files->part->decoder.read ? count
                         : files->part->array.fortran_order
                             ? IMF_MAX(IMF_DIV_UP(count, (size_t)c->threads), IMF_MAX(cached, 256))
                             : cached;
    imf_status status = IMF_OK;
#pragma omp parallel for num_threads(c->threads) schedule(dynamic) if (count > piece)
    for (size_t done = 0; done < count; done += piece) {
        imf_error cause;
        const imf_status outcome = read_piece(c, files, first + done, IMF_MIN(piece, count - done),
                                              samples + done * length, &cause);
        if (outcome != IMF_OK) {
#pragma omp critical(imf_read_failure)
            status = IMF_FAIL(error, outcome, "%s", cause.message);
        }
    }
    return status;
}

static imf_status read_pulses(const imf_collection *c, size_t first, size_t count,
                              imf_complex *samples, imf_error *error) {
    first += c->skipped_pulses;
    for (const imf_part *part = c->parts; count > 0; part++) {
        if (first >= part->first_pulse + part->pulse_count)
            continue;
        const size_t now = IMF_MIN(count, part->first_pulse + part->pulse_count - first);
        open_files files = {part};
        imf_status status = open_part(part, &files.file, error);
        if (status == IMF_OK)
            status = open_part(&c->corrections.background, &files.background, error);
        if (status == IMF_OK)
            status = read_pieces(c, &files, first, now, samples, error);
        status = close_part(part, &files.file, status, error);
        IMF_TRY(close_part(&c->corrections.background, &files.background, status, error));
        first += now;
        count -= now;
        samples += now * c->echoes.sample_count;
    }
    return IMF_OK;
}

/* Adds up the valid pulses into `totals`, which has for each channel two values a sample and then
 * a count. */
static imf_status sum_pulses(const imf_collection *c, size_t block, imf_complex *samples,
                             double *totals, imf_error *error) {
    const size_t length = c->echoes.sample_count;
    for (size_t first = 0; first < c->echoes.pulse_count; first += block) {
        const size_t count = IMF_MIN(block, c->echoes.pulse_count - first);
        IMF_TRY(read_pulses(c, first, count, samples, error));
        for (size_t p = 0; p < count; p++) {
            if (c->pulses[first + p].weight == 0 || c->bad_samples[first + p] > 0)
                continue;
            double *sums =
                totals + (c->skipped_pulses + first + p) % c->channels * (2 * length + 1);
            for (size_t k = 0; k < length; k++) {
                sums[2 * k] += samples[p * length + k].re;
                sums[2 * k + 1] += samples[p * length + k].im;
            }
            sums[2 * length]++;
        }
    }
    return IMF_OK;
}

static imf_status find_mean(imf_collection *c, imf_error *error) {
    const size_t length = c->echoes.sample_count;
    const size_t block = IMF_DIV_UP((size_t)MEAN_BLOCK_BYTES, length * sizeof(imf_complex));
    imf_complex *samples = imf_host_alloc(block * length, sizeof *samples);
    imf_complex *mean = calloc(c->channels * length, sizeof *mean);
    double *sums = calloc(c->channels * (2 * length + 1), sizeof *sums);
    imf_collection uncalibrated = *c;
    uncalibrated.corrections.calibration = NULL;
    const imf_status status = samples && mean && sums
                                  ? sum_pulses(&uncalibrated, block, samples, sums, error)
                                  : IMF_FAIL_MEMORY(error);
    for (size_t channel = 0; status == IMF_OK && channel < c->channels; channel++) {
        const double *own = sums + channel * (2 * length + 1), count = own[2 * length];
        for (size_t k = 0; count > 0 && k < length; k++)
            mean[channel * length + k] = (imf_complex){own[2 * k] / count, own[2 * k + 1] / count};
    }
    free(samples);
    free(sums);
    if (status == IMF_OK)
        c->corrections.fixed_echo = mean;
    else
        free(mean);
    return status;
}

static imf_status read_echoes(void *source, size_t first, size_t count, imf_complex *samples,
                              imf_error *error) {
    imf_collection *c = source;
    if (c->corrections.subtract_mean && !c->corrections.fixed_echo)
        IMF_TRY(find_mean(c, error));
    return read_pulses(c, first, count, samples, error);
}

static imf_status use_background(imf_collection *c, const imform_options *options,
                                 const imf_named_file *named, imf_error *error) {
    imf_mat_variable found;
    IMF_TRY(imf_find_samples(options, named, &found, error));
    const size_t length = c->echoes.sample_count, count = imf_array_count(&found.array);
    const bool has_pulses = count == length || found.array.shape[found.array.rank - 1] == length;
    if (has_pulses && (count == length || count == c->channels * length)) {
        imf_complex *echo = c->corrections.fixed_echo = calloc(c->channels * length, sizeof *echo);
        if (!echo)
            return IMF_FAIL_MEMORY(error);
        const imf_part pulses = {(char *)named->path, found.array, found.spilled};
        IMF_TRY(read_part(c, &pulses, &named->file, 0, count / length, echo, error));
        for (size_t i = count; i < c->channels * length; i++)
            echo[i] = echo[i - length];
        return IMF_OK;
    }
    if (!has_pulses || count / length != c->echoes.pulse_count)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "holds %s, but a background has 1 or %zu pulses of %zu samples%s",
                        imf_array_describe(&found.array).text, c->echoes.pulse_count, length,
                        c->channels > 1 ? ", or one for each channel" : "");
    c->corrections.background = (imf_part){strdup(named->path), found.array, found.spilled,
                                           .view = named->view, .stamp = named->file.stamp};
    return c->corrections.background.path ? IMF_OK : IMF_FAIL_MEMORY(error);
}

static imf_status load_background(imf_collection *c, const imform_options *options,
                                  imf_error *error) {
    const char *name = imf_option_text(options, "background");
    c->corrections.subtract_mean = name && strcmp(name, "mean") == 0;
    if (!name || c->corrections.subtract_mean)
        return IMF_OK;
    imf_named_file named;
    imf_status status = imf_named_file_open(&named, options, name, &c->spill, error);
    if (status == IMF_OK)
        status = use_background(c, options, &named, error);
    imf_named_file_close(&named);
    return imf_about(name, status, error);
}

/* The factors are for each sample, for each channel, or [channel, sample]. */
static imf_status spread_calibration(imf_collection *c, const imf_numbers *factors,
                                     imf_error *error) {
    const size_t length = c->echoes.sample_count, count = factors->count;
    const imf_array *array = &factors->array;
    const size_t last = array->rank > 1 ? array->shape[array->rank - 1] : 0;
    const bool by_channel =
        c->channels > 1 && count == c->channels && (count != length || last == 1);
    const bool by_both = count == c->channels * length && (last <= 1 || last == length);
    if (count != length && !by_channel && !by_both)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "holds %zu values, but there are %zu samples in a pulse; give one for "
                        "each%s",
                        count, length,
                        c->channels > 1       ? ", or one for each channel, or [channel, sample]"
                        : count % length == 0 ? ", or describe the channels with --antennas"
                                              : "");
    imf_complex *spread = c->corrections.calibration = calloc(c->channels * length, sizeof *spread);
    for (size_t i = 0; spread && i < c->channels * length; i++) {
        const double *factor = factors->values + 2 * (by_channel ? i / length : i % count);
        spread[i] = (imf_complex){factor[0], factor[1]};
    }
    return spread ? IMF_OK : IMF_FAIL_MEMORY(error);
}

static imf_status load_calibration(imf_collection *c, imf_task *task, imf_error *error) {
    const char *name = imf_option_text(task->run->options, "calibration");
    imf_numbers factors;
    imf_status status = imf_load_numbers(task, name, IMF_COLUMN_REAL, &factors, error);
    if (status == IMF_OK)
        status = imf_about(name, spread_calibration(c, &factors, error), error);
    free(factors.values);
    return status;
}

imf_status imf_prepare_samples(imf_collection *c, imf_task *task, imf_error *error) {
    const imform_options *options = task->run->options;
    c->echoes.read = read_echoes;
    c->echoes.source = c;
    c->corrections.order = (imf_sample_order)imf_option_integer(options, "sample-order");
    c->bad_samples = calloc(c->echoes.pulse_count, sizeof *c->bad_samples);
    if (!c->bad_samples)
        return IMF_FAIL_MEMORY(error);
    if (imf_option_given(options, "calibration"))
        IMF_TRY(load_calibration(c, task, error));
    return load_background(c, options, error);
}

bool imf_collection_corrects(const imf_collection *c) {
    const imf_corrections *with = &c->corrections;
    return with->order == IMF_ORDER_QI || with->order == IMF_ORDER_IIQQ || with->background.path ||
           with->subtract_mean || with->remove_offset || with->fixed_echo || with->calibration ||
           with->gains;
}

void imf_collection_forget_samples(imf_collection *c) {
    memset(c->bad_samples, 0, c->echoes.pulse_count * sizeof *c->bad_samples);
    if (c->corrections.subtract_mean) {
        free(c->corrections.fixed_echo);
        c->corrections.fixed_echo = NULL;
    }
}

static void report_empty_pulses(const imf_collection *c, imf_task *task) {
    size_t count = 0, first = 0, last = 0;
    for (size_t p = 0; p < c->echoes.pulse_count; p++) {
        if (c->bad_samples[p] == IMF_EMPTY_PULSE && c->pulses[p].weight != 0) {
            last = c->skipped_pulses + p;
            first = count++ ? first : last;
        }
    }
    imf_task_detail(task, "empty_pulses", json_integer((json_int_t)count));
    const imf_warnings warnings = imf_task_warnings(task);
    /* A copy that was cut off begins well. A simulated strip is empty until it meets a target. */
    if (count > 0 && c->beams && first == c->skipped_pulses)
        imf_run_note(task->run,
                     "%s: %zu of %zu pulses, the first among them, are empty (all zeros)",
                     c->parts[0].path, count, c->echoes.pulse_count);
    else if (count > 0)
        imf_warn(&warnings,
                 "%zu of %zu pulses are empty (all zeros; the first is %zu, the last %zu), so "
                 "targets read too low; copy the recording again, or leave them out with --pulses "
                 "or --weights",
                 count, c->echoes.pulse_count, first, last);
}

void imf_collection_report_samples(const imf_collection *c, imf_task *task) {
    size_t samples = 0, pulses = 0;
    for (size_t p = 0; p < c->echoes.pulse_count; p++) {
        const uint32_t bad = c->bad_samples[p] % IMF_EMPTY_PULSE;
        samples += bad;
        pulses += bad > 0;
    }
    imf_task_detail(task, "non_finite_samples", json_integer((json_int_t)samples));
    const imf_warnings warnings = imf_task_warnings(task);
    if (samples > 0)
        imf_warn(
            &warnings,
            "%zu of %zu samples, in %zu of the pulses, are NaN or infinite and were read as 0; "
            "check the recording",
            samples, c->echoes.pulse_count * c->echoes.sample_count, pulses);
    report_empty_pulses(c, task);
}
