/* Pulses from a NISAR Level 0B file. A pulse's antenna stands where the satellite is when the pulse
 * reaches the middle of the swath, which is midway between sending and receiving it. */
#include <stdlib.h>

#include "io/radar/nisar.h"
#include "pipeline/sar/sources/orbit.h"
#include "pipeline/sar/sources/producers.h"
#include "pipeline/sar/sources/sources.h"
#include "pipeline/sar/sources/waveform.h"

static bool is_nisar(const imf_named_file *named) {
    return named->hdf5 && !named->variable && imf_nisar_recognise(named->hdf5);
}

static imf_status read_granule(void *granule, size_t first, size_t count, imf_complex *samples,
                               imf_error *error) {
    return imf_nisar_read(granule, first, count, samples, error);
}

static void close_granule(void *granule) {
    imf_nisar_close(granule);
    free(granule);
}

static bool same_waveform(const imf_nisar *a, const imf_nisar *b) {
    return a->carrier == b->carrier && a->slope == b->slope && a->duration == b->duration &&
           a->rate == b->rate && a->first_range == b->first_range && a->looks_left == b->looks_left;
}

static imf_status add_granule(imf_collection *c, imf_task *task, const imf_named_file *named,
                              imf_error *error) {
    const char *channel = imf_option_text(task->run->options, "channel");
    imf_nisar *granule = calloc(1, sizeof *granule);
    if (!granule)
        return IMF_FAIL_MEMORY(error);
    size_t first;
    imf_status status = imf_nisar_open(granule, named->path, channel, c->threads, error);
    if (status == IMF_OK)
        status = imf_collection_add_part(
            c, named->path, &(imf_mat_variable){.array = granule->echoes}, &first, error);
    if (status != IMF_OK) {
        close_granule(granule);
        return status;
    }
    c->parts[c->part_count - 1].decoder = (imf_part_decoder){granule, read_granule, close_granule};
    if (!same_waveform(granule, c->parts[0].decoder.state))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "has another chirp or swath than %s; form them separately",
                        c->parts[0].path);
    const imf_warnings warnings = imf_task_warnings(task);
    if (!channel && granule->channel_count > 1 && c->part_count == 1)
        imf_warn(&warnings, "only channel %s is used; --channel picks one of: %s", granule->channel,
                 granule->channels);
    return IMF_OK;
}

/* Leaves the part's antennas in Earth coordinates. */
static imf_status follow_orbit(imf_collection *c, const imf_part *part, imf_error *error) {
    imf_nisar *granule = part->decoder.state;
    const double flight = imf_middle_range(c) / IMF_LIGHT_SPEED + granule->duration / 2;
    for (size_t p = 0; p < part->pulse_count; p++)
        granule->times[p] += flight;
    granule->orbit.on_orbit = true;
    const double first = granule->orbit.times[0],
                 last = granule->orbit.times[granule->orbit.count - 1];
    if (imf_points_interpolate(&granule->orbit, granule->times, part->pulse_count, error) != IMF_OK)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "its orbit, from %.9g to %.9g s, is out of order or does not cover its "
                        "pulses, from %.9g s on; get a whole file from its producer",
                        first, last, granule->times[0]);
    for (size_t p = 0; p < part->pulse_count; p++) {
        imf_vector_store(c->pulses[part->first_pulse + p].tx, granule->orbit.at[p]);
        IMF_TRY(imf_collection_set_time(
            c, part->first_pulse + p,
            granule->times[p] + (granule->provenance.start - c->provenance.start), error));
    }
    return IMF_OK;
}

static imf_vector heading_around(const imf_collection *c, size_t pulse) {
    const imf_pulse *before = &c->pulses[pulse - (pulse > 0)];
    const imf_pulse *after = &c->pulses[IMF_MIN(pulse + 1, c->echoes.pulse_count - 1)];
    return imf_unit(imf_minus(imf_vector_of(after->tx), imf_vector_of(before->tx)));
}

static imf_status place_pulses(imf_collection *c, const imf_nisar *granule,
                               const imf_file_claims *claims, imf_error *error) {
    const size_t middle = c->echoes.pulse_count / 2;
    const imf_vector antenna = imf_vector_of(c->pulses[middle].tx);
    const imf_site chosen = c->site;
    c->side = granule->looks_left ? IMF_LOOKS_LEFT : IMF_LOOKS_RIGHT;
    IMF_TRY(imf_lay_beside_orbit(c, antenna, heading_around(c, middle), granule->height, error));
    const double delay = claims->range_delay + (claims->troposphere == IMF_TROPOSPHERE_STANDARD
                                                    ? imf_standard_delay(antenna, c->site.origin)
                                                    : 0);
    c->site = chosen.located ? chosen : c->site;
    c->has_own_beam = true;
    if (imf_length(granule->boresight) > 0)
        c->pointing_sine =
            imf_dot(granule->boresight, heading_around(c, c->parts[0].pulse_count / 2));
    for (imf_pulse *pulse = c->pulses; pulse < c->pulses + c->echoes.pulse_count; pulse++) {
        const imf_vector position = imf_site_frame_from_earth(&c->site, imf_vector_of(pulse->tx));
        imf_vector_store(pulse->tx, position);
        imf_vector_store(pulse->rx, position);
        pulse->ref = -delay;
    }
    return IMF_OK;
}

static imf_status describe_pulses(imf_collection *c, imf_task *task, imf_error *error) {
    const imf_nisar *granule = c->parts[0].decoder.state;
    const char band[] = {granule->radar, granule->channel[0], 0}, *path = c->parts[0].path;
    imf_file_claims claims = {path, granule->provenance.collector, band, .sign = c->echoes.sign};
    imf_apply_departures(task->run, &claims);
    if (claims.troposphere == IMF_TROPOSPHERE_FILE)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "%s: states no delay of the troposphere; use --troposphere standard", path);
    c->provenance = granule->provenance;
    snprintf(c->format, sizeof c->format, "NISAR Level 0B");
    imf_collection_remark(c, "collector", c->provenance.collector);
    imf_collection_remark(c, "channel", granule->channel);
    imf_collection_remark(c, "channels", granule->channel_count > 1 ? granule->channels : "");
    const imf_sampling sampling = {granule->carrier, granule->rate, granule->first_range};
    const imf_status status = imf_set_chirp(c, &sampling, granule->slope, granule->duration, error);
    IMF_TRY(imf_about(path, status == IMF_ERROR_USAGE ? IMF_ERROR_INPUT : status, error));
    for (const imf_part *part = c->parts; part < c->parts + c->part_count; part++)
        IMF_TRY(imf_about(part->path, follow_orbit(c, part, error), error));
    return imf_about(path, place_pulses(c, granule, &claims, error), error);
}

const imf_radar_source imf_source_nisar = {"NISAR files",
                                           {NULL},
                                           "channel|origin|troposphere",
                                           .recognises = is_nisar,
                                           .add = add_granule,
                                           .finish = describe_pulses};
