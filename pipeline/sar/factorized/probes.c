#include "pipeline/sar/factorized/probes.h"

#include <string.h>

#include "kernels/sar/backproject/pair.h"
#include "kernels/sar/backproject/textbook.h"
#include "kernels/sar/merge/link.h"

enum { LATTICE = 17, PLACES = 33, STRATA = 12, SAMPLED_PULSES = 2 * STRATA };

enum { MOST_JUDGED_LEAVES = 4096, REACH_SAMPLES = 32 };

/* Antennas on the track, and in the guide their velocity for a metre of it. */
typedef struct {
    imf_pulse pulse;
    imf_guide guide;
    double arc, step;
} station;

/* At one of `count` places between two arcs. */
static station place_on(const imf_track *track, const double arcs[2], int place, int count) {
    const double arc = arcs[0] + (arcs[1] - arcs[0]) * place / (count - 1);
    const double step = fmax(arcs[1] - arcs[0], track->length / 256) / 256;
    const imf_pulse before = imf_track_at(track, arc - step),
                    after = imf_track_at(track, arc + step);
    station own = {.arc = arc, .step = step};
    for (int axis = 0; axis < 3; axis++) {
        own.pulse.tx[axis] = (before.tx[axis] + after.tx[axis]) / 2;
        own.pulse.rx[axis] = (before.rx[axis] + after.rx[axis]) / 2;
        own.guide.velocity[0][axis] = (float)((after.tx[axis] - before.tx[axis]) / (2 * step));
        own.guide.velocity[1][axis] = (float)((after.rx[axis] - before.rx[axis]) / (2 * step));
    }
    return own;
}

static imf_sight sight_from(const imf_probes *probes, const station *from, const double at[3]) {
    double path;
    return imf_sight_of(&from->pulse, &from->guide, at, !probes->track->one_antenna, &path);
}

static void lattice_point(const imf_grid *grid, int column, int row, double at[3]) {
    const size_t x = (grid->x.count - 1) * (size_t)column / (LATTICE - 1);
    const size_t y = (grid->y.count - 1) * (size_t)row / (LATTICE - 1);
    imf_grid_point(grid, y * grid->x.count + x, at);
}

static void find_hardest_points(imf_probes *probes) {
    const int places = 9;
    double lattice[LATTICE * LATTICE][3], worst[2] = {-INFINITY, -INFINITY};
    for (int i = 0; i < LATTICE * LATTICE; i++)
        lattice_point(&probes->constants->grid, i % LATTICE, i / LATTICE, lattice[i]);
    for (int place = 0; place < places; place++) {
        const station from = place_on(probes->track, probes->arcs[0], place, places);
        for (int i = 0; i < LATTICE * LATTICE; i++) {
            const imf_sight sight = sight_from(probes, &from, lattice[i]);
            const double turning = sqrt(pow(sight.change[0], 2) + pow(sight.change[1], 2));
            const double scores[2] = {turning, -fabsf(imf_cross2(sight.gradient, sight.change)) /
                                                   (turning + 1e-300)};
            for (int kind = 0; kind < 2; kind++) {
                if (scores[kind] > worst[kind]) {
                    worst[kind] = scores[kind];
                    memcpy(probes->points[5 + kind], lattice[i], sizeof lattice[i]);
                }
            }
        }
    }
}

/* Leaves that merge few pulses, at the ends of a strip, would show too little of an aperture. */
static void move_to_leaf(imf_probes *probes, int probe) {
    const imf_layer *leaves = probes->tree->layers;
    const size_t stride = leaves->count / MOST_JUDGED_LEAVES | 1;
    const double *at = probes->points[probe];
    int most_pulses = 0;
    for (size_t i = 0; i < leaves->count; i += stride)
        most_pulses = IMF_MAX(most_pulses, leaves->spans[i].end - leaves->spans[i].first);
    size_t nearest = SIZE_MAX;
    double least = INFINITY;
    for (size_t i = 0; i < leaves->count; i += stride) {
        const double distance = imf_distance(leaves->tiles[i].centre, at[0], at[1], at[2]);
        if (leaves->spans[i].end - leaves->spans[i].first > most_pulses / 16 && distance < least) {
            least = distance;
            nearest = i;
        }
    }
    if (nearest == SIZE_MAX)
        return;
    memcpy(probes->points[probe], leaves->tiles[nearest].centre, sizeof probes->points[probe]);
    probes->arcs[probe][0] = probes->track->arcs[leaves->spans[nearest].first];
    probes->arcs[probe][1] = probes->track->arcs[leaves->spans[nearest].end - 1];
}

imf_probes imf_probes_of(const imf_backprojection *constants, const imf_track *track,
                         const imf_tile_tree *tree, double band_edge) {
    imf_probes probes = {constants, track, tree, band_edge};
    const int last = LATTICE - 1;
    for (int probe = 0; probe < IMF_PROBES; probe++)
        probes.arcs[probe][1] = track->length;
    lattice_point(&constants->grid, last / 2, last / 2, probes.points[0]);
    for (int corner = 0; corner < 4; corner++)
        lattice_point(&constants->grid, corner % 2 * last, corner / 2 * last,
                      probes.points[1 + corner]);
    find_hardest_points(&probes);
    for (int probe = 0; tree->layers[0].spans && probe < IMF_PROBES; probe++)
        move_to_leaf(&probes, probe);
    return probes;
}

static imf_look middle_look(const imf_probes *probes) {
    const imf_pulse middle = imf_track_at(probes->track, probes->track->length / 2);
    return imf_look_of(probes->constants, &(imf_pulse_block){.pulses = &middle}, 0);
}

/* The corners of a tile of the size of `box` that holds a probe, and its centre after them. */
typedef struct {
    double at[9][3];
    int count;
} corner_set;

static corner_set corners_at(const imf_probes *probes, int probe, const imf_tile *box) {
    corner_set set = {.count = box->half[2] > 0 ? 8 : 4};
    for (int axis = 0; axis < 3; axis++) {
        const double middle = probes->tree->whole.centre[axis], half = box->half[axis];
        const double room = fmax(probes->tree->whole.half[axis] - half, 0);
        const double centre = IMF_CLAMP(probes->points[probe][axis], middle - room, middle + room);
        for (int corner = 0; corner < set.count; corner++)
            set.at[corner][axis] = centre + (corner >> axis & 1 ? half : -half);
        set.at[set.count][axis] = centre;
    }
    return set;
}

/* The change of the path to a point, for a metre of track. */
static double closing_rate(const station *from, const double at[3]) {
    double rate = 0;
    for (int antenna = 0; antenna < 2; antenna++) {
        const imf_leg leg = imf_leg_to(antenna ? from->pulse.rx : from->pulse.tx, at);
        for (int axis = 0; axis < 3; axis++)
            rate += leg.unit[axis] * from->guide.velocity[antenna][axis] / 2;
    }
    return rate;
}

static double place_in_aperture(const imf_probes *probes, const imf_pulse *pulse,
                                const imf_beam *beam, const double at[3]) {
    const imf_apertures *apertures = &probes->constants->apertures;
    return apertures->dwells ? imf_place_in_dwell(imf_times_at(apertures, at), beam->time)
                             : imf_place_in_beam(pulse, beam, at);
}

/* Cycles of the taper's first harmonic, a metre of track. */
static double taper_rate(const imf_probes *probes, const station *from, const double at[3]) {
    double places[2] = {0, 0};
    for (int side = 0; probes->track->beams && side < 2; side++) {
        const double arc = from->arc + (side ? from->step : -from->step);
        const imf_pulse pulse = imf_track_at(probes->track, arc);
        const imf_beam beam = imf_track_beam_at(probes->track, arc);
        places[side] = place_in_aperture(probes, &pulse, &beam, at);
    }
    return fabs(places[1] - places[0]) / (4 * from->step);
}

double imf_fastest_phase(const imf_probes *probes, const imf_tile *box) {
    const imf_look look = middle_look(probes);
    const double cycles_per_m = fabs(look.turns_per_m) + probes->band_edge * fabs(look.bins_per_m);
    double fastest = 0;
    for (int probe = 0; probe < IMF_PROBES; probe++) {
        const corner_set set = corners_at(probes, probe, box);
        for (int place = 0; place < PLACES; place++) {
            const station from = place_on(probes->track, probes->arcs[probe], place, PLACES);
            const double centre = closing_rate(&from, set.at[set.count]);
            const double taper = taper_rate(probes, &from, probes->points[probe]);
            for (int corner = 0; corner < set.count; corner++)
                fastest =
                    fmax(fastest,
                         taper + cycles_per_m * fabs(closing_rate(&from, set.at[corner]) - centre));
        }
    }
    return fastest;
}

double imf_unambiguous_ratio(const imf_probes *probes) {
    const imf_grid *grid = &probes->constants->grid;
    const imf_look look = middle_look(probes);
    double swept = 0;
    for (int place = 0; place < PLACES; place++) {
        const station from = place_on(probes->track, probes->arcs[0], place, PLACES);
        const imf_sight sight = sight_from(probes, &from, probes->points[0]);
        swept += fabsf(imf_cross2(sight.gradient, sight.change)) * probes->track->length / PLACES;
    }
    /* The area, in cycles a metre squared, of one sample of one pulse in the image's spectrum. */
    const double cell = swept / (double)probes->track->valid_count * look.turns_per_m *
                        look.bins_per_m / probes->constants->bins;
    return 1 / fabs(cell * grid->x.step * grid->y.step * (double)imf_grid_points(grid));
}

/* Each part of the unit vector is bounded over all of `whole`. */
static double leg_reach(const imf_tile *whole, const imf_tile *box, const double antenna[3]) {
    double nearest[3], squared = 0, along = 0;
    for (int axis = 0; axis < 3; axis++) {
        nearest[axis] = fmax(fabs(antenna[axis] - whole->centre[axis]) - whole->half[axis], 0);
        squared += nearest[axis] * nearest[axis];
    }
    for (int axis = 0; axis < 3; axis++) {
        const double far = fabs(antenna[axis] - whole->centre[axis]) + whole->half[axis];
        along += box->half[axis] * far /
                 (sqrt(far * far + fmax(squared - nearest[axis] * nearest[axis], 0)) + 1e-300);
    }
    return fmin(along, box->radius);
}

static double node_reach(const imf_probes *probes, const imf_tile *region, const imf_tile *box,
                         const imf_pulse *node) {
    const double out = leg_reach(region, box, node->tx);
    return probes->track->one_antenna ? out : (out + leg_reach(region, box, node->rx)) / 2;
}

/* Nodes that are passed over are made up for by a larger region. */
static double reach_of_nodes(const imf_probes *probes, imf_tile region, const imf_tile *box,
                             const imf_node_run *run, imf_interval nodes, int stride) {
    const int passed_over = stride / 2;
    for (int axis = 0; axis < 3; axis++)
        region.half[axis] +=
            (float)(passed_over * run->spacing * (probes->track->one_antenna ? 1 : 2));
    double reach = 0;
    for (int i = nodes.first; nodes.first < nodes.end && i < nodes.end + stride; i += stride)
        reach =
            fmax(reach, node_reach(probes, &region, box, &run->nodes[IMF_MIN(i, nodes.end - 1)]));
    return reach;
}

/* With spans, each of some larger tiles stands for its parts, with all the pulses that may see it.
 */
double imf_range_reach(const imf_probes *probes, int depth, const imf_node_run *run,
                       const imf_interval *reaches) {
    const imf_layer *layer = &probes->tree->layers[depth];
    const imf_tile *box = &layer->largest;
    if (!layer->spans)
        return reach_of_nodes(probes, probes->tree->whole, box, run, (imf_interval){0, run->count},
                              1);
    while (layer->count > 512 && layer + 1 < probes->tree->layers + IMF_MOST_LEVELS)
        layer++;
    double reach = 0;
    for (size_t i = 0; i < layer->count; i++) {
        const imf_interval nodes = imf_nodes_reached(
            reaches, (imf_interval){layer->spans[i].edge_first, layer->spans[i].edge_end});
        reach = fmax(reach, reach_of_nodes(probes, layer->tiles[i], box, run, nodes,
                                           1 + (nodes.end - nodes.first) / REACH_SAMPLES));
    }
    return reach;
}

double imf_usual_range_reach(const imf_probes *probes, int depth) {
    const imf_pulse node =
        imf_track_at(probes->track, (probes->arcs[0][0] + probes->arcs[0][1]) / 2);
    const imf_tile *box = &probes->tree->layers[depth].largest;
    imf_tile region = *box;
    memcpy(region.centre, probes->points[0], sizeof region.centre);
    return node_reach(probes, probes->tree->layers[0].spans ? &region : &probes->tree->whole, box,
                      &node);
}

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
                               place_in_aperture(probes, &pulses[index], &beams[index], at));
}

static double position_of(const imf_look *look, const double at[3], bool bistatic) {
    return (imf_path_to(&look->pulse, at, bistatic) - look->pulse.ref +
            imf_envelope_shift(look, at[0], at[1], at[2])) *
           look->bins_per_m;
}

/* Adds to each corner's sum the squared error of one pulse, for a tone at each end of the band. */
static void add_pulse_errors(const imf_probes *probes, const imf_merge_trial *trial, size_t index,
                             const corner_set *set, double *sums) {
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
        const corner_set set = corners_at(probes, probe, box);
        size_t picks[SAMPLED_PULSES];
        counts[probe] = pick_sources(probes, trial, probe, picks);
        for (int i = 0; i < counts[probe]; i++)
            add_pulse_errors(probes, trial, picks[i], &set, sums[probe]);
    }
    for (int i = 0; i < IMF_PROBES * 8; i++)
        worst = worse(worst, sums[i / 8][i % 8] / IMF_MAX(counts[i / 8], 1));
    return sqrt(worst);
}

double imf_leaf_taper_error(const imf_probes *probes) {
    const imf_apertures *apertures = &probes->constants->apertures;
    double worst = 0;
    for (int i = 0; probes->track->beams && i < 3 * IMF_PROBES; i++) {
        const double *arcs = probes->arcs[i / 3], arc = arcs[0] + (arcs[1] - arcs[0]) * (i % 3) / 2;
        const imf_pulse pulse = imf_track_at(probes->track, arc);
        const imf_beam beam = imf_track_beam_at(probes->track, arc);
        imf_tile leaf = probes->tree->layers[0].largest;
        memcpy(leaf.centre, probes->points[i / 3], sizeof leaf.centre);
        const imf_leg leg = imf_middle_leg(&pulse, leaf.centre);
        imf_chart chart = {0};
        imf_chart_set_dwell(&chart, &apertures->dwell, leaf.centre);
        imf_weight_model model;
        const imf_place_bounds bounds =
            imf_model_place(&model, apertures, &beam, &leg, &leaf, &chart);
        /* The taper's slope is below 4. */
        worst = worse(worst, apertures->taper_remainder * powf(bounds.swing, IMF_WEIGHT_TERMS) +
                                 4 * bounds.doubt);
    }
    return worst;
}

bool imf_series_suits_leaves(const imf_probes *probes) {
    const imf_tile *whole = &probes->tree->whole, *leaf = &probes->tree->layers[0].largest;
    const imf_look look = middle_look(probes);
    double nearest = INFINITY;
    for (int place = 0; place < PLACES; place++) {
        const imf_pulse node =
            imf_track_at(probes->track, probes->track->length * place / (PLACES - 1));
        nearest = fmin(nearest, imf_leg_to(node.tx, whole->centre).length - whole->radius);
    }
    const imf_pair pair = {.legs = {{nearest}, {nearest}},
                           .turns_per_m = look.turns_per_m,
                           .bins_per_m = look.bins_per_m};
    return imf_pair_error(probes->constants, IMF_MODEL_SERIES, leaf, &(imf_chart){0}, &pair, 0) <=
           probes->constants->budget;
}
