/* A file's dwell polynomials, which say when each point of the scene is seen. */
#include <stdlib.h>

#include "pipeline/sar/setup/steps.h"

enum { LATTICE = 5 };

typedef struct {
    const imf_site *site;
    const imf_cphd_polynomial *polynomial;
} stated_time;

static double time_in_frame(const void *context, double x, double y) {
    const stated_time *stated = context;
    const imf_vector at = imf_site_image_from_frame(stated->site, (imf_vector){{x, y, 0}});
    return imf_cphd_polynomial_at(stated->polynomial, at.at[0], at.at[1]);
}

static bool fits_as_it_is(const stated_time *stated) {
    for (int m = 0; m < IMF_CPHD_TERMS; m++)
        for (int n = 0; n < IMF_CPHD_TERMS; n++)
            if (IMF_MAX(m, n) >= IMF_POLYNOMIAL_TERMS && stated->polynomial->terms[m][n] != 0)
                return false;
    return !imf_site_is_warped(stated->site);
}

/* The kernels take a polynomial of a lower order, and in the pulses' frame. */
static imf_polynomial for_kernels(stated_time stated, imf_box box) {
    imf_polynomial made;
    if (fits_as_it_is(&stated)) {
        for (int m = 0; m < IMF_POLYNOMIAL_TERMS; m++)
            memcpy(made.terms[m], stated.polynomial->terms[m], sizeof made.terms[m]);
        return made;
    }
    const double margin = 100 + imf_distance(box.low, box.high) / 20;
    return imf_polynomial_fit(time_in_frame, &stated,
                              (double[]){box.low.at[0] - margin, box.low.at[1] - margin},
                              (double[]){box.high.at[0] + margin, box.high.at[1] + margin});
}

/* A spotlight's dwell holds all its pulses, but for a margin of up to 1% at each end. */
static bool holds_all_pulses(const imf_radar_setup *setup, imf_box box, double first, double last) {
    const imf_cphd_dwell *dwell = setup->collection.file_dwell;
    const double count = (double)setup->collection.echoes.pulse_count;
    const double slack = (last - first) * fmax(0.01, 1.1 / count);
    for (int i = 0; i < LATTICE * LATTICE; i++) {
        const int column = i % LATTICE, row = i / LATTICE;
        const double x = box.low.at[0] + (box.high.at[0] - box.low.at[0]) * column / (LATTICE - 1);
        const double y = box.low.at[1] + (box.high.at[1] - box.low.at[1]) * row / (LATTICE - 1);
        const double centre = imf_cphd_polynomial_at(&dwell->centre, x, y);
        const double half = imf_cphd_polynomial_at(&dwell->duration, x, y) / 2;
        if (!(centre - half <= first + slack && centre + half >= last - slack))
            return false;
    }
    return true;
}

/* The kernels need only the time. Autofocus also asks where the pulse looks, which is at the ground
 * whose dwell it is in the middle of. */
static imf_beam beam_of(const imf_radar_setup *setup, size_t pulse, imf_vector middle) {
    const imf_collection *c = &setup->collection;
    const imf_quadratic near =
        imf_polynomial_near(&setup->dwell.centre, middle.at[0], middle.at[1]);
    const imf_vector slope = {{near.x, near.y, 0}}, heading = imf_heading_at(setup, pulse);
    const double way = (c->times[pulse] - near.value) / fmax(imf_length(slope), 1e-300);
    const double reach = setup->aperture.length; /* a spotlight's ground hardly moves at all */
    const imf_vector ground =
        fabs(way) < 2 * reach ? imf_moved(middle, imf_unit(slope), way) : middle;
    const double sine =
        imf_dot(heading, imf_unit(imf_minus(ground, imf_pulse_position(&c->pulses[pulse]))));
    imf_beam beam = {.low = sine, .high = sine, .time = c->times[pulse]};
    imf_vector_store(beam.axis, heading);
    return beam;
}

imf_status imf_set_dwell(imf_radar_setup *setup, imf_task *task, imf_box box, imf_error *error) {
    imf_collection *c = &setup->collection;
    const imf_aperture *a = &setup->aperture;
    const double first = c->times[a->probes[0]], last = c->times[a->probes[a->probe_count - 1]];
    if (holds_all_pulses(setup, box, first, last))
        return IMF_OK;
    const imf_warnings warnings = imf_task_warnings(task);
    if (!(last > first && c->file_dwell->duration.terms[0][0] > 0)) {
        imf_warn(&warnings,
                 "its dwell has no length, or its vectors' times do not advance, so every "
                 "pulse forms every pixel; for a strip, give --beam");
        free(c->file_dwell);
        c->file_dwell = NULL;
        return IMF_OK;
    }
    setup->dwell = (imf_dwell){for_kernels((stated_time){&c->site, &c->file_dwell->centre}, box),
                               for_kernels((stated_time){&c->site, &c->file_dwell->duration}, box)};
    c->echoes.dwell = &setup->dwell;
    c->echoes.beams = c->beams = calloc(c->echoes.pulse_count, sizeof *c->beams);
    if (!c->beams)
        return IMF_FAIL_MEMORY(error);
    const imf_vector middle = imf_site_frame_from_image(&c->site, setup->centre);
    for (size_t p = 0; p < c->echoes.pulse_count; p++)
        c->beams[p] = beam_of(setup, p, middle);
    return IMF_OK;
}
