#include "pipeline/sar/sources/traces.h"

#include <stdlib.h>

#include "kernels/sar/compress/compress.h"
#include "kernels/sar/detect.h"
#include "pipeline/core/json.h"
#include "pipeline/core/words.h"
#include "pipeline/runtime/buffer.h"
#include "pipeline/sar/sources/waveform.h"

enum { FEWEST_SAMPLES = 8, MOST_LENGTH = 1 << 22 };
enum { DRIFT_BINS = 4 }; /* the lowest frequencies, which may hold a drift rather than echoes */
enum { FEWEST_PROBED = 8, MOST_PROBED = 256, PROBED_SAMPLES = 1 << 20 };

/* A measured band fades out over this share of its width on either side, so that it does not ring.
 */
static const double SKIRT = 0.15;
static const double FAINTEST = 1e-4; /* of the band's power, against its peak */

static double wave_speed(const imf_collection *c) {
    return IMF_LIGHT_SPEED / c->slowness;
}

static size_t length_for(double samples) {
    size_t length = IMF_FEWEST_BINS;
    while (length < MOST_LENGTH && (double)length < samples)
        length *= 2;
    return length;
}

/* 1 inside the band, and falling to 0 along the skirts. */
static double passed_share(const imf_traces *traces, const double ends[2], double frequency) {
    const int side = frequency > traces->band[1];
    if (frequency >= traces->band[0] && !side)
        return 1;
    const double way = (frequency - traces->band[side]) / (ends[side] - traces->band[side]);
    return way > 0 && way < 1 ? 0.5 + 0.5 * cos(IMF_PI * way) : 0;
}

static imf_status set_filter(imf_collection *c, size_t length, imf_error *error) {
    const imf_traces *traces = &c->traces;
    const double step = traces->rate / (double)length, half = (double)length / 2;
    const double skirt = traces->has_skirts ? SKIRT * (traces->band[1] - traces->band[0]) : 0;
    const double ends[2] = {fmax(traces->band[0] - skirt, 0),
                            fmin(traces->band[1] + skirt, traces->rate / 2)};
    const double low = IMF_CLAMP(ceil(ends[0] / step), 1, half - 1);
    const size_t count = (size_t)(IMF_CLAMP(floor(ends[1] / step), low, half - 1) - low) + 1;
    free(c->response);
    IMF_TRY(imf_set_time_filter(c, &(imf_sampling){0, traces->rate, c->first_range}, length,
                                (ptrdiff_t)low, count, error));
    /* The image is the mean over the frequencies, and the inverse transform their sum. */
    for (size_t k = 0; k < count; k++)
        c->response[k].re = (float)(2 * (double)count / (double)length *
                                    passed_share(traces, ends, (low + (double)k) * step));
    c->band[0] = IMF_CLAMP(ceil(traces->band[0] / step) - low, 0, (double)count - 1);
    c->band[1] = IMF_CLAMP(floor(traces->band[1] / step) - low, c->band[0], (double)count - 1);
    return IMF_OK;
}

static size_t least_length(const imf_collection *c) {
    return length_for(1.25 * (double)c->echoes.sample_count);
}

static imf_status check_band(const imf_collection *c, const char *text, imf_error *error) {
    const imf_traces *traces = &c->traces;
    const double resolved = traces->rate / (double)c->echoes.sample_count;
    if (traces->band[1] > traces->rate / 2 * (1 + 1e-9))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--band %s: real samples at this rate hold only frequencies up to %g Hz; "
                        "check it and --traces",
                        text, traces->rate / 2);
    if (traces->band[1] - traces->band[0] < resolved)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--band %s: is narrower than the %g Hz that a trace resolves; give it in "
                        "Hz, as in 3.1e9:5.3e9",
                        text, resolved);
    return IMF_OK;
}

imf_status imf_set_traces(imf_collection *c, const imform_options *options, imf_error *error) {
    const char *band = imf_option_text(options, "band");
    const double rate = imf_option_real(options, "traces");
    if (!c->real_samples)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--traces needs real samples, and these are complex; for I and Q in time, "
                        "use --range-step or --chirp");
    if (c->echoes.sample_count < FEWEST_SAMPLES || c->echoes.sample_count > MOST_LENGTH / 2)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "a trace has %zu samples, but must have %d to %d; check --samples and "
                        "--transpose",
                        c->echoes.sample_count, FEWEST_SAMPLES, MOST_LENGTH / 2);
    if (rate * c->slowness < 2e6)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--traces %s: samples would be %.3g m apart; give samples a second, as in "
                        "16e9, or for sound give --wave-speed",
                        imf_option_text(options, "traces"), wave_speed(c) / 2 / rate);
    c->traces = (imf_traces){rate, {0, rate / 2}};
    c->first_range = imf_option_real(options, "first-range");
    c->real_samples = false; /* once they are filtered */
    c->corrections.remove_offset = true;
    if (band) {
        imf_parse_numbers(band, ':', c->traces.band, 2);
        IMF_TRY(check_band(c, band, error));
    }
    return set_filter(c, least_length(c), error);
}

/* ---- The band ---- */

typedef struct {
    imf_arena arena;
    imf_range_compression transform;
    float *scratch;
    imf_complex *trace, *spectrum;
    double *powers, *smooth; /* at the positive frequencies */
    size_t count, averaged;  /* of those, and of the values behind each smooth one */
} analyser;

static imf_status begin_analysis(analyser *a, size_t samples, imf_error *error) {
    const size_t length = length_for((double)samples);
    a->transform = (imf_range_compression){(int)samples, 0, (int)length};
    a->count = length / 2;
    float *table = NULL, *taper = NULL;
    const struct {
        void *pointer;
        size_t bytes;
    } buffers[] = {{&table, imf_compress_cpu_table_size(&a->transform) * sizeof *table},
                   {&taper, samples * sizeof *taper},
                   {&a->scratch, imf_compress_cpu_scratch_size(&a->transform) * sizeof *a->scratch},
                   {&a->trace, samples * sizeof *a->trace},
                   {&a->spectrum, imf_profile_stride((int)length) * sizeof *a->spectrum},
                   {&a->powers, a->count * sizeof *a->powers},
                   {&a->smooth, a->count * sizeof *a->smooth}};
    for (size_t i = 0; i < IMF_COUNT(buffers); i++)
        IMF_TRY(
            imf_arena_alloc(&a->arena, IMF_ON_HOST, buffers[i].pointer, buffers[i].bytes, error));
    memset(a->powers, 0, a->count * sizeof *a->powers);
    /* The ends fade, since a trace may be cut off or begin with a recorder's marks. */
    for (size_t n = 0; n < samples; n++) {
        const double way = 16 * ((double)IMF_MIN(n, samples - 1 - n) + 0.5) / (double)samples;
        taper[n] = (float)(way < 1 ? 0.5 - 0.5 * cos(IMF_PI * way) : 1);
    }
    a->transform.gains = taper;
    imf_compress_cpu_table(&a->transform, table, 1);
    a->transform.cpu_table = table;
    return IMF_OK;
}

static imf_status add_traces(analyser *a, const imf_echoes *echoes, imf_isa isa, imf_error *error) {
    const size_t wanted =
        IMF_CLAMP(PROBED_SAMPLES / echoes->sample_count, FEWEST_PROBED, MOST_PROBED);
    const size_t stride = IMF_DIV_UP(echoes->pulse_count, wanted) | 1; /* odd, for channels */
    for (size_t p = 0; p < echoes->pulse_count; p += stride) {
        while (p + 1 < echoes->pulse_count && echoes->pulses[p].weight == 0)
            p++;
        IMF_TRY(echoes->read(echoes->source, p, 1, a->trace, error));
        imf_compress_cpu(&a->transform, a->trace, 1, a->spectrum, a->scratch, isa, 1);
        for (size_t k = 0; k < a->count; k++)
            a->powers[k] += imf_power_of(a->spectrum[k]);
        a->averaged++;
    }
    return IMF_OK;
}

static void smooth_powers(analyser *a) {
    const size_t reach = IMF_CLAMP(a->count / 512, 1, 64);
    for (size_t k = 0; k < a->count; k++) {
        const size_t first = k - IMF_MIN(k, reach), end = IMF_MIN(k + reach + 1, a->count);
        a->smooth[k] = 0;
        for (size_t i = first; i < end; i++)
            a->smooth[k] += a->powers[i] / (double)(end - first);
    }
    a->averaged *= reach + 1;
}

static int compare_powers(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The power that a frequency must pass to count. The quietest frequencies are taken for noise if
 * they are level, or far below the peak. */
static double find_threshold(const analyser *a) {
    double peak = 0, *sorted = memcpy(a->powers, a->smooth, a->count * sizeof *a->smooth);
    for (size_t k = DRIFT_BINS; k < a->count; k++)
        peak = fmax(peak, a->smooth[k]);
    qsort(sorted, a->count, sizeof *sorted, compare_powers);
    const double scatter = 1 / sqrt((double)a->averaged), quiet = sorted[a->count / 5];
    const bool level = sorted[a->count * 3 / 10] < sorted[a->count / 10] * (1.2 + 2 * scatter);
    const double noise = quiet < peak / 1000 ? 8 * quiet : level ? quiet * (1.1 + 5 * scatter) : 0;
    return peak > 2 * noise ? noise + FAINTEST * peak : 0;
}

static void take_band(imf_traces *traces, const analyser *a) {
    const double threshold = find_threshold(a), step = traces->rate / 2 / (double)a->count;
    size_t low = DRIFT_BINS, end = a->count;
    while (low < end && !(a->smooth[low] > threshold))
        low++;
    while (end > low && !(a->smooth[end - 1] > threshold))
        end--;
    /* What lies under the noise of one trace still adds up over many, so the band is widened by
     * as much as the noise is high. */
    double peak = 0;
    for (size_t k = low; k < end; k++)
        peak = fmax(peak, a->smooth[k]);
    const double margin = 1 + (double)(end - low) * sqrt(threshold / (peak + 1e-300)) / 2;
    if (low < end) {
        traces->band[0] = low > DRIFT_BINS ? step * fmax((double)low - margin, 0) : 0;
        traces->band[1] = step * fmin((double)end - 1 + margin, (double)a->count);
    }
    traces->measured = true;
}

imf_status imf_measure_trace_band(imf_collection *c, imf_task *task, imf_error *error) {
    if (c->traces.rate == 0)
        return IMF_OK;
    if (!imf_option_given(task->run->options, "band")) {
        analyser a = {0};
        imf_status status = begin_analysis(&a, c->echoes.sample_count, error);
        if (status == IMF_OK)
            status = add_traces(&a, &c->echoes, task->run->isa, error);
        if (status == IMF_OK) {
            smooth_powers(&a);
            take_band(&c->traces, &a);
        }
        imf_arena_free(&a.arena);
        IMF_TRY(status);
        c->traces.has_skirts = !imf_option_given(task->run->options, "window") ||
                               strcmp(imf_option_text(task->run->options, "window"), "none") == 0;
    }
    imf_task_detail(task, "band_hz", json_pack("[ff]", c->traces.band[0], c->traces.band[1]));
    return set_filter(c, least_length(c), error);
}

/* ---- Padding ---- */

typedef struct {
    imf_vector middle, half;
} bounds;

static bounds bounds_of(const imf_grid *grid) {
    const imf_axis axes[3] = {grid->x, grid->y, grid->z};
    bounds found;
    for (int axis = 0; axis < 3; axis++) {
        const double *values = grid->voxels ? grid->voxels + axis
                               : axis == 2  ? grid->heights
                                            : NULL;
        double low = values ? INFINITY : 0, high = -low;
        for (size_t i = 0; values && i < grid->x.count * grid->y.count; i++) {
            low = fmin(low, values[grid->voxels ? 3 * i : i]);
            high = fmax(high, values[grid->voxels ? 3 * i : i]);
        }
        if (!grid->voxels) {
            low += axes[axis].first;
            high += imf_axis_at(axes[axis], axes[axis].count - 1);
        }
        found.middle.at[axis] = (low + high) / 2;
        found.half.at[axis] = (high - low) / 2;
    }
    return found;
}

/* The distance from an antenna to the farthest point of the box for `side` 1, and to the nearest
 * for -1. */
static double distance_to(bounds box, const double antenna[3], double side) {
    imf_vector way;
    for (int axis = 0; axis < 3; axis++)
        way.at[axis] =
            fmax(fabs(antenna[axis] - box.middle.at[axis]) + side * box.half.at[axis], 0);
    return imf_length(way);
}

imf_status imf_pad_traces(imf_collection *c, const imf_grid *grid, imf_error *error) {
    const bounds box = bounds_of(grid);
    double reach = 0; /* from the middle of the recorded ranges */
    for (const imf_pulse *pulse = c->pulses; pulse < c->pulses + c->echoes.pulse_count; pulse++) {
        for (int side = -1; side <= 1 && pulse->weight != 0; side += 2) {
            const double range =
                (distance_to(box, pulse->tx, side) + distance_to(box, pulse->rx, side)) / 2;
            reach = fmax(reach, fabs(range - pulse->ref - c->swath[1] / 2));
        }
    }
    const size_t length = length_for(1.001 * 2 * reach / (wave_speed(c) / 2 / c->traces.rate));
    /* A grid that would need more is a mistake, of which a warning follows. */
    return length > c->echoes.filter.length && length < MOST_LENGTH ? set_filter(c, length, error)
                                                                    : IMF_OK;
}
