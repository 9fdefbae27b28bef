#include "io/radar/nisar.h"

#include <stdlib.h>

#include "base/radar.h"
#include "io/number_text.h"

typedef struct {
    char text[IMF_MAT_NAME_SIZE];
} path;

IMF_PRINTF(1, 2) static path path_of(const char *format, ...) {
    path made;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}

static path telemetry(char radar, const char *name) {
    return path_of("/science/%cSAR/RRSD/lowRateTelemetry/%s", radar, name);
}

/* The channel's name is as "A/HV". */
static path echoes_path(char radar, const char *channel) {
    return path_of("/science/%cSAR/RRSD/swaths/frequency%c/tx%c/rx%c/%s", radar, channel[0],
                   channel[2], channel[3], channel + 2);
}

/* Older files keep the waveform with the frequency, and not with the transmitter. */
static path pulse_field(const imf_nisar *n, const char *name) {
    const path band = path_of("/science/%cSAR/RRSD/swaths/frequency%c", n->radar, n->channel[0]);
    const path older = path_of("%s/%s", band.text, name);
    const path newer = path_of("%s/tx%c/%s", band.text, n->channel[2], name);
    imf_array array;
    return !imf_hdf5_find(n->file, newer.text, &array) && imf_hdf5_find(n->file, older.text, &array)
               ? older
               : newer;
}

/* Lists the channels of the first radar that has any, and picks one. */
static void find_channels(imf_nisar *n, const char *wanted) {
    for (const char *radar = "LS"; *radar && n->channel_count == 0; radar++) {
        n->radar = *radar;
        for (int i = 0; i < 16; i++) {
            const char name[] = {"AB"[i / 8], '/', "HHVVLLRR"[i % 8], "HVVHHVHV"[i % 8], 0};
            imf_array array;
            if (!imf_hdf5_find(n->file, echoes_path(*radar, name).text, &array))
                continue;
            const size_t used = strlen(n->channels);
            snprintf(n->channels + used, sizeof n->channels - used, "%s%s", used ? ", " : "", name);
            n->channel_count++;
            if (!n->channel[0] &&
                (!wanted || strcmp(wanted, name) == 0 || strcmp(wanted, name + 2) == 0)) {
                memcpy(n->channel, name, sizeof name);
                n->echoes = array;
            }
        }
    }
}

bool imf_nisar_recognise(imf_hdf5 *file) {
    imf_nisar nisar = {file};
    find_channels(&nisar, NULL);
    return nisar.channel_count > 0;
}

static imf_status fail_field(path name, imf_error *error) {
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "its %s is missing or wrong; get a whole Level 0B file from its producer",
                    name.text);
}

/* Loads `*count` real numbers, or all that there are if that is 0. The caller frees them, even
 * after a failure. */
static imf_status load(const imf_nisar *n, path name, size_t *count, double **values,
                       imf_error *error) {
    imf_array array;
    *values = NULL;
    if (!imf_hdf5_find(n->file, name.text, &array) || array.is_complex ||
        imf_array_count(&array) > IMF_NISAR_MOST_NUMBERS ||
        (*count != 0 && imf_array_count(&array) != *count))
        return fail_field(name, error);
    *count = imf_array_count(&array);
    array.offset = 0;
    void *bytes = calloc(1, imf_array_bytes(&array));
    *values = calloc(*count, sizeof **values);
    const imf_file memory = imf_file_over(bytes, imf_array_bytes(&array));
    imf_status status =
        bytes && *values ? imf_hdf5_read_rows(n->file, name.text, 0, array.shape[0], bytes, error)
                         : IMF_FAIL_MEMORY(error);
    if (status == IMF_OK)
        status = imf_array_read_doubles(&memory, &array, 0, *count, *values, error);
    free(bytes);
    return status;
}

static imf_status load_finite(const imf_nisar *n, path name, size_t *count, double **values,
                              imf_error *error) {
    IMF_TRY(load(n, name, count, values, error));
    for (size_t i = 0; i < *count; i++)
        if (!(fabs((*values)[i]) < 1e18))
            return fail_field(name, error);
    return IMF_OK;
}

static imf_status load_first(const imf_nisar *n, const char *name, double *value,
                             imf_error *error) {
    size_t count = 0;
    double *values;
    const imf_status status = load_finite(n, pulse_field(n, name), &count, &values, error);
    *value = status == IMF_OK ? values[0] : 0;
    free(values);
    return status;
}

/* Each list of times names its own epoch. The first that is loaded sets the start. */
static imf_status load_times(imf_nisar *n, path name, size_t *count, double **times,
                             imf_error *error) {
    char units[64];
    double epoch;
    IMF_TRY(load_finite(n, name, count, times, error));
    imf_hdf5_text(n->file, name.text, "units", units, sizeof units);
    if (!imf_read_utc(units + strcspn(units, "0123456789"), &epoch))
        return fail_field(path_of("%s's units", name.text), error);
    if (n->provenance.start == 0)
        n->provenance.start = floor(epoch + (*times)[0]);
    for (size_t i = 0; i < *count; i++)
        (*times)[i] += epoch - n->provenance.start;
    return IMF_OK;
}

static imf_status read_waveform(imf_nisar *n, imf_error *error) {
    double spacing;
    IMF_TRY(load_first(n, "centerFrequency", &n->carrier, error));
    IMF_TRY(load_first(n, "chirpSlope", &n->slope, error));
    IMF_TRY(load_first(n, "chirpDuration", &n->duration, error));
    IMF_TRY(load_first(n, "slantRange", &n->first_range, error));
    IMF_TRY(load_first(n, "slantRangeSpacing", &spacing, error));
    if (n->carrier == 0 && n->slope * n->duration == 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "its transmitter was off for channel %s; give --channel another of: %s",
                        n->channel, n->channels);
    if (!(spacing > 1e-6 && n->carrier > 1e6 && n->first_range > 0))
        return fail_field(path_of("centerFrequency, slantRange or slantRangeSpacing"), error);
    n->rate = IMF_LIGHT_SPEED / 2 / spacing;
    imf_array array;
    const path older = pulse_field(n, "UTCTime");
    size_t count = n->echoes.shape[0];
    return load_times(
        n, imf_hdf5_find(n->file, older.text, &array) ? older : pulse_field(n, "UTCtime"), &count,
        &n->times, error);
}

static imf_status read_orbit(imf_nisar *n, imf_error *error) {
    imf_points *orbit = &n->orbit;
    IMF_TRY(load_times(n, telemetry(n->radar, "orbit/time"), &orbit->count, &orbit->times, error));
    size_t count = 3 * orbit->count;
    double *values;
    imf_status status =
        load_finite(n, telemetry(n->radar, "orbit/position"), &count, &values, error);
    orbit->at = (imf_vector *)values;
    IMF_TRY(status);
    status = load_finite(n, telemetry(n->radar, "orbit/velocity"), &count, &values, error);
    orbit->velocities = (imf_vector *)values;
    return status;
}

/* The quaternions turn the antenna's frame, whose z is the boresight, into the Earth's. The
 * attitude only settles which Doppler ambiguity is meant, so a file may do without it. */
static void read_boresight(imf_nisar *n) {
    size_t count = 0, nearest = 0;
    double *times, *quaternions = NULL;
    imf_error ignored;
    const imf_status status =
        load_times(n, telemetry(n->radar, "attitude/time"), &count, &times, &ignored);
    size_t numbers = 4 * count;
    if (status == IMF_OK && load_finite(n, telemetry(n->radar, "attitude/quaternions"), &numbers,
                                        &quaternions, &ignored) == IMF_OK) {
        const double middle = n->times[n->echoes.shape[0] / 2], most_seconds = 2;
        for (size_t i = 1; i < count; i++)
            nearest = fabs(times[i] - middle) < fabs(times[nearest] - middle) ? i : nearest;
        const double *q = quaternions + 4 * nearest;
        if (fabs(times[nearest] - middle) < most_seconds)
            n->boresight = imf_unit(
                (imf_vector){{2 * (q[1] * q[3] + q[0] * q[2]), 2 * (q[2] * q[3] - q[0] * q[1]),
                              q[0] * q[0] - q[1] * q[1] - q[2] * q[2] + q[3] * q[3]}});
    }
    free(times);
    free(quaternions);
}

/* The outline is well-known text, "POLYGON ((longitude latitude height, ...))". */
static double mean_height(const char *outline) {
    double sum = 0, count = 0;
    for (const char *point = strrchr(outline, '('); point; point = strchr(point + 1, ',')) {
        const char *rest = point + 1;
        double value = 0;
        for (int i = 0; rest && i < 3; i++)
            rest = imf_read_number(rest + strspn(rest, " "), &value);
        if (rest && fabs(value) < 1e4) {
            sum += value;
            count++;
        }
    }
    return count > 0 ? round(sum / count) + 0.0 : 0;
}

static imf_status read_identification(imf_nisar *n, imf_error *error) {
    const path group = path_of("/science/%cSAR/identification", n->radar);
    const path look = path_of("%s/lookDirection", group.text);
    imf_provenance *about = &n->provenance;
    char text[1 << 14];
    imf_hdf5_text(n->file, path_of("%s/missionId", group.text).text, NULL, about->collector,
                  sizeof about->collector);
    imf_hdf5_text(n->file, path_of("%s/granuleId", group.text).text, NULL, about->name,
                  sizeof about->name);
    snprintf(about->mode, sizeof about->mode, "STRIPMAP");
    const char sent[] = {n->channel[2], 0};
    snprintf(about->polarisation, sizeof about->polarisation, "%s%s:%c", sent,
             strchr("LR", *sent) ? "HC" : "", n->channel[3]);
    imf_hdf5_text(n->file, path_of("%s/boundingPolygon", group.text).text, NULL, text, sizeof text);
    n->height = mean_height(text);
    imf_hdf5_text(n->file, look.text, NULL, text, sizeof text);
    n->looks_left = (*text | 32) == 'l';
    return n->looks_left || (*text | 32) == 'r' ? IMF_OK : fail_field(look, error);
}

static imf_status read_coding(imf_nisar *n, imf_error *error) {
    const char *echoes = n->rows.matrix.name;
    const int group_length = (int)(strrchr(echoes, '/') - echoes);
    const path table = path_of("%.*s/BFPQLUT", group_length, echoes);
    imf_array array;
    if (n->echoes.type == IMF_NUMBER_U16 || n->echoes.type == IMF_NUMBER_U8)
        IMF_TRY(load(n, table, &n->table_count, &n->table, error));
    double stated = 0;
    if (imf_hdf5_find(n->file, pulse_field(n, "numberOfSubSwaths").text, &array))
        IMF_TRY(load_first(n, "numberOfSubSwaths", &stated, error));
    if (stated > IMF_NISAR_MOST_SUBSWATHS)
        return fail_field(pulse_field(n, "numberOfSubSwaths"), error);
    while (n->subswath_count < stated) {
        size_t count = 2 * n->echoes.shape[0];
        double **valid = &n->valid[n->subswath_count++];
        IMF_TRY(load_finite(
            n, pulse_field(n, path_of("validSamplesSubSwath%d", n->subswath_count).text), &count,
            valid, error));
    }
    return IMF_OK;
}

imf_status imf_nisar_open(imf_nisar *n, const char *name, const char *channel, int threads,
                          imf_error *error) {
    *n = (imf_nisar){0};
    IMF_TRY(imf_hdf5_open(&n->file, name, error));
    find_channels(n, channel);
    if (!n->channel[0])
        return IMF_FAIL(error, IMF_ERROR_USAGE, "has no channel %s; give --channel one of: %s",
                        channel ? channel : "", n->channels);
    const path echoes = echoes_path(n->radar, n->channel);
    n->rows = (imf_hdf5_rows){n->file, {.array = n->echoes}, threads};
    memcpy(n->rows.matrix.name, echoes.text, sizeof echoes.text);
    if (n->echoes.rank != 2 || !n->echoes.is_complex)
        return fail_field(echoes, error);
    IMF_TRY(read_waveform(n, error));
    IMF_TRY(read_orbit(n, error));
    IMF_TRY(read_identification(n, error));
    read_boresight(n);
    return read_coding(n, error);
}

void imf_nisar_close(imf_nisar *n) {
    imf_hdf5_rows_free(&n->rows);
    imf_hdf5_close(n->file);
    imf_points_free(&n->orbit);
    free(n->times);
    free(n->table);
    for (int i = 0; i < n->subswath_count; i++)
        free(n->valid[i]);
    *n = (imf_nisar){0};
}

static float look_up(const imf_nisar *n, float stored) {
    return (size_t)stored < n->table_count ? (float)n->table[(size_t)stored] : NAN;
}

/* The radar cannot listen while it transmits. Sub-swaths come in the order of their ranges. */
static void clear_gaps(const imf_nisar *n, size_t pulse, imf_complex *samples) {
    const double length = (double)n->echoes.shape[1];
    size_t done = 0;
    for (int i = 0; i < n->subswath_count; i++) {
        const double *valid = n->valid[i] + 2 * pulse;
        if (valid[0] >= valid[1])
            continue;
        const size_t first = (size_t)IMF_CLAMP(valid[0], (double)done, length);
        memset(samples + done, 0, (first - done) * sizeof *samples);
        done = (size_t)IMF_CLAMP(valid[1], (double)first, length);
    }
    if (n->subswath_count > 0)
        memset(samples + done, 0, (n->echoes.shape[1] - done) * sizeof *samples);
}

/* The pulse is in the band in hand, so reading it cannot fail. */
static void decode_pulse(const imf_nisar *n, size_t pulse, imf_complex *samples) {
    const imf_hdf5_rows *rows = &n->rows;
    const imf_file memory = imf_file_over(rows->bytes, imf_array_bytes(&rows->band));
    const size_t length = n->echoes.shape[1];
    imf_error unused;
    imf_array_read_complex(&memory, &rows->band, (pulse - rows->first_row) * length, length,
                           samples, &unused);
    for (size_t k = 0; n->table && k < length; k++)
        samples[k] = (imf_complex){look_up(n, samples[k].re), look_up(n, samples[k].im)};
    clear_gaps(n, pulse, samples);
}

imf_status imf_nisar_read(imf_nisar *n, size_t first, size_t count, imf_complex *samples,
                          imf_error *error) {
    for (size_t from = first, to; from < first + count; from = to) {
        IMF_TRY(imf_hdf5_rows_seek(&n->rows, from, error));
        to = IMF_MIN(first + count, n->rows.first_row + n->rows.band.shape[0]);
#pragma omp parallel for num_threads(n->rows.threads) if ((to - from) * n->echoes.shape[1] >       \
                                                              1 << 16)
        for (size_t pulse = from; pulse < to; pulse++)
            decode_pulse(n, pulse, samples + (pulse - first) * n->echoes.shape[1]);
    }
    return IMF_OK;
}
