#include "pipeline/sar/factorized/trial.h"

#include "kernels/sar/merge/align.h"

enum { STRATA = 12, SAMPLED_PULSES = 2 * STRATA };

/* How far a pulse is off the nodes' track and frequencies, as a relative change of wave vector. */
static double oddness(const imf_probes *probes, const imf_merge_trial *trial, size_t index,
                      double inverse_range) {
    const imf_pulse *pulse = &trial->sources->block.pulses[index], *node = trial->run->nodes;
    const imf_guide *guide = &trial->guides[index];
    double metres = 0;
    for (int axis = 0; axis < 3; axis++) {
        const float out = guide->off[0][axis], back = guide->off[1][axis];
        metres += probes->track->one_antenna ? fabsf(out + back) : fabsf(out) + fabsf(back);
    }
    const double hertz =
        fabs(pulse->f0 - node->f0) + fabs(pulse->df - node->df) * probes->constants->centre_sample;
    return metres * inverse_range + hertz / (fabs(node->f0) + fabs(node->df));
}

/* The first source that is not before an arc. */
static size_t source_at(const imf_pulse_run *sources, double arc) {
    size_t low = 0, high = sources->block.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (sources->arcs[middle] < arc)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* From each part of a probe's sources, the oddest valid one and one at an irrational place. Returns
 * their number. */
static int pick_sources(const imf_probes *probes, const imf_merge_trial *trial, int probe,
                        size_t picks[SAMPLED_PULSES]) {
    const imf_pulse_block *block = &trial->sources->block;
    const double inverse_range = 1 / imf_path_to(trial->run->nodes, probes->points[0], true);
    size_t start = 0, count = block->count;
    if (probes->tree->layers[0].spans) {
        start = source_at(trial->sources, probes->arcs[probe][0]);
        count =
            IMF_MIN(source_at(trial->sources, probes->arcs[probe][1]) + 1, block->count) - start;
    }
    int picked = 0;
    for (size_t part = 0; part < STRATA; part++) {
        const size_t first = start + count * part / STRATA,
                     end = start + count * (part + 1) / STRATA;
        const size_t wanted =
            first + (size_t)(fmod((double)part * M_SQRT2, 1) * (double)(end - first));
        size_t oddest = end, plain = end;
        double most = -1;
        for (size_t i = first; i < end; i++) {
            if (block->pulses[i].weight == 0)
                continue;
            const double odd = oddness(probes, trial, i, inverse_range);
            oddest = odd > most || oddest == end ? i : oddest;
            most = IMF_MAX(most, odd);
            plain = i <= wanted || plain == end ? i : plain;
        }
        if (oddest == end)
            continue;
        picks[picked++] = oddest;
        picks[picked++] = plain;
    }
    return picked;
}

/* A taper goes on smoothly beyond the aperture. `beams` may be NULL. */
static float taper_of(const imf_probes *probes, const imf_pulse *pulses, const imf_beam *beams,
                      size_t index, const double at[3]) {
    if (!probes->track->beams)
        return 1;
    return (float)imf_taper_at(&probes->constants->apertures.taper,
                               imf_probe_place(probes, &pulses[index], &beams[index], at));
}

static double position_of(const imf_look *look, const double at[3], bool bistatic) {
    return (imf_path_to(&look->pulse, at, bistatic) - look->pulse.ref +
            imf_envelope_shift(look, at[0], at[1], at[2])) *
           look->bins_per_m;
}

/* Adds to each corner's sum the squared error of one pulse, for a tone at each end of the band. */
static void add_pulse_errors(const imf_probes *probes, const imf_merge_trial *trial, size_t index,
                             const imf_corners *set, double *sums) {
    const imf_backprojection *constants = probes->constants;
    const imf_pulse_block *block = &trial->sources->block;
    const imf_node_profile *shape = trial->shape;
    const imf_look look = imf_look_of(constants, block, index);
    const imf_guide *guide = &trial->guides[index];
    const imf_pulse *nodes = &trial->run->nodes[guide->node];
    const bool bistatic = trial->sources->bistatic, two_antennas = !probes->track->one_antenna;
    const imf_alignment to =
        imf_align(constants->turns_per_m2, &look, bistatic, guide, shape, set->at[set->count]);
    const double edge = probes->band_edge, curve = constants->turns_per_m2;
    /* A segment has one shift for all its bins, and a ramp moves the band under the spline. */
    const double segment = IMF_MOST_STRIPS * IMF_STRIP_BINS;
    const double in_range = IMF_PI * edge * segment * fabsf(to.stretch) / 2 + 3 * fabsf(to.ramp);
    const double middle = position_of(&look, set->at[set->count], bistatic);
    float shares[IMF_NODE_TAPS];
    double centres[IMF_NODE_TAPS];
    imf_node_taps(trial->taps, to.fraction, 1, shares);
    for (int tap = 0; tap < IMF_NODE_TAPS; tap++)
        centres[tap] = imf_path_to(&nodes[tap], set->at[set->count], two_antennas);
    for (int corner = 0; corner < set->count; corner++) {
        const double *at = set->at[corner];
        const double range = imf_path_to(&look.pulse, at, bistatic) - look.pulse.ref;
        const double turns = range * (look.turns_per_m + range * curve);
        const double position = position_of(&look, at, bistatic);
        const float taper = taper_of(probes, block->pulses, block->beams, index, at);
        float wrong[2][2] = {{-taper, 0}, {-taper, 0}}, coverage = -taper;
        for (int tap = 0; tap < IMF_NODE_TAPS; tap++) {
            const double change = imf_path_to(&nodes[tap], at, two_antennas) - centres[tap];
            const double bins = change * shape->bins_per_m;
            const double late = middle + bins * (1.0 + to.stretch) - position;
            const double turned = to.turns + bins * to.ramp + shape->turns +
                                  change * (shape->turns_per_m + change * curve) - turns;
            const float share = shares[tap] * taper_of(probes, trial->run->nodes, trial->run->beams,
                                                       (size_t)guide->node + (size_t)tap, at);
            coverage += share;
            for (int end = 0; end < 2; end++) {
                const float angle =
                    (float)(2 * IMF_PI * imf_wrap_turns(turned + (end ? edge : -edge) * late));
                wrong[end][0] += share * cosf(angle);
                wrong[end][1] += share * sinf(angle);
            }
        }
        for (int part = 0; part < 4; part++)
            sums[corner] += pow(wrong[part / 2][part % 2], 2) / 2;
        sums[corner] +=
            in_range * in_range + (probes->tree->layers[0].spans ? coverage * coverage : 0);
    }
}

static double worse(double a, double b) {
    return isnan(b) ? INFINITY : fmax(a, b);
}

double imf_merge_error(const imf_probes *probes, const imf_tile *box, const imf_merge_trial *trial,
                       int threads) {
    double sums[IMF_PROBES][8] = {0}, worst = 0;
    int counts[IMF_PROBES];
#pragma omp parallel for num_threads(threads)
    for (int probe = 0; probe < IMF_PROBES; probe++) {
        const imf_corners set = imf_corners_at(probes, probe, box);
        size_t picks[SAMPLED_PULSES];
        counts[probe] = pick_sources(probes, trial, probe, picks);
        for (int i = 0; i < counts[probe]; i++)
            add_pulse_errors(probes, trial, picks[i], &set, sums[probe]);
    }
    for (int i = 0; i < IMF_PROBES * 8; i++)
        worst = worse(worst, sums[i / 8][i % 8] / IMF_MAX(counts[i / 8], 1));
    return sqrt(worst);
}
