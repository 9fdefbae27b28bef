#include "pipeline/sar/factorized/track.h"

#include <stdlib.h>

#include "kernels/sar/backproject/exact.h"

enum { NODES_BEFORE = IMF_NODE_TAPS / 2 - 1, SMOOTHING_REACH = 10, MANY_SOURCES = 2048 };
static const double SMOOTHING_WIDTH = 2.5; /* nodes: the deviation of a Gaussian */

static double apart(const double a[3], const double b[3]) {
    return imf_distance(a, b[0], b[1], b[2]);
}

imf_status imf_track_create(imf_track *track, const imf_echoes *echoes, imf_error *error) {
    *track = (imf_track){echoes->pulses, echoes->taper.count > 1 ? echoes->beams : NULL,
                         .arcs = calloc(echoes->pulse_count, sizeof(double)),
                         .valid = calloc(echoes->pulse_count, sizeof(size_t))};
    if (!track->arcs || !track->valid)
        return IMF_FAIL_MEMORY(error);
    const imf_pulse *last = NULL;
    for (size_t i = 0; i < echoes->pulse_count; i++) {
        const imf_pulse *pulse = &echoes->pulses[i];
        if (pulse->weight != 0) {
            if (last)
                track->length += (apart(last->tx, pulse->tx) + apart(last->rx, pulse->rx)) / 2;
            track->valid[track->valid_count++] = i;
            last = pulse;
        }
        track->arcs[i] = track->length;
    }
    return IMF_OK;
}

void imf_track_free(imf_track *track) {
    free(track->arcs);
    free(track->valid);
    *track = (imf_track){0};
}

static void add_antennas(imf_pulse *sum, const imf_pulse *term, double share) {
    for (int axis = 0; axis < 3; axis++) {
        sum->tx[axis] += share * term->tx[axis];
        sum->rx[axis] += share * term->rx[axis];
    }
}

static void add_beam(imf_beam *sum, const imf_beam *term, double share) {
    for (int axis = 0; axis < 3; axis++)
        sum->axis[axis] += share * term->axis[axis];
    sum->low += share * term->low;
    sum->high += share * term->high;
    sum->time += share * term->time;
}

static imf_pulse node_at_origin(const imf_track *track) {
    const imf_pulse *middle = &track->pulses[track->valid[track->valid_count / 2]];
    return (imf_pulse){.f0 = middle->f0, .df = middle->df, .weight = 1};
}

/* A place on the track as a sum of four pulses: its two ends, and the two around the place. */
typedef struct {
    size_t pulses[4];
    double shares[4];
} blend;

static blend blend_at(const imf_track *track, double arc) {
    const double periods = rint(arc / (2 * track->length));
    const double rest = arc - periods * 2 * track->length, inside = fabs(rest);
    const double side = rest < 0 ? -1 : 1;
    const size_t *valid = track->valid, last = track->valid_count - 1;
    size_t low = 0, high = last;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(track->arcs[valid[middle]] <= inside ? &low : &high) = middle;
    }
    const double from = track->arcs[valid[low]], to = track->arcs[valid[high]];
    const double part = to > from ? (inside - from) / (to - from) : 0;
    return (blend){{valid[0], valid[last], valid[low], valid[high]},
                   {1 - side - 2 * periods, 2 * periods, side * (1 - part), side * part}};
}

imf_pulse imf_track_at(const imf_track *track, double arc) {
    const blend of = blend_at(track, arc);
    imf_pulse pulse = node_at_origin(track);
    for (size_t i = 0; i < IMF_COUNT(of.pulses); i++)
        add_antennas(&pulse, &track->pulses[of.pulses[i]], of.shares[i]);
    for (int axis = 0; track->one_antenna && axis < 3; axis++)
        pulse.tx[axis] = pulse.rx[axis] = (pulse.tx[axis] + pulse.rx[axis]) / 2;
    return pulse;
}

imf_beam imf_track_beam_at(const imf_track *track, double arc) {
    const blend of = blend_at(track, arc);
    imf_beam beam = {0};
    for (size_t i = 0; i < IMF_COUNT(of.pulses); i++)
        add_beam(&beam, &track->beams[of.pulses[i]], of.shares[i]);
    return beam;
}

/* Node i becomes the weighted mean of the 2 SMOOTHING_REACH + 1 from i on. */
static void smooth(imf_node_run *run, const imf_track *track) {
    double weights[2 * SMOOTHING_REACH + 1], total = 0;
    for (int k = 0; k <= 2 * SMOOTHING_REACH; k++)
        total += weights[k] = exp(-pow((k - SMOOTHING_REACH) / SMOOTHING_WIDTH, 2) / 2);
    for (int i = 0; i < run->count; i++) {
        imf_pulse mean = node_at_origin(track);
        imf_beam beam = {0};
        for (int k = 0; k <= 2 * SMOOTHING_REACH; k++) {
            add_antennas(&mean, &run->nodes[i + k], weights[k] / total);
            if (run->beams)
                add_beam(&beam, &run->beams[i + k], weights[k] / total);
        }
        run->nodes[i] = mean;
        if (run->beams)
            run->beams[i] = beam;
    }
}

/* By the cubic through the four nodes around the place, which counts nodes. */
static imf_guide guide_at(const imf_node_run *run, const imf_pulse *source, double place) {
    imf_guide guide = {.node = IMF_MIN((int)place, run->count - IMF_NODE_TAPS)};
    const double f = place - guide.node;
    const imf_pulse *near = &run->nodes[guide.node + NODES_BEFORE - 1];
    guide.fraction = (float)f;
    for (int i = 0; i < 6; i++) {
        const int antenna = i / 3, axis = i % 3;
        double v[4];
        for (int k = 0; k < 4; k++)
            v[k] = (antenna ? near[k].rx : near[k].tx)[axis];
        const double square = (v[0] + v[2]) / 2 - v[1];
        const double cube = (v[3] - v[0]) * (1.0 / 6) + (v[1] - v[2]) / 2;
        const double line = v[2] - v[1] - square - cube;
        const double at = v[1] + f * (line + f * (square + f * cube));
        guide.off[antenna][axis] = (float)(at - (antenna ? source->rx : source->tx)[axis]);
        guide.velocity[antenna][axis] = (float)(line + f * (2 * square + 3 * f * cube));
    }
    return guide;
}

void imf_find_guides(const imf_node_run *run, const imf_pulse_run *sources, int threads,
                     imf_guide *guides) {
    const double first = run->arcs[NODES_BEFORE];
#pragma omp parallel for num_threads(threads) if (sources->block.count > MANY_SOURCES)
    for (size_t i = 0; i < sources->block.count; i++)
        guides[i] =
            guide_at(run, &sources->block.pulses[i], (sources->arcs[i] - first) / run->spacing);
}

imf_status imf_lay_nodes(imf_node_run *run, const imf_track *track, const imf_pulse_run *sources,
                         double spacing, bool smoothed, imf_error *error) {
    const double first = sources->arcs[0], last = sources->arcs[sources->block.count - 1];
    const int reach = smoothed ? SMOOTHING_REACH : 0;
    imf_node_run_free(run);
    run->count = (int)((last - first) / spacing) + IMF_NODE_TAPS;
    run->spacing = spacing;
    const size_t laid = (size_t)run->count + 2 * (size_t)reach;
    run->nodes = calloc(laid, sizeof *run->nodes);
    run->arcs = calloc((size_t)run->count, sizeof *run->arcs);
    run->beams = track->beams ? calloc(laid, sizeof *run->beams) : NULL;
    if (!run->nodes || !run->arcs || (track->beams && !run->beams))
        return IMF_FAIL_MEMORY(error);
    for (int i = 0; i < (int)laid; i++) {
        const double arc = first + (i - NODES_BEFORE - reach) * spacing;
        run->nodes[i] = imf_track_at(track, arc);
        if (run->beams)
            run->beams[i] = imf_track_beam_at(track, arc);
    }
    for (int i = 0; i < run->count; i++)
        run->arcs[i] = first + (i - NODES_BEFORE) * spacing;
    if (smoothed)
        smooth(run, track);
    return IMF_OK;
}

void imf_node_run_free(imf_node_run *run) {
    free(run->nodes);
    free(run->arcs);
    free(run->beams);
    *run = (imf_node_run){0};
}
