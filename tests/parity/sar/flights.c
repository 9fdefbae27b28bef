#include "tests/parity/sar/flights.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/sar/merge/merge.h"

static double norm_of(const double a[3], const double b[3]) {
    return sqrt(pow(a[0] - b[0], 2) + pow(a[1] - b[1], 2) + pow(a[2] - b[2], 2));
}

static imf_pulse fly(const flight *how, size_t index, random_source *random) {
    const double along = ((double)index + 0.5) / (double)how->pulses - 0.5, origin[3] = {0};
    const double angle = how->aperture * (along + 0.1 * along * along);
    const double out = how->straight ? 1 : cos(angle), across = how->straight ? angle : sin(angle);
    const double hop = 1 + how->hopping * random_between(random, -1, 1);
    imf_pulse pulse = {.tx = {out * cos(how->heading) - across * sin(how->heading),
                              out * sin(how->heading) + across * cos(how->heading), 0.7},
                       .f0 = (how->carrier - how->bandwidth / 2) * hop,
                       .df = how->bandwidth / (double)how->samples * hop,
                       .weight = random_between(random, 0.5, 1)};
    for (int axis = 0; axis < 3; axis++) {
        pulse.tx[axis] = pulse.tx[axis] * how->distance +
                         how->wobble * sin((19 + 13 * axis) * along + axis) +
                         how->jitter * random_between(random, -1, 1);
        pulse.rx[axis] = how->bistatic ? how->distance * (0.3 + 0.1 * axis) : pulse.tx[axis];
    }
    pulse.rx[0] -= how->baseline * sin(how->heading);
    pulse.rx[1] += how->baseline * cos(how->heading);
    pulse.ref = (norm_of(pulse.tx, origin) + norm_of(pulse.rx, origin)) / 2;
    if (how->gaps && (index < 3 || index % 7 == 0 || index / 40 == 3))
        pulse = (imf_pulse){.f0 = pulse.f0, .df = pulse.df};
    return pulse;
}

static double complex defining_sum(const recording *made, size_t pixel) {
    const imf_echoes *echoes = &made->echoes;
    const size_t centre = echoes->sample_count / 2;
    double at[3];
    point_of(&made->grid, pixel, at);
    double complex sum = 0;
    double weights = 0;
    for (size_t p = 0; p < echoes->pulse_count; p++) {
        const imf_pulse *pulse = &made->pulses[p];
        const double weight =
            pulse->weight != 0 ? pulse->weight * aperture_weight(echoes, p, at) : 0;
        if (weight == 0)
            continue;
        const double out = norm_of(pulse->tx, at);
        const double range = (out + norm_of(pulse->rx, at)) / 2 - pulse->ref;
        const double shift = made->couplings[p].slope[1] * (pulse->tx[1] - at[1]) / (out + 1e-9);
        const double delay = 2 * range / IMF_LIGHT_SPEED;
        const double step = pulse->df * 2 * (range + shift) / IMF_LIGHT_SPEED;
        const double first = (pulse->f0 + (double)centre * pulse->df) * delay -
                             (double)centre * step - echoes->chirp_slope * delay * delay / 2;
        const double complex turn = cexp(-echoes->sign * 2 * I * IMF_PI * step);
        const imf_complex *samples = made->samples + p * echoes->sample_count;
        double complex echo = 0;
        for (size_t k = echoes->sample_count; k-- > 0;)
            echo = echo * turn + (samples[k].re + I * samples[k].im);
        sum += weight * echo * cexp(-echoes->sign * 2 * I * IMF_PI * first);
        weights += weight * (double)echoes->sample_count;
    }
    return weights != 0 ? sum / weights : 0;
}

static imf_status read_recording(void *source, size_t first, size_t count, imf_complex *samples,
                                 imf_error *error) {
    (void)error;
    const recording *made = source;
    memcpy(samples, made->samples + first * made->echoes.sample_count,
           count * made->echoes.sample_count * sizeof *samples);
    return IMF_OK;
}

/* A fan beam square to the first heading, but for the squint. The time is the way flown. */
static void aim(recording *made, const flight *how) {
    const double axis[2] = {-sin(how->heading), cos(how->heading)};
    const double length = how->aperture * how->distance, half = how->seen * how->aperture / 2.44;
    for (size_t p = 0; p < how->pulses; p++) {
        const double along = ((double)p + 0.5) / (double)how->pulses - 0.5;
        made->beams[p] = (imf_beam){{axis[0], axis[1], 0},
                                    how->squint - half,
                                    how->squint + half,
                                    length * (along + 0.1 * along * along)};
    }
    made->dwell = (imf_dwell){{{{0, axis[1]}, {axis[0], 0.05 / how->distance}}},
                              {{{how->seen * length, how->seen * how->aperture * axis[0]},
                                {-how->seen * how->aperture * axis[1]}}}};
    made->echoes.beams = made->beams;
    made->echoes.dwell = how->dwells ? &made->dwell : NULL;
    made->echoes.taper = taper_for(how->taper);
}

/* White noise, with no window. Half of the checked pixels are corners of leaves, the worst place.
 */
recording *record(const flight *how, random_source *random) {
    recording *made = allocate(1, sizeof *made);
    const size_t pixels = how->columns * how->rows;
    *made = (recording){.grid = {{-how->pixel * (double)how->columns / 2, how->pixel, how->columns},
                                 {-how->pixel * (double)how->rows / 2, how->pixel, how->rows},
                                 {0, 1, 1}},
                        .pulses = allocate(how->pulses, sizeof(imf_pulse)),
                        .couplings = allocate(how->pulses, sizeof(imf_coupling)),
                        .beams = allocate(how->pulses, sizeof(imf_beam)),
                        .samples = allocate(how->pulses * how->samples, sizeof(imf_complex)),
                        .heights = allocate(pixels, sizeof(double))};
    for (size_t p = 0; p < how->pulses; p++) {
        made->pulses[p] = fly(how, p, random);
        made->couplings[p] = (imf_coupling){{0, how->coupled ? 0.2 : 0, 0}};
    }
    for (size_t i = 0; i < how->pulses * how->samples; i++) {
        made->samples[i].re = (float)random_between(random, -1, 1);
        made->samples[i].im = (float)random_between(random, -1, 1);
    }
    for (size_t i = 0; i < pixels; i++)
        made->heights[i] =
            how->hills * (sin((double)(i % how->columns) / 50) + random_between(random, 0, 0.2));
    made->grid.heights = how->hills != 0 ? made->heights : NULL;
    made->echoes = (imf_echoes){how->pulses,
                                how->samples,
                                made->pulses,
                                .couplings = how->coupled ? made->couplings : NULL,
                                .sign = how->conjugated ? 1 : -1,
                                .chirp_slope = how->chirped ? 2e13 : 0,
                                .max_range = INFINITY,
                                .read = read_recording,
                                .source = made};
    if (how->seen != 0)
        aim(made, how);
    if (how->warp_radius != 0) {
        made->warp = warp_for(how->warp_radius);
        made->grid.warp = &made->warp;
    }
    for (size_t i = 0; i < CHECKED; i++) {
        const size_t mask = i % 2 ? ~(size_t)0 : ~(size_t)(IMF_LEAF_SIDE - 1);
        const size_t x = (size_t)random_integer(random, 0, (int)how->columns - 1) & mask;
        const size_t y = (size_t)random_integer(random, 0, (int)how->rows - 1) & mask;
        made->checked[i] = i == 0 ? pixels - 1 : y * how->columns + x;
        made->truth[i] = defining_sum(made, made->checked[i]);
    }
    return made;
}

void discard(recording *made) {
    free(made->pulses);
    free(made->couplings);
    free(made->beams);
    free(made->samples);
    free(made->heights);
    free(made);
}

double error_db_of(const recording *made, const imf_complex *image) {
    double wrong = 0, energy = 0;
    for (size_t i = 0; i < CHECKED; i++) {
        const imf_complex found = image[made->checked[i]];
        wrong += pow(cabs(found.re + I * found.im - made->truth[i]), 2);
        energy += pow(cabs(made->truth[i]), 2);
    }
    for (size_t i = 0; i < imf_grid_points(&made->grid); i++)
        REQUIRE(isfinite(image[i].re + image[i].im), "pixel %zu is not finite", i);
    return wrong == 0 ? -INFINITY : 10 * log10(wrong / energy);
}
