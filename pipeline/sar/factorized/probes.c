#include "pipeline/sar/factorized/probes.h"

#include <string.h>

#include "kernels/sar/backproject/pair.h"
#include "kernels/sar/backproject/textbook.h"
#include "kernels/sar/merge/link.h"

enum { LATTICE = 17, PLACES = 33, MOST_JUDGED_LEAVES = 4096, REACH_SAMPLES = 32 };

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

imf_corners imf_corners_at(const imf_probes *probes, int probe, const imf_tile *box) {
    imf_corners set = {.count = box->half[2] > 0 ? 8 : 4};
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

double imf_probe_place(const imf_probes *probes, const imf_pulse *pulse, const imf_beam *beam,
                       const double at[3]) {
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
        places[side] = imf_probe_place(probes, &pulse, &beam, at);
    }
    return fabs(places[1] - places[0]) / (4 * from->step);
}

double imf_fastest_phase(const imf_probes *probes, const imf_tile *box) {
    const imf_look look = middle_look(probes);
    const double cycles_per_m = fabs(look.turns_per_m) + probes->band_edge * fabs(look.bins_per_m);
    double fastest = 0;
    for (int probe = 0; probe < IMF_PROBES; probe++) {
        const imf_corners set = imf_corners_at(probes, probe, box);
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
        worst = fmax(worst, apertures->taper_remainder * powf(bounds.swing, IMF_WEIGHT_TERMS) +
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
