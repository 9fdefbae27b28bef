/* Pulses from CPHD vectors. The standard gives a target's phase at frequency f, in cycles, as
 *
 *     SGN (f dT (1 + aFDOP) + dV (f - fc) (aFRR1 + (f - fc) aFRR2)),
 *
 * where dT and dV are its delay and range rate less those of the reference point, and fc is the
 * middle of the band. */
#include <stdlib.h>

#include "io/radar/cphd.h"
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

typedef struct {
    size_t marked, unusable, valid;
    imf_vector first_reference;
} tally;

static imf_status set_pulse(imf_collection *c, const imf_cphd *cphd, size_t index,
                            const imf_cphd_vector *v, tally *seen, imf_error *error) {
    imf_pulse *pulse = &c->pulses[index];
    if (v->signal == 0 || !is_usable(v)) {
        ++*(v->signal == 0 ? &seen->marked : &seen->unusable);
        pulse->weight = 0;
        return imf_collection_set_gain(c, index, (imf_complex){0, 0}, error);
    }
    const antenna tx = antenna_at(&c->site, v->tx, v->tx_velocity, v->reference);
    const antenna rx = antenna_at(&c->site, v->rx, v->rx_velocity, v->reference);
    const double scale = delay_scale(cphd, v, tx, rx);
    imf_vector_store(pulse->tx, tx.position);
    imf_vector_store(pulse->rx, rx.position);
    pulse->ref = (tx.range + rx.range) / 2;
    pulse->f0 = v->first * scale;
    pulse->df = v->step * scale;
    if (seen->valid++ == 0)
        seen->first_reference = v->reference;
    c->reference_travel =
        fmax(c->reference_travel, imf_distance(v->reference, seen->first_reference));
    note_extent(c, v);
    IMF_TRY(set_coupling(c, index, v, tx, rx, error));
    return imf_collection_set_gain(c, index, (imf_complex){(float)v->scale, 0}, error);
}

static void adopt_setup(imf_collection *c, const imf_cphd *cphd) {
    c->site = cphd->site;
    c->echoes.sign = cphd->sign;
    c->range_window = IMF_RANGES_CENTRED;
    c->has_area = cphd->area[0][0] < cphd->area[0][1] && cphd->area[1][0] < cphd->area[1][1];
    memcpy(c->area, cphd->area, sizeof c->area);
    snprintf(c->format, sizeof c->format, "CPHD %s, %s", cphd->version, cphd->format);
    const char *const lines[][2] = {{"collector", cphd->collector},
                                    {"mode", cphd->mode},
                                    {"channel", cphd->channel},
                                    {"channels", cphd->channel_count > 1 ? cphd->channels : ""}};
    for (size_t i = 0; i < IMF_COUNT(lines); i++) {
        if (lines[i][1][0]) {
            imf_text_add(&c->remarks, "  %-13s", lines[i][0]);
            imf_text_add_printable(&c->remarks, lines[i][1]);
            imf_text_add(&c->remarks, "\n");
        }
    }
}

static imf_status add_cphd(imf_collection *c, imf_task *task, const imf_named_file *named,
                           imf_error *error) {
    const char *channel = imf_option_text(task->run->options, "channel");
    const imf_warnings warnings = imf_task_warnings(task);
    imf_cphd cphd;
    IMF_TRY(imf_cphd_read_header(&named->file, channel, &cphd, error));
    if (c->part_count == 0)
        adopt_setup(c, &cphd);
    if (cphd.sign != c->echoes.sign)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "has the opposite sign to %s; form them separately",
                        c->parts[0].path);
    if (!channel && cphd.channel_count > 1)
        imf_warn(&warnings, "only channel %s is used; --channel picks one of: %s", cphd.channel,
                 cphd.channels);
    size_t first;
    IMF_TRY(imf_collection_add_part(c, named->path, &(imf_mat_variable){.array = cphd.signal},
                                    &first, error));
    tally seen = {0};
    for (size_t done = 0; done < cphd.signal.shape[0]; done += VECTORS_AT_ONCE) {
        imf_cphd_vector vectors[VECTORS_AT_ONCE];
        const size_t count = IMF_MIN(cphd.signal.shape[0] - done, VECTORS_AT_ONCE);
        IMF_TRY(imf_cphd_read_vectors(&named->file, &cphd, done, count, vectors, error));
        for (size_t i = 0; i < count; i++)
            IMF_TRY(set_pulse(c, &cphd, first + done + i, &vectors[i], &seen, error));
    }
    if (seen.marked > 0)
        imf_run_note(task->run, "%s: %zu vectors are marked invalid, and are left out", named->path,
                     seen.marked);
    if (seen.unusable > 0)
        imf_warn(&warnings,
                 "%zu vectors have NaN, infinite or impossible parameters, and are left out; check "
                 "the file",
                 seen.unusable);
    return IMF_OK;
}

static bool is_cphd(const imf_named_file *named) {
    return named->contents == IMF_HOLDS_CPHD;
}

const imf_radar_source imf_source_cphd = {
    "CPHD files",          {"cphd"},       "channel", .has_invalid_pulses = true,
    .recognises = is_cphd, .add = add_cphd};
