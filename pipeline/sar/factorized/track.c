#include "pipeline/sar/factorized/track.h"

#include <stdlib.h>

#include "kernels/sar/backproject/exact.h"

enum { NODES_BEFORE = IMF_NODE_TAPS / 2 - 1, SMOOTHING_REACH = 10 };
static const double SMOOTHING_WIDTH = 2.5; /* nodes: the deviation of a Gaussian */

static double apart(const double a[3], const double b[3]) {
    return imf_distance(a, b[0], b[1], b[2]);
}

imf_status imf_track_create(imf_track *track, const imf_echoes *echoes, imf_error *error) {
    *track = (imf_track){echoes->pulses, calloc(echoes->pulse_count, sizeof(double)),
                         calloc(echoes->pulse_count, sizeof(size_t))};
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

static imf_pulse node_at_origin(const imf_track *track) {
    const imf_pulse *middle = &track->pulses[track->valid[track->valid_count / 2]];
    return (imf_pulse){.f0 = middle->f0, .df = middle->df, .weight = 1};
}

imf_pulse imf_track_at(const imf_track *track, double arc) {
    const double periods = rint(arc / (2 * track->length));
    const double rest = arc - periods * 2 * track->length, inside = fabs(rest);
    const double side = rest < 0 ? -1 : 1;
    size_t low = 0, high = track->valid_count - 1;
    imf_pulse pulse = node_at_origin(track);
    add_antennas(&pulse, &track->pulses[track->valid[low]], 1 - side - 2 * periods);
    add_antennas(&pulse, &track->pulses[track->valid[high]], 2 * periods);
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(track->arcs[track->valid[middle]] <= inside ? &low : &high) = middle;
    }
    const double from = track->arcs[track->valid[low]], to = track->arcs[track->valid[high]];
    const double part = to > from ? (inside - from) / (to - from) : 0;
    add_antennas(&pulse, &track->pulses[track->valid[low]], side * (1 - part));
    add_antennas(&pulse, &track->pulses[track->valid[high]], side * part);
    return pulse;
}

/* Node i becomes the weighted mean of the 2 SMOOTHING_REACH + 1 from i on. */
static void smooth(imf_node_run *run, const imf_track *track) {
    double weights[2 * SMOOTHING_REACH + 1], total = 0;
    for (int k = 0; k <= 2 * SMOOTHING_REACH; k++)
        total += weights[k] = exp(-pow((k - SMOOTHING_REACH) / SMOOTHING_WIDTH, 2) / 2);
    for (int i = 0; i < run->count; i++) {
        imf_pulse mean = node_at_origin(track);
        for (int k = 0; k <= 2 * SMOOTHING_REACH; k++)
            add_antennas(&mean, &run->nodes[i + k], weights[k] / total);
        run->nodes[i] = mean;
    }
}

/* By the cubic through the four nodes around the place, which counts nodes. */
static imf_guide guide_at(const imf_node_run *run, double place) {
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
        guide.at[antenna][axis] = v[1] + f * (line + f * (square + f * cube));
        guide.velocity[antenna][axis] = (float)(line + f * (2 * square + 3 * f * cube));
    }
    return guide;
}

imf_status imf_lay_nodes(imf_node_run *run, const imf_track *track, const imf_pulse_run *sources,
                         double spacing, bool smoothed, imf_error *error) {
    const size_t count = sources->block.count;
    const double first = sources->arcs[0];
    const int reach = smoothed ? SMOOTHING_REACH : 0;
    imf_node_run_free(run);
    run->count = (int)((sources->arcs[count - 1] - first) / spacing) + IMF_NODE_TAPS;
    run->nodes = calloc((size_t)run->count + 2 * (size_t)reach, sizeof *run->nodes);
    run->arcs = calloc((size_t)run->count, sizeof *run->arcs);
    run->guides = calloc(count, sizeof *run->guides);
    if (!run->nodes || !run->arcs || !run->guides)
        return IMF_FAIL_MEMORY(error);
    for (int i = 0; i < run->count + 2 * reach; i++)
        run->nodes[i] = imf_track_at(track, first + (i - NODES_BEFORE - reach) * spacing);
    for (int i = 0; i < run->count; i++)
        run->arcs[i] = first + (i - NODES_BEFORE) * spacing;
    if (smoothed)
        smooth(run, track);
    for (size_t i = 0; i < count; i++)
        run->guides[i] = guide_at(run, (sources->arcs[i] - first) / spacing);
    return IMF_OK;
}

void imf_node_run_free(imf_node_run *run) {
    free(run->nodes);
    free(run->arcs);
    free(run->guides);
    *run = (imf_node_run){0};
}
