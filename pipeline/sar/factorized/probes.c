#include "pipeline/sar/factorized/probes.h"

#include <string.h>

#include "kernels/sar/merge/link.h"

enum { LATTICE = 17, PLACES = 33, STRATA = 12, SAMPLED_PULSES = 2 * STRATA };

/* Antennas at one of `count` places along the track, and their velocity for a metre of it. */
static imf_guide place_on(const imf_track *track, int place, int count) {
    const double arc = track->length * place / (count - 1), step = track->length / 256;
    const imf_pulse before = imf_track_at(track, arc - step),
                    after = imf_track_at(track, arc + step);
    imf_guide guide = {0};
    for (int axis = 0; axis < 3; axis++) {
        guide.at[0][axis] = (before.tx[axis] + after.tx[axis]) / 2;
        guide.at[1][axis] = (before.rx[axis] + after.rx[axis]) / 2;
        guide.velocity[0][axis] = (float)((after.tx[axis] - before.tx[axis]) / (2 * step));
        guide.velocity[1][axis] = (float)((after.rx[axis] - before.rx[axis]) / (2 * step));
    }
    return guide;
}

static imf_sight sight_from(const imf_probes *probes, const imf_guide *place, const double at[3]) {
    return imf_sight_of(place->at[0], place->at[1], place, at, probes->constants->bistatic);
}

static void lattice_point(const imf_grid *grid, int column, int row, double at[3]) {
    const size_t x = (grid->x.count - 1) * (size_t)column / (LATTICE - 1);
    const size_t y = (grid->y.count - 1) * (size_t)row / (LATTICE - 1);
    at[0] = imf_axis_at(grid->x, x);
    at[1] = imf_axis_at(grid->y, y);
    at[2] = grid->z.first + (grid->heights ? grid->heights[y * grid->x.count + x] : 0);
}

imf_probes imf_probes_of(const imf_backprojection *constants, const imf_track *track,
                         const imf_tile *whole, double band_edge) {
    imf_probes probes = {constants, track, *whole, band_edge};
    const int last = LATTICE - 1, places = 9;
    lattice_point(&constants->grid, last / 2, last / 2, probes.points[0]);
    for (int corner = 0; corner < 4; corner++)
        lattice_point(&constants->grid, corner % 2 * last, corner / 2 * last,
                      probes.points[1 + corner]);
    double worst[2] = {-INFINITY, -INFINITY};
    for (int place = 0; place < places; place++) {
        const imf_guide from = place_on(track, place, places);
        for (int i = 0; i < LATTICE * LATTICE; i++) {
            double at[3];
            lattice_point(&constants->grid, i % LATTICE, i / LATTICE, at);
            const imf_sight sight = sight_from(&probes, &from, at);
            const double turning = sqrt(pow(sight.change[0], 2) + pow(sight.change[1], 2));
            const double scores[2] = {turning, -fabs(imf_cross(sight.gradient, sight.change)) /
                                                   (turning + 1e-300)};
            for (int kind = 0; kind < 2; kind++) {
                if (scores[kind] > worst[kind]) {
                    worst[kind] = scores[kind];
                    memcpy(probes.points[5 + kind], at, sizeof at);
                }
            }
        }
    }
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
        const double middle = probes->whole.centre[axis], half = box->half[axis];
        const double room = fmax(probes->whole.half[axis] - half, 0);
        const double centre = IMF_CLAMP(probes->points[probe][axis], middle - room, middle + room);
        for (int corner = 0; corner < set.count; corner++)
            set.at[corner][axis] = centre + (corner >> axis & 1 ? half : -half);
        set.at[set.count][axis] = centre;
    }
    return set;
}

/* The change of the path to a point, for a metre of track. */
static double closing_rate(const imf_guide *place, const double at[3]) {
    double rate = 0;
    for (int antenna = 0; antenna < 2; antenna++) {
        const imf_leg leg = imf_leg_to(place->at[antenna], at);
        for (int axis = 0; axis < 3; axis++)
            rate += leg.unit[axis] * place->velocity[antenna][axis] / 2;
    }
    return rate;
}

double imf_fastest_phase(const imf_probes *probes, const imf_tile *box) {
    const imf_look look = middle_look(probes);
    double fastest = 0;
    for (int place = 0; place < PLACES; place++) {
        const imf_guide from = place_on(probes->track, place, PLACES);
        for (int probe = 0; probe < IMF_PROBES; probe++) {
            const corner_set set = corners_at(probes, probe, box);
            const double centre = closing_rate(&from, set.at[set.count]);
            for (int corner = 0; corner < set.count; corner++)
                fastest = fmax(fastest, fabs(closing_rate(&from, set.at[corner]) - centre));
        }
    }
    return fastest * (fabs(look.turns_per_m) + probes->band_edge * fabs(look.bins_per_m));
}

double imf_unambiguous_ratio(const imf_probes *probes) {
    const imf_grid *grid = &probes->constants->grid;
    const imf_look look = middle_look(probes);
    double swept = 0;
    for (int place = 0; place < PLACES; place++) {
        const imf_guide from = place_on(probes->track, place, PLACES);
        const imf_sight sight = sight_from(probes, &from, probes->points[0]);
        swept += fabs(imf_cross(sight.gradient, sight.change)) * probes->track->length / PLACES;
    }
    /* The area, in cycles a metre squared, of one sample of one pulse in the image's spectrum. */
    const double cell = swept / (double)probes->track->valid_count * look.turns_per_m *
                        look.bins_per_m / probes->constants->bins;
    return 1 / fabs(cell * grid->x.step * grid->y.step * (double)imf_grid_points(grid));
}

/* Each part of the unit vector is bounded over the whole grid. */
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

double imf_range_reach(const imf_probes *probes, const imf_tile *box, const imf_node_run *run) {
    double reach = 0;
    for (int i = 0; i < run->count; i++) {
        const imf_pulse *node = &run->nodes[i];
        const double out = leg_reach(&probes->whole, box, node->tx);
        const double back =
            probes->constants->bistatic ? leg_reach(&probes->whole, box, node->rx) : out;
        reach = fmax(reach, (out + back) / 2);
    }
    return reach;
}

typedef struct {
    const imf_probes *probes;
    const imf_merge_taps *taps;
    const imf_pulse_run *sources;
    const imf_node_run *run;
    const imf_node_profile *shape;
    size_t picks[SAMPLED_PULSES];
    int pick_count;
} trial;

/* How far a pulse is off the nodes' track and frequencies, as a relative change of wave vector. */
static double oddness(const trial *self, size_t index, double inverse_range) {
    const imf_pulse *pulse = &self->sources->block.pulses[index], *node = self->run->nodes;
    const imf_guide *guide = &self->run->guides[index];
    double metres = 0;
    for (int axis = 0; axis < 3; axis++)
        metres +=
            fabs(pulse->tx[axis] - guide->at[0][axis]) + fabs(pulse->rx[axis] - guide->at[1][axis]);
    const double hertz = fabs(pulse->f0 - node->f0) +
                         fabs(pulse->df - node->df) * self->probes->constants->centre_sample;
    return metres * inverse_range + hertz / (fabs(node->f0) + fabs(node->df));
}

/* From each part of the track, the oddest valid pulse and one at an irrational place. */
static void pick_pulses(trial *self) {
    const imf_pulse_block *block = &self->sources->block;
    const double inverse_range = 1 / imf_path_to(self->run->nodes, self->probes->points[0], true);
    for (size_t part = 0; part < STRATA; part++) {
        const size_t first = block->count * part / STRATA, end = block->count * (part + 1) / STRATA;
        const size_t wanted =
            first + (size_t)(fmod((double)part * M_SQRT2, 1) * (double)(end - first));
        size_t oddest = end, plain = end;
        double most = -1;
        for (size_t i = first; i < end; i++) {
            if (block->pulses[i].weight == 0)
                continue;
            const double odd = oddness(self, i, inverse_range);
            oddest = odd > most || oddest == end ? i : oddest;
            most = IMF_MAX(most, odd);
            plain = i <= wanted || plain == end ? i : plain;
        }
        if (oddest == end)
            continue;
        self->picks[self->pick_count++] = oddest;
        self->picks[self->pick_count++] = plain;
    }
}

/* Adds to each corner's sum the squared error of one pulse, for a tone at each end of the band. */
static void add_pulse_errors(const trial *self, size_t index, const corner_set *set, double *sums) {
    const imf_backprojection *constants = self->probes->constants;
    const imf_node_profile *shape = self->shape;
    const imf_look look = imf_look_of(constants, &self->sources->block, index);
    const imf_guide *guide = &self->run->guides[index];
    const imf_pulse *nodes = &self->run->nodes[guide->node];
    const imf_alignment to = imf_align(constants, &look, guide, shape, set->at[set->count]);
    const double edge = self->probes->band_edge, curve = constants->turns_per_m2;
    /* A segment has one shift for all its bins, and a ramp moves the band under the spline. */
    const double segment = IMF_MOST_STRIPS * IMF_STRIP_BINS;
    const double in_range = IMF_PI * edge * segment * fabs(to.stretch - 1) / 2 + 3 * fabs(to.ramp);
    float shares[IMF_NODE_TAPS];
    double centres[IMF_NODE_TAPS];
    imf_node_taps(self->taps, to.fraction, 1, shares);
    for (int tap = 0; tap < IMF_NODE_TAPS; tap++)
        centres[tap] = imf_path_to(&nodes[tap], set->at[set->count], constants->bistatic);
    for (int corner = 0; corner < set->count; corner++) {
        const double *at = set->at[corner];
        const double range = imf_path_to(&look.pulse, at, constants->bistatic) - look.pulse.ref;
        const double turns = range * (look.turns_per_m + range * curve);
        const double position =
            (range + imf_bearing_of(&look, at[0], at[1], at[2]).shift) * look.bins_per_m;
        float wrong[2][2] = {{-1, 0}, {-1, 0}};
        for (int tap = 0; tap < IMF_NODE_TAPS; tap++) {
            const double change = imf_path_to(&nodes[tap], at, constants->bistatic) - centres[tap];
            const double bins = change * shape->bins_per_m;
            const double late = to.position + bins * to.stretch - position;
            const double turned = to.turns + bins * to.ramp + shape->turns +
                                  change * (shape->turns_per_m + change * curve) - turns;
            for (int end = 0; end < 2; end++) {
                const float angle =
                    (float)(2 * IMF_PI * imf_wrap_turns(turned + (end ? edge : -edge) * late));
                wrong[end][0] += shares[tap] * cosf(angle);
                wrong[end][1] += shares[tap] * sinf(angle);
            }
        }
        for (int part = 0; part < 4; part++)
            sums[corner] += pow(wrong[part / 2][part % 2], 2) / 2;
        sums[corner] += in_range * in_range;
    }
}

static double worse(double a, double b) {
    return isnan(b) ? INFINITY : fmax(a, b);
}

double imf_merge_error(const imf_probes *probes, const imf_tile *box, const imf_merge_taps *taps,
                       const imf_pulse_run *sources, const imf_node_run *run,
                       const imf_node_profile *shape, int threads) {
    trial self = {probes, taps, sources, run, shape};
    double sums[IMF_PROBES][8] = {0}, worst = 0;
    pick_pulses(&self);
#pragma omp parallel for num_threads(threads)
    for (int probe = 0; probe < IMF_PROBES; probe++) {
        const corner_set set = corners_at(probes, probe, box);
        for (int i = 0; i < self.pick_count; i++)
            add_pulse_errors(&self, self.picks[i], &set, sums[probe]);
    }
    for (int i = 0; i < IMF_PROBES * 8; i++)
        worst = worse(worst, sums[i / 8][i % 8] / self.pick_count);
    return sqrt(worst);
}
