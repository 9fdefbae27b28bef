/* Pulses from CPHD vectors. The standard gives a target's phase at frequency f, in cycles, as
 *
 *     SGN (f dT (1 + aFDOP) + dV (f - fc) (aFRR1 + (f - fc) aFRR2)),
 *
 * where dT and dV are its delay and range rate less those of the reference point, and fc is the
 * middle of the band. */
#include <stdlib.h>

#include "io/radar/cphd.h"
#include "pipeline/core/json.h"
#include "pipeline/sar/sources/producers.h"
#include "pipeline/sar/sources/sources.h"

enum { VECTORS_AT_ONCE = 128 };

/* One antenna of a vector, in the image's frame. */
typedef struct {
    imf_vector position, velocity, outward; /* the last from the reference point */
    double range;
} antenna;

static antenna antenna_at(const imf_site *site, imf_vector position, imf_vector velocity,
                          imf_vector reference) {
    const imf_vector sight = imf_site_rotate(site, imf_minus(position, reference));
    return (antenna){imf_site_frame_from_earth(site, position), imf_site_rotate(site, velocity),
                     imf_unit(sight), imf_length(sight)};
}

/* How an antenna's range rate changes for each metre that a target moves. */
static imf_vector rate_gradient(antenna a) {
    return imf_scaled(imf_moved(a.velocity, a.outward, -imf_dot(a.velocity, a.outward)),
                      -1 / a.range);
}

/* What multiplies the geometric delay. With Doppler terms, the receiver also moves on between the
 * two echoes. TDTropoSRP is already compensated, but a flat troposphere's delay grows with range.
 */
static double delay_scale(const imf_cphd *cphd, const imf_cphd_vector *v, antenna tx, antenna rx) {
    double scale = 1 + v->doppler;
    if (v->doppler != 0)
        scale *= 1 + imf_dot(rx.velocity, rx.outward) / IMF_LIGHT_SPEED;
    if (cphd->models_troposphere)
        scale *= 1 + v->troposphere * IMF_LIGHT_SPEED / (tx.range + rx.range);
    return scale;
}

/* The root-mean-square phase, for each metre from the reference point, that the coupling leaves
 * out: aFRR2, and a bistatic pair's difference from one antenna in its middle. */
static double unmodelled_phase(const imf_cphd_vector *v, antenna tx, antenna rx, antenna middle) {
    const imf_vector gradient = imf_midway(rate_gradient(tx), rate_gradient(rx));
    const double width = v->band[1] - v->band[0];
    const double quadratic =
        imf_length(gradient) * fabs(v->rate_terms[1]) * width * width / sqrt(80);
    const double bistatic =
        imf_distance(gradient, rate_gradient(middle)) * fabs(v->rate_terms[0] * width) / sqrt(12);
    return 2 * IMF_PI * (quadratic + bistatic);
}

/* aFRR1 shifts the envelope but keeps the phase at fc, while a coupling keeps it at the middle
 * sample. The share of the shift that is left over moves both, as moving the antennas does. */
static imf_status set_coupling(imf_collection *c, size_t index, const imf_cphd_vector *v,
                               antenna tx, antenna rx, imf_error *error) {
    if (v->rate_terms[0] == 0 && v->rate_terms[1] == 0)
        return IMF_OK;
    if (!c->couplings)
        c->couplings = calloc(c->echoes.pulse_count, sizeof *c->couplings);
    if (!c->couplings)
        return IMF_FAIL_MEMORY(error);
    const antenna middle = antenna_at(&c->site, imf_midway(v->tx, v->rx),
                                      imf_midway(v->tx_velocity, v->rx_velocity), v->reference);
    const double pivot = v->first + v->step * floor((double)c->echoes.sample_count / 2);
    const double share = (v->band[0] + v->band[1]) / 2 / pivot;
    const imf_vector shift = imf_scaled(middle.velocity, v->rate_terms[0] * IMF_LIGHT_SPEED / 2);
    imf_pulse *pulse = &c->pulses[index];
    const imf_vector reference = imf_site_frame_from_earth(&c->site, v->reference);
    imf_vector_store(pulse->tx, imf_moved(tx.position, shift, 1 - share));
    imf_vector_store(pulse->rx, imf_moved(rx.position, shift, 1 - share));
    pulse->ref += imf_pulse_range(pulse, reference);
    imf_vector_store(c->couplings[index].slope, imf_scaled(shift, share));
    c->couplings[index].offset =
        share * imf_dot(shift, imf_unit(imf_minus(imf_pulse_position(pulse), reference)));
    c->unmodelled_phase = fmax(c->unmodelled_phase, unmodelled_phase(v, tx, rx, middle));
    return IMF_OK;
}

static bool is_usable(const imf_cphd_vector *v) {
    const double sum = imf_length(v->tx) + imf_length(v->rx) + imf_length(v->reference) +
                       imf_length(v->tx_velocity) + imf_length(v->rx_velocity) + v->doppler +
                       v->rate_terms[0] + v->rate_terms[1] + v->troposphere + v->first + v->step +
                       v->band[0] + v->band[1];
    return isfinite(sum) && isfinite((float)v->scale) && v->first >= 0 && v->step > 0 &&
           imf_distance(v->tx, v->reference) > 0 && imf_distance(v->rx, v->reference) > 0;
}

static void note_extent(imf_collection *c, const imf_cphd_vector *v) {
    const double last = (double)c->echoes.sample_count - 1;
    c->band[0] = fmin(c->band[0], fmax(round((v->band[0] - v->first) / v->step), 0));
    c->band[1] = fmax(c->band[1], fmin(round((v->band[1] - v->first) / v->step), last));
    if (v->delays[0] < v->delays[1]) {
        const double near = v->delays[0] * IMF_LIGHT_SPEED / 2,
                     far = v->delays[1] * IMF_LIGHT_SPEED / 2;
        c->swath[0] = isinf(c->swath[0]) ? near : fmin(c->swath[0], near);
        c->swath[1] = isinf(c->swath[1]) ? far : fmax(c->swath[1], far);
    }
}

/* The reading of one file's vectors. */
typedef struct {
    const imf_cphd *cphd;
    imf_file_claims claims;
    double clock_offset; /* from the first file's start to this one's */
    size_t marked, flagged, unusable, valid;
    imf_vector first_reference;
} reading;

/* When the pulse reaches the reference point. */
static double reference_time(const imf_cphd_vector *v, antenna tx, antenna rx) {
    const double time = v->tx_time + tx.range / (tx.range + rx.range) * (v->rx_time - v->tx_time);
    return isfinite(time) ? time : 0;
}

/* In metres of range. */
static double delay_left_in(const reading *file, const imf_cphd_vector *v) {
    if (file->claims.troposphere == IMF_TROPOSPHERE_STANDARD)
        return (imf_standard_delay(v->tx, v->reference) + imf_standard_delay(v->rx, v->reference)) /
               2;
    return file->claims.troposphere == IMF_TROPOSPHERE_FILE ? v->troposphere * IMF_LIGHT_SPEED / 2
                                                            : 0;
}

static imf_status set_pulse(imf_collection *c, reading *file, size_t index,
                            const imf_cphd_vector *v, imf_error *error) {
    imf_pulse *pulse = &c->pulses[index];
    if (v->signal != 1 || !is_usable(v)) {
        ++*(v->signal == 0 ? &file->marked : v->signal != 1 ? &file->flagged : &file->unusable);
        pulse->weight = 0;
        return imf_collection_set_gain(c, index, (imf_complex){0, 0}, error);
    }
    const antenna tx = antenna_at(&c->site, v->tx, v->tx_velocity, v->reference);
    const antenna rx = antenna_at(&c->site, v->rx, v->rx_velocity, v->reference);
    const double scale = delay_scale(file->cphd, v, tx, rx);
    imf_vector_store(pulse->tx, tx.position);
    imf_vector_store(pulse->rx, rx.position);
    pulse->ref = (tx.range + rx.range) / 2;
    pulse->f0 = v->first * scale;
    pulse->df = v->step * scale;
    if (file->valid++ == 0)
        file->first_reference = v->reference;
    c->reference_travel =
        fmax(c->reference_travel, imf_distance(v->reference, file->first_reference));
    note_extent(c, v);
    IMF_TRY(set_coupling(c, index, v, tx, rx, error));
    pulse->ref -= delay_left_in(file, v);
    IMF_TRY(
        imf_collection_set_time(c, index, file->clock_offset + reference_time(v, tx, rx), error));
    return imf_collection_set_gain(c, index, (imf_complex){(float)v->scale, 0}, error);
}

static imf_status adopt_setup(imf_collection *c, imf_task *task, const reading *file,
                              imf_error *error) {
    const imf_cphd *cphd = file->cphd;
    c->site = cphd->site;
    c->provenance = cphd->provenance;
    c->echoes.sign = file->claims.sign;
    c->range_window = IMF_RANGES_CENTRED;
    c->has_area = cphd->area[0][0] < cphd->area[0][1] && cphd->area[1][0] < cphd->area[1][1];
    memcpy(c->area, cphd->area, sizeof c->area);
    snprintf(c->format, sizeof c->format, "CPHD %s, %s", cphd->version, cphd->format);
    imf_collection_remark(c, "collector", cphd->provenance.collector);
    imf_collection_remark(c, "mode", cphd->provenance.mode);
    imf_collection_remark(c, "channel", cphd->channel);
    imf_collection_remark(c, "channels", cphd->channel_count > 1 ? cphd->channels : "");
    const double (*stated)[2] = cphd->stated_area;
    if (cphd->area_source)
        imf_run_note(
            task->run,
            "%s: its ImageArea of %.0f x %.0f m contradicts its %s, whose %.0f x %.0f m are "
            "used",
            file->claims.path, stated[0][1] - stated[0][0], stated[1][1] - stated[1][0],
            cphd->area_source, c->area[0][1] - c->area[0][0], c->area[1][1] - c->area[1][0]);
    if (imf_site_is_left_handed(&c->site))
        imf_run_note(
            task->run,
            "%s: its x and y are left-handed, so a PNG shows the ground mirrored; a GeoTIFF "
            "does not, and z is up",
            file->claims.path);
    if (!cphd->has_dwell)
        return IMF_OK;
    c->file_dwell = malloc(sizeof *c->file_dwell);
    if (!c->file_dwell)
        return IMF_FAIL_MEMORY(error);
    *c->file_dwell = cphd->dwell;
    return IMF_OK;
}

/* The middle vectors stand for the file, since those at its ends are more often empty. */
static imf_status settle_claims(reading *file, imf_task *task, const imf_named_file *named,
                                imf_error *error) {
    const imf_cphd *cphd = file->cphd;
    const size_t total = cphd->signal.shape[0], count = IMF_MIN(total, VECTORS_AT_ONCE);
    imf_cphd_vector vectors[VECTORS_AT_ONCE];
    IMF_TRY(imf_cphd_read_vectors(&named->file, cphd, (total - count) / 2, count, vectors, error));
    file->claims = (imf_file_claims){named->path, cphd->provenance.collector, .sign = cphd->sign};
    for (size_t i = 0; i < count; i++)
        file->claims.states_troposphere |= vectors[i].troposphere > 0;
    imf_apply_departures(task->run, &file->claims);
    if (file->claims.troposphere == IMF_TROPOSPHERE_FILE && !file->claims.states_troposphere)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "states no delay of the troposphere; use --troposphere standard");
    return IMF_OK;
}

static void tell_of_vectors(imf_task *task, const reading *file) {
    const imf_warnings warnings = imf_task_warnings(task);
    if (file->marked > 0)
        imf_run_note(task->run, "%s: %zu vectors are marked invalid, and are left out",
                     file->claims.path, file->marked);
    if (file->flagged > 0)
        imf_run_note(task->run,
                     "%s: %zu vectors are marked as noise or as corrupted (SIGNAL 2 or 3), and are "
                     "left out",
                     file->claims.path, file->flagged);
    if (file->unusable > 0)
        imf_warn(&warnings,
                 "%zu vectors have NaN, infinite or impossible parameters, and are left out; check "
                 "the file",
                 file->unusable);
    if (file->cphd->prefers_dwell_array)
        imf_warn(&warnings, "its array of dwell times is not read, and its dwell polynomials are "
                            "used, which may be less exact");
}

/* A dwell holds for one file's vectors alone. */
static imf_status join(imf_collection *c, imf_task *task, reading *file, imf_error *error) {
    if (file->claims.sign != c->echoes.sign && !imf_option_given(task->run->options, "sign"))
        return IMF_FAIL(error, IMF_ERROR_INPUT, "has the opposite sign to %s; form them separately",
                        c->parts[0].path);
    file->clock_offset = file->cphd->provenance.start - c->provenance.start;
    const imf_warnings warnings = imf_task_warnings(task);
    if (c->file_dwell && strstr(c->provenance.mode, "STRIPMAP") &&
        !imf_option_given(task->run->options, "beam"))
        imf_warn(&warnings, "the dwells of several files are not applied, so every pulse forms "
                            "every pixel; give --beam, or form them separately");
    free(c->file_dwell);
    c->file_dwell = NULL;
    return IMF_OK;
}

static imf_status add_cphd(imf_collection *c, imf_task *task, const imf_named_file *named,
                           imf_error *error) {
    const char *channel = imf_option_text(task->run->options, "channel");
    const imf_warnings warnings = imf_task_warnings(task);
    imf_cphd cphd;
    reading file = {&cphd};
    IMF_TRY(imf_cphd_read_header(&named->file, channel, &cphd, error));
    IMF_TRY(settle_claims(&file, task, named, error));
    IMF_TRY(c->part_count == 0 ? adopt_setup(c, task, &file, error) : join(c, task, &file, error));
    if (!channel && cphd.channel_count > 1)
        imf_warn(&warnings, "only channel %s is used; --channel picks one of: %s", cphd.channel,
                 cphd.channels);
    size_t first;
    IMF_TRY(imf_collection_add_part(c, named->path, &(imf_mat_variable){.array = cphd.signal},
                                    &first, error));
    for (size_t done = 0; done < cphd.signal.shape[0]; done += VECTORS_AT_ONCE) {
        imf_cphd_vector vectors[VECTORS_AT_ONCE];
        const size_t count = IMF_MIN(cphd.signal.shape[0] - done, VECTORS_AT_ONCE);
        IMF_TRY(imf_cphd_read_vectors(&named->file, &cphd, done, count, vectors, error));
        for (size_t i = 0; i < count; i++)
            IMF_TRY(set_pulse(c, &file, first + done + i, &vectors[i], error));
    }
    tell_of_vectors(task, &file);
    return IMF_OK;
}

static imf_status count_invalid(imf_collection *c, imf_task *task, imf_error *error) {
    (void)error;
    json_int_t count = 0;
    for (size_t p = c->skipped_pulses; p < c->selection_end; p++)
        count += c->pulses[p].weight == 0;
    imf_task_detail(task, "invalid_vectors", json_integer(count));
    return IMF_OK;
}

static bool is_cphd(const imf_named_file *named) {
    return named->contents == IMF_HOLDS_CPHD;
}

const imf_radar_source imf_source_cphd = {
    "CPHD files",          {"cphd"},        "channel|troposphere",  .has_invalid_pulses = true,
    .recognises = is_cphd, .add = add_cphd, .finish = count_invalid};
