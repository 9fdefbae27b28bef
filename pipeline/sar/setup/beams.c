/* The limits of the beam: which pulses form each pixel. */
#include <stdlib.h>

#include "io/number_text.h"
#include "pipeline/sar/setup/steps.h"

/* Of the directions that the pulses' spacing tells apart, the share that a satellite's beam usually
 * fills between its half-power points. */
static const double USUAL_BEAM_SHARE = 0.7;

void imf_usual_beam(const imf_aperture *a, double squint, double sines[2]) {
    const double period = IMF_LIGHT_SPEED / (a->band[0] + a->band[1]) / a->spacing;
    const double half = fmin(USUAL_BEAM_SHARE * period / 2, 0.5);
    sines[0] = fmax(sin(squint) - half, -1);
    sines[1] = fmin(sin(squint) + half, 1);
}

imf_status imf_choose_beam(imf_radar_setup *setup, imf_task *task, imf_error *error) {
    const imform_options *options = task->run->options;
    const imf_aperture *a = &setup->aperture;
    const bool own = setup->collection.has_own_beam, stated = imf_option_given(options, "beam");
    const bool squinted = imf_option_given(options, "squint");
    double degrees = 0;
    const bool measured =
        squinted ? !imf_read_number(imf_option_text(options, "squint"), &degrees) : own;
    setup->beam = (imf_fan){stated || own || measured, measured, degrees * IMF_DEGREE};
    if (squinted && (!setup->beam.limited || a->shape == IMF_APERTURE_SHEET))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--squint needs --beam, and a track rather than a scan");
    if (!setup->beam.limited)
        return IMF_OK;
    if (a->length == 0)
        return IMF_FAIL(error, IMF_ERROR_USAGE, "--beam needs an antenna that moves; leave it out");
    if (measured)
        IMF_TRY(imf_find_squint(setup, task, &setup->beam.squint, error));
    const double half = imf_option_real(options, "beam") * IMF_DEGREE / 2;
    setup->beam.sines[0] = sin(fmax(setup->beam.squint - half, -IMF_PI / 2));
    setup->beam.sines[1] = sin(fmin(setup->beam.squint + half, IMF_PI / 2));
    if (!stated)
        imf_usual_beam(a, setup->beam.squint, setup->beam.sines);
    return IMF_OK;
}

/* Over a stretch that is long enough to hide the track's jitter, and short enough to follow a bend.
 */
imf_vector imf_heading_at(const imf_radar_setup *setup, size_t pulse) {
    const imf_echoes *echoes = &setup->collection.echoes;
    const size_t reach = 1 + echoes->pulse_count / 50;
    const imf_pulse *from = &echoes->pulses[pulse - IMF_MIN(pulse, reach)];
    const imf_pulse *to = &echoes->pulses[IMF_MIN(pulse + reach, echoes->pulse_count - 1)];
    const imf_vector way = imf_minus(imf_pulse_position(to), imf_pulse_position(from));
    return imf_length(way) > 0 ? imf_unit(way) : setup->aperture.along;
}

imf_status imf_set_beams(imf_radar_setup *setup, imf_task *task, imf_box box, imf_error *error) {
    const imform_options *options = task->run->options;
    imf_collection *c = &setup->collection;
    const imf_aperture *a = &setup->aperture;
    if (!setup->beam.limited)
        return c->file_dwell ? imf_set_dwell(setup, task, box, error) : IMF_OK;
    c->echoes.beams = c->beams = calloc(c->echoes.pulse_count, sizeof *c->beams);
    if (!c->beams)
        return IMF_FAIL_MEMORY(error);
    const bool sheet = a->shape == IMF_APERTURE_SHEET;
    const double half = imf_option_real(options, "beam") * IMF_DEGREE / 2;
    const imf_vector boresight =
        imf_scaled(a->normal, copysign(1, imf_dot(a->normal, imf_minus(setup->centre, a->centre))));
    for (size_t p = 0; p < c->echoes.pulse_count; p++) {
        c->beams[p] = sheet ? (imf_beam){.low = cos(half), .high = 1}
                            : (imf_beam){.low = setup->beam.sines[0], .high = setup->beam.sines[1]};
        imf_vector_store(c->beams[p].axis, sheet ? boresight : imf_heading_at(setup, p));
    }
    return IMF_OK;
}
