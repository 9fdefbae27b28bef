#include "pipeline/sar/factorized/levels.h"

#include <stdlib.h>

#include "base/memory.h"
#include "kernels/sar/merge/link.h"
#include "pipeline/sar/factorized/taps.h"
#include "pipeline/sar/factorized/trial.h"

enum { MOST_PROFILE_BINS = 1 << 20 };

/* The relative errors that a number of levels may make. */
typedef struct {
    double each;    /* level's, along the track; not positive if the others leave nothing */
    double others;  /* together */
    double highest; /* cycles a node */
} allowance;

static imf_look node_look(const imf_planner *self) {
    const imf_pulse node = imf_track_at(&self->track, 0);
    return imf_look_of(self->probes.constants, &(imf_pulse_block){.pulses = &node}, 0);
}

/* Errors of one kind may add in phase from level to level; those of different kinds add in energy.
 * What the nodes' taps get wrong is also what they let in from outside a tile. For a grid that is a
 * small part of the scene, that could be much, so the taps are held to a smaller error there. */
static allowance allowance_for(const imf_planner *self, int levels) {
    const imf_factorization *factors = self->factors;
    const double asked = pow(10, -factors->accuracy_db / 20);
    const double total = asked * pow(10, -factors->design.margin_db / 20);
    const double shifts = levels * imf_bin_taps_error(self->probes.band_edge);
    const double radians =
        factors->tree.layers[0].largest.radius * 2 * IMF_PI * fabs(node_look(self).turns_per_m);
    const double leaves = total * pow(10, -IMF_LEAF_MARGIN_DB / 20) + 0x1p-23 * radians +
                          (self->device == IMF_GPU ? imf_leaf_taper_error(&self->probes) : 0);
    allowance allowed = {.others = hypot(shifts, leaves)};
    allowed.each = sqrt(fmax(total * total - allowed.others * allowed.others, 0)) /
                   IMF_MAX(levels, 2); /* a single level keeps a margin for what the probes miss */
    const double leak = 0.7 * asked / sqrt(fmax(self->unambiguous_ratio, 1) * levels);
    allowed.highest = imf_highest_node_frequency(fmin(allowed.each, leak));
    return allowed;
}

static double widest_spacing(const imf_planner *self, int depth, const allowance *allowed) {
    return fmin(allowed->highest / self->fastest[depth], self->track.length / 4);
}

/* The bins of a profile that reaches so many metres each way, or 0 if that is too many. */
static int profile_length(const imf_planner *self, int depth, double reach) {
    const imf_look look = node_look(self);
    /* The spline reads two bins each way. So does each shift, and at a point's range for a node up
     * to four steps and a half away, each of at most 0.35 turns. */
    const double margin = 2.3 + depth * (2.5 + 1.6 * fabs(look.bins_per_m / look.turns_per_m));
    const double bins = 2 * (reach * fabs(look.bins_per_m) + margin);
    const int most =
        depth == 0 && self->device == IMF_GPU ? IMF_MOST_GPU_LEAF_BINS : MOST_PROFILE_BINS;
    return bins < most ? IMF_ROUND_UP((int)bins + 1, IMF_STRIP_BINS) : 0;
}

/* Sets the nodes' profiles, and their `ref` to match. Returns false if they would be too long. */
static bool shape_profiles(const imf_planner *self, int depth, imf_level *level) {
    const imf_look look = node_look(self);
    const int length = profile_length(
        self, depth, imf_range_reach(&self->probes, depth, &level->run, level->reaches));
    const double middle = length / 2.0 / look.bins_per_m,
                 curve = self->probes.constants->turns_per_m2;
    level->shape = (imf_node_profile){length, look.bins_per_m,
                                      imf_wrap_turns(middle * (look.turns_per_m + middle * curve)),
                                      look.turns_per_m + 2 * middle * curve};
    for (int i = 0; i < level->run.count; i++)
        level->run.nodes[i].ref = -middle;
    return length > 0;
}

bool imf_hope_for_levels(const imf_planner *self, int levels, imf_level_size *sizes) {
    const allowance allowed = allowance_for(self, levels);
    bool possible = allowed.each > 0;
    for (int depth = 0; depth < levels; depth++) {
        sizes[depth] = (imf_level_size){
            widest_spacing(self, depth, &allowed),
            profile_length(self, depth, imf_usual_range_reach(&self->probes, depth))};
        possible &= sizes[depth].bins > 0;
    }
    return possible;
}

static imf_pulse_run all_pulses(const imf_planner *self) {
    const imf_design *design = &self->factors->design;
    return (imf_pulse_run){imf_block_of(design->echoes, 0, design->echoes->pulse_count, NULL),
                           self->track.arcs, design->backprojection.bistatic};
}

/* What a level's nodes are laid for: the nodes of the level before, or on the first the pulses. */
static imf_pulse_run sources_of(const imf_planner *self, const imf_level_stack *stack, int depth) {
    if (depth + 1 == stack->count)
        return all_pulses(self);
    const imf_node_run *run = &stack->levels[depth + 1].run;
    return (imf_pulse_run){{.pulses = run->nodes, .beams = run->beams, .count = (size_t)run->count},
                           run->arcs,
                           self->factors->bistatic_nodes};
}

static imf_status hold_tables(const imf_planner *self, imf_level_stack *stack, int depth,
                              imf_error *error) {
    imf_level *level = &stack->levels[depth];
    const size_t pulses = self->factors->design.echoes->pulse_count;
    const bool first = depth + 1 == stack->count,
               takes_pulses = first || self->factors->tree.layers[depth].spans;
    level->node_guides =
        first ? NULL : imf_host_alloc((size_t)level[1].run.count, sizeof(imf_guide));
    level->pulse_guides = takes_pulses ? imf_host_alloc(pulses, sizeof(imf_guide)) : NULL;
    level->reaches = imf_host_alloc(pulses, sizeof *level->reaches);
    return level->reaches && (first || level->node_guides) && (!takes_pulses || level->pulse_guides)
               ? IMF_OK
               : IMF_FAIL_MEMORY(error);
}

/* A pulse that enters a level directly stays within the nodes that it would reach from the first.
 */
static void find_reaches(imf_level *level, size_t pulses) {
    const imf_guide *guides = level->node_guides ? level->node_guides : level->pulse_guides;
    for (size_t i = 0; i < pulses; i++) {
        const imf_interval from =
            level->node_guides ? level[1].reaches[i] : (imf_interval){(int)i, (int)i + 1};
        level->reaches[i] =
            (imf_interval){guides[from.first].node, guides[from.end - 1].node + IMF_NODE_TAPS};
    }
}

static double error_from(const imf_planner *self, const imf_level_stack *stack, int depth,
                         const imf_pulse_run *sources, const imf_guide *guides) {
    const imf_level *level = &stack->levels[depth];
    const imf_merge_trial trial = {stack->taps, sources, guides, &level->run, &level->shape};
    return imf_merge_error(&self->probes, &self->factors->tree.layers[depth].largest, &trial,
                           self->request->direct.threads);
}

/* Completes a level whose nodes have been laid. It stops early once the error passes `allowed`. */
static double try_nodes(const imf_planner *self, imf_level_stack *stack, int depth,
                        double allowed) {
    imf_level *level = &stack->levels[depth];
    const imf_pulse_run sources = sources_of(self, stack, depth), pulses = all_pulses(self);
    const int threads = self->request->direct.threads;
    imf_guide *guides = level->node_guides ? level->node_guides : level->pulse_guides;
    imf_find_guides(&level->run, &sources, threads, guides);
    find_reaches(level, pulses.block.count);
    if (!shape_profiles(self, depth, level))
        return INFINITY;
    const double error = error_from(self, stack, depth, &sources, guides);
    if (error > allowed || !level->node_guides || !level->pulse_guides)
        return error;
    imf_find_guides(&level->run, &pulses, threads, level->pulse_guides);
    return fmax(error, error_from(self, stack, depth, &pulses, level->pulse_guides));
}

static int most_nodes_of(const imf_level *level, const imf_layer *layer) {
    int most = layer->spans ? IMF_NODE_TAPS : level->run.count;
    for (size_t i = 0; layer->spans && i < layer->count; i++) {
        const imf_interval nodes = imf_nodes_reached(
            level->reaches, (imf_interval){layer->spans[i].first, layer->spans[i].end});
        most = IMF_MAX(most, nodes.end - nodes.first);
    }
    return most;
}

/* Lays a level's nodes ever closer until they keep the allowance. Else its error stays beyond. */
static imf_status fit_level(const imf_planner *self, imf_level_stack *stack, int depth,
                            const allowance *allowed, imf_error *error) {
    static const double closer[] = {1, 0.9, 0.75, 0.55, 0.38, 0.25};
    const imf_pulse_run sources = sources_of(self, stack, depth);
    const double span = sources.arcs[sources.block.count - 1] - sources.arcs[0];
    const double most_nodes =
        self->request->even_if_slower ? IMF_MOST_MERGED_PULSES : (double)sources.block.count;
    imf_level *level = &stack->levels[depth];
    level->error = INFINITY;
    IMF_TRY(hold_tables(self, stack, depth, error));
    for (size_t i = 0; i < 2 * IMF_COUNT(closer) && level->error > allowed->each; i++) {
        const double spacing = widest_spacing(self, depth, allowed) * closer[i / 2];
        if (!(span / spacing < most_nodes))
            break;
        IMF_TRY(imf_lay_nodes(&level->run, &self->track, &sources, spacing, i % 2, error));
        level->error = try_nodes(self, stack, depth, allowed->each);
    }
    return IMF_OK;
}

imf_status imf_lay_levels(const imf_planner *self, imf_level_stack *stack, imf_error *error) {
    const allowance allowed = allowance_for(self, stack->count);
    double along_track = 0;
    stack->error = INFINITY;
    stack->taps = malloc(sizeof *stack->taps);
    if (!stack->taps)
        return IMF_FAIL_MEMORY(error);
    imf_merge_taps_fill(stack->taps, allowed.highest, self->probes.band_edge);
    for (int depth = stack->count - 1; depth >= 0; depth--) {
        imf_level *level = &stack->levels[depth];
        IMF_TRY(fit_level(self, stack, depth, &allowed, error));
        if (level->error > allowed.each)
            return IMF_OK;
        along_track += level->error;
        level->most_nodes = most_nodes_of(level, &self->factors->tree.layers[depth]);
    }
    stack->error = hypot(along_track, allowed.others);
    return IMF_OK;
}

void imf_level_stack_free(imf_level_stack *stack) {
    for (imf_level *level = stack->levels; level < stack->levels + IMF_MOST_LEVELS; level++) {
        imf_node_run_free(&level->run);
        free(level->node_guides);
        free(level->pulse_guides);
        free(level->reaches);
    }
    free(stack->taps);
    *stack = (imf_level_stack){.ns = INFINITY};
}
