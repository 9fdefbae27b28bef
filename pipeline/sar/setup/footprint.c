/* The automatic grid of a strip: the ground that the beam sweeps, wherever it points. */
#include "pipeline/sar/setup/steps.h"

static imf_vector ground_at(const imf_radar_setup *setup, size_t probe, imf_look_side side,
                            double sine, double range, double z) {
    const size_t pulse = setup->aperture.probes[probe];
    const imf_sight sight = {imf_pulse_position(&setup->collection.pulses[pulse]),
                             imf_heading_at(setup, pulse), side, sine, range};
    return imf_site_meet_ground(&setup->collection.site, &sight, z);
}

/* The box holds the ground that has at least half of the longest aperture: what the beam's middle
 * passes over, and on a track that is shorter than the beam is wide, what the middle pulse sees. */
imf_box imf_footprint(const imf_radar_setup *setup, imf_look_side side, const double ranges[2],
                      double z) {
    const imf_aperture *a = &setup->aperture;
    double sines[2] = {setup->beam.sines[0], setup->beam.sines[1]};
    if (!setup->beam.limited)
        imf_usual_beam(a, 0, sines);
    const double sine = sin(setup->beam.squint), outer = fmax(fabs(sines[0]), fabs(sines[1]));
    const double cosine = cos(setup->beam.squint), height = fabs(a->centre.at[2] - z);
    /* Where ranges repeat, the beam's outer edge must also stay short of the last. */
    const bool repeats = isinf(setup->collection.swath[1]);
    const double far = ranges[1] * (repeats ? fmax(sqrt(1 - outer * outer) / cosine, 0.5) : 1);
    const double near =
        fmin(fmax(ranges[0], hypot(1.05 * height / cosine, 0.05 * far)), 0.999 * far);
    const size_t last = a->probe_count - 1;
    imf_box box = IMF_EMPTY_BOX;
    for (int end = 0; end < 2; end++) {
        const double range = end ? far : near;
        for (size_t part = 0; part <= 4; part++)
            imf_box_include(&box, ground_at(setup, last * part / 4, side, sine, range, z));
        const imf_vector middle = ground_at(setup, last / 2, side, sine, range, z);
        const imf_vector heading = imf_heading_at(setup, a->probes[last / 2]);
        for (int edge = 0; edge < 2; edge++) {
            const double steep = IMF_CLAMP(sines[edge], fmin(sine, -0.9), fmax(sine, 0.9));
            const double tangent = steep / sqrt(1 - steep * steep);
            imf_box_include(&box, imf_moved(middle, heading, range * (cosine * tangent - sine)));
        }
    }
    box.low.at[2] = box.high.at[2] = z;
    return box;
}
