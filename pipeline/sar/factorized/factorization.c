#include "pipeline/sar/factorized/factorization.h"

#include <stdlib.h>

#include "kernels/sar/merge/link.h"
#include "pipeline/sar/design/survey.h"
#include "pipeline/sar/factorized/probes.h"
#include "pipeline/sar/factorized/taps.h"

enum { MOST_PULSES = 1 << 26, MOST_PROFILE_BINS = 1 << 20, MOST_DB = 60 };
/* The leaves' look-up is this much finer than --accuracy, which also upsamples the profiles enough
 * for the merges' four taps. */
static const double LEAF_MARGIN_DB = 16;

static const char SLOWER[] = "it would be no faster for this grid and these pulses";
static const char INACCURATE[] = "merging pulses cannot hold the accuracy on this track and grid";
static const char CRAMPED[] = "the memory budget is too small for it";

/* Nanoseconds, as measured on one AVX2 core and on an H100. */
static const struct {
    double bin, link;   /* of a pulse, merged into a tile */
    double point, pair; /* of a leaf and a node */
    double set_up;
    size_t batch_bytes; /* for each level: within the last cache, or enough to fill the GPU */
} COSTS[] = {
    [IMF_CPU] = {0.7, 40, 0.9, 90, 2e6, (size_t)16 << 20},
    [IMF_GPU] = {3.5e-3, 0.02, 1.5e-3, 0.02, 3e6, (size_t)1 << 30},
};

typedef struct {
    imf_factorization *factors;
    const imf_factor_request *request;
    imf_device device;
    imf_track track;
    imf_probes probes;
    double fastest[IMF_MOST_LEVELS]; /* see imf_fastest_phase */
    double unambiguous_ratio;
} planner;

/* The relative errors that a number of levels may make. */
typedef struct {
    double each;    /* level's, along the track; not positive if the others leave nothing */
    double others;  /* together */
    double highest; /* cycles a node */
    int refinement;
} allowance;

/* Errors of one kind may add in phase from level to level; those of different kinds add in energy.
 * What the nodes' taps get wrong is also what they let in from outside a tile. For a grid that is a
 * small part of the scene, that could be much, so the taps are held to a smaller error there. */
static allowance allowance_for(const planner *self, int levels) {
    const imf_factorization *factors = self->factors;
    const imf_pulse middle = imf_track_at(&self->track, 0);
    const imf_look look =
        imf_look_of(&factors->design.backprojection, &(imf_pulse_block){.pulses = &middle}, 0);
    const double asked = pow(10, -factors->accuracy_db / 20);
    const double total = asked * pow(10, -factors->design.margin_db / 20);
    const double shifts = levels * imf_bin_taps_error(self->probes.band_edge);
    const double leaves =
        total * pow(10, -LEAF_MARGIN_DB / 20) +
        0x1p-23 * factors->tree.layers[0].largest.radius * 2 * IMF_PI * fabs(look.turns_per_m);
    allowance allowed = {.others = hypot(shifts, leaves)};
    if (self->device == IMF_CPU) { /* linear interpolation's images, in root mean square */
        allowed.refinement = IMF_MOST_REFINEMENT / 2;
        if (1.5 * pow(self->probes.band_edge / allowed.refinement, 2) > 0.3 * total)
            allowed.refinement = IMF_MOST_REFINEMENT;
        allowed.others =
            hypot(allowed.others, 1.5 * pow(self->probes.band_edge / allowed.refinement, 2));
    }
    allowed.each = sqrt(fmax(total * total - allowed.others * allowed.others, 0)) /
                   IMF_MAX(levels, 2); /* a single level keeps a margin for what the probes miss */
    const double leak = 0.7 * asked / sqrt(fmax(self->unambiguous_ratio, 1) * levels);
    allowed.highest = imf_highest_node_frequency(fmin(allowed.each, leak));
    return allowed;
}

static double widest_spacing(const planner *self, int depth, const allowance *allowed) {
    return fmin(allowed->highest / self->fastest[depth], self->track.length / 4);
}

/* Sets the nodes' profiles, and their `ref` to match. Returns false if they would be too long. */
static bool shape_profiles(const planner *self, int depth, imf_level *level) {
    const imf_backprojection *constants = self->probes.constants;
    const imf_look look = imf_look_of(constants, &(imf_pulse_block){.pulses = level->run.nodes}, 0);
    /* The spline reads two bins each way. So does each shift, and at a point's range for a node up
     * to four steps and a half away, each of at most 0.35 turns. */
    const double margin = 2.3 + depth * (2.5 + 1.6 * fabs(look.bins_per_m / look.turns_per_m));
    const double reach =
        imf_range_reach(&self->probes, &self->factors->tree.layers[depth].largest, &level->run);
    const double bins = 2 * (reach * fabs(look.bins_per_m) + margin);
    if (!(bins <
          (depth == 0 && self->device == IMF_GPU ? IMF_MOST_GPU_LEAF_BINS : MOST_PROFILE_BINS)))
        return false;
    const int length = IMF_ROUND_UP((int)bins + 1, IMF_STRIP_BINS);
    const double middle = length / 2.0 / look.bins_per_m, curve = constants->turns_per_m2;
    level->shape = (imf_node_profile){length, look.bins_per_m,
                                      imf_wrap_turns(middle * (look.turns_per_m + middle * curve)),
                                      look.turns_per_m + 2 * middle * curve};
    for (int i = 0; i < level->run.count; i++)
        level->run.nodes[i].ref = -middle;
    return true;
}

/* Lays a level's nodes ever closer until they keep the allowance. Else its error stays beyond. */
static imf_status fit_level(const planner *self, imf_level_stack *stack, int depth,
                            const imf_pulse_run *sources, const allowance *allowed,
                            imf_error *error) {
    static const double closer[] = {1, 0.9, 0.75, 0.55, 0.38, 0.25};
    const double span = sources->arcs[sources->block.count - 1] - sources->arcs[0];
    const double most_nodes =
        self->request->even_if_slower ? MOST_PULSES : (double)sources->block.count;
    imf_level *level = &stack->levels[depth];
    level->error = INFINITY;
    for (size_t i = 0; i < 2 * IMF_COUNT(closer) && level->error > allowed->each; i++) {
        const double spacing = widest_spacing(self, depth, allowed) * closer[i / 2];
        if (!(span / spacing < most_nodes))
            break;
        IMF_TRY(imf_lay_nodes(&level->run, &self->track, sources, spacing, i % 2, error));
        if (shape_profiles(self, depth, level))
            level->error = imf_merge_error(
                &self->probes, &self->factors->tree.layers[depth].largest, stack->taps, sources,
                &level->run, &level->shape, self->request->direct.threads);
    }
    return IMF_OK;
}

/* `nodes` and `lengths` are those of each level. Each further block of pulses has its own ends. */
static double predicted_ns(const planner *self, int levels, const double *nodes,
                           const double *lengths, size_t blocks) {
    const imf_layer *layers = self->factors->tree.layers;
    const double ends = (double)(blocks - 1) * (IMF_NODE_TAPS + 2);
    const double leaf =
        self->device == IMF_GPU
            ? IMF_LEAF_SIDE * IMF_LEAF_SIDE
            : (double)imf_grid_points(&self->probes.constants->grid) / (double)layers[0].count;
    double ns = COSTS[self->device].set_up +
                (double)layers[0].count * (nodes[0] + ends) *
                    (leaf * COSTS[self->device].point + COSTS[self->device].pair);
    for (int depth = 0; depth < levels; depth++) {
        const double sources = depth + 1 < levels
                                   ? nodes[depth + 1] + ends
                                   : (double)self->factors->design.echoes->pulse_count;
        const double segments = ceil(lengths[depth] / (IMF_MOST_STRIPS * IMF_STRIP_BINS));
        ns += (double)layers[depth].count * (sources + nodes[depth] + ends) *
              (lengths[depth] * COSTS[self->device].bin + segments * COSTS[self->device].link);
    }
    return ns;
}

/* What the levels would cost if the widest spacing held. It lays no nodes. */
static double hoped_ns(const planner *self, int levels) {
    const allowance allowed = allowance_for(self, levels);
    imf_pulse middle = imf_track_at(&self->track, self->track.length / 2);
    imf_level level = {.run = {1, &middle}};
    double nodes[IMF_MOST_LEVELS] = {0}, lengths[IMF_MOST_LEVELS] = {0};
    for (int depth = 0; depth < levels; depth++) {
        if (!(allowed.each > 0) || !shape_profiles(self, depth, &level))
            return INFINITY;
        nodes[depth] = self->track.length / widest_spacing(self, depth, &allowed) + IMF_NODE_TAPS;
        lengths[depth] = level.shape.length;
    }
    return predicted_ns(self, levels, nodes, lengths, 1);
}

/* The nodes' profiles take at most half of the device's memory, and blocks of pulses the rest. */
static bool share_out_memory(const planner *self, imf_level_stack *stack) {
    size_t memory[] = {[IMF_CPU] = self->request->host_memory,
                       [IMF_GPU] = self->request->gpu_memory};
    const size_t each =
        IMF_MIN(COSTS[self->device].batch_bytes, memory[self->device] / 4 / (size_t)stack->count);
    double nodes[IMF_MOST_LEVELS] = {0}, lengths[IMF_MOST_LEVELS] = {0};
    for (int depth = 0; depth < stack->count; depth++) {
        imf_level *level = &stack->levels[depth];
        const size_t bytes = imf_level_tile_bytes(level);
        level->batch = IMF_CLAMP(each / bytes, 1, self->factors->tree.layers[depth].count);
        stack->work_bytes += level->batch * bytes;
        nodes[depth] = level->run.count;
        lengths[depth] = level->shape.length;
    }
    if (stack->work_bytes > memory[self->device] / 2)
        return false;
    memory[self->device] -= stack->work_bytes;
    const imf_design *design = &self->factors->design;
    stack->blocking = imf_long_blocking_for(design, memory[IMF_CPU], memory[IMF_GPU]);
    stack->ns = predicted_ns(self, stack->count, nodes, lengths,
                             IMF_DIV_UP(design->echoes->pulse_count, stack->blocking.block_pulses));
    return true;
}

static void free_stack(imf_level_stack *stack) {
    for (int depth = 0; depth < IMF_MOST_LEVELS; depth++)
        imf_node_run_free(&stack->levels[depth].run);
    free(stack->taps);
    *stack = (imf_level_stack){.ns = INFINITY};
}

/* If the levels cannot be had, their time stays infinite, and `refusal` says why. */
static imf_status build_stack(const planner *self, imf_level_stack *stack, const char **refusal,
                              imf_error *error) {
    const imf_echoes *echoes = self->factors->design.echoes;
    const allowance allowed = allowance_for(self, stack->count);
    imf_pulse_run sources = {imf_block_of(echoes, 0, echoes->pulse_count, NULL), self->track.arcs};
    stack->taps = malloc(sizeof *stack->taps);
    if (!stack->taps)
        return IMF_FAIL_MEMORY(error);
    imf_merge_taps_fill(stack->taps, allowed.highest, self->probes.band_edge);
    stack->levels[0].refinement = allowed.refinement;
    *refusal = INACCURATE;
    for (int depth = stack->count - 1; depth >= 0; depth--) {
        const imf_level *level = &stack->levels[depth];
        IMF_TRY(fit_level(self, stack, depth, &sources, &allowed, error));
        if (level->error > allowed.each)
            return IMF_OK;
        stack->error += level->error;
        sources = (imf_pulse_run){{.pulses = level->run.nodes, .count = (size_t)level->run.count},
                                  level->run.arcs};
    }
    stack->error = hypot(stack->error, allowed.others);
    *refusal = share_out_memory(self, stack) ? SLOWER : CRAMPED;
    return IMF_OK;
}

/* Tries the numbers of levels in the order of what they promise, while that beats the best. */
static imf_status choose_stack(const planner *self, imf_error *error) {
    imf_factorization *factors = self->factors;
    double hopes[IMF_MOST_LEVELS];
    double limit = self->request->even_if_slower ? INFINITY : 0.8 * factors->direct_ns;
    for (int i = 0; i < IMF_MOST_LEVELS; i++)
        hopes[i] = hoped_ns(self, i + 1);
    const char *refusal = isfinite(hopes[0]) ? SLOWER : INACCURATE;
    for (;;) {
        int next = 0;
        for (int i = 1; i < IMF_MOST_LEVELS; i++)
            next = hopes[i] < hopes[next] ? i : next;
        if (!(hopes[next] < limit * (factors->stack.count ? 0.8 : 1)))
            break;
        hopes[next] = INFINITY;
        imf_level_stack trial = {next + 1, .ns = INFINITY};
        const imf_status status = build_stack(self, &trial, &refusal, error);
        if (status == IMF_OK && trial.ns < limit) {
            free_stack(&factors->stack);
            factors->stack = trial;
            limit = trial.ns;
        } else {
            free_stack(&trial);
        }
        IMF_TRY(status);
    }
    factors->refusal = factors->stack.count ? NULL : refusal;
    return IMF_OK;
}

static const char *unsuited(const imf_factor_request *request, const imf_echoes *echoes,
                            const imf_grid *grid) {
    if (request->direct.accuracy_db > MOST_DB)
        return "it reaches no more than --accuracy 60";
    if (request->direct.barred_models)
        return "it has no float64 arithmetic";
    if (echoes->range_step != 0)
        return "it needs samples over frequency, not ready range profiles";
    if (echoes->beams)
        return "a beam limit gives each pixel its own pulses";
    if (grid->z.count > 1)
        return "it forms images, not volumes";
    if (grid->voxels)
        return "it needs a regular grid, not voxels or a CPHD surface that is curved or skewed";
    if (echoes->pulse_count > MOST_PULSES || imf_grid_points(grid) > UINT32_MAX)
        return "it takes at most 2^26 pulses and 2^32 pixels";
    return imf_frequency_count(echoes) < 2 ? "it needs at least two samples a pulse" : NULL;
}

static imf_status plan_along_track(planner *self, imf_error *error) {
    imf_factorization *factors = self->factors;
    imf_backprojection *constants = &factors->design.backprojection;
    if (!(self->track.length > 0 && isfinite(self->track.length))) {
        factors->refusal = "the antenna does not move";
        return IMF_OK;
    }
    constants->patch_log2[0] = __builtin_ctz(IMF_PATCH_POINTS); /* a leaf holds whole patches */
    constants->patch_log2[1] = constants->patch_log2[2] = 0;
    IMF_TRY(imf_tile_tree_create(&factors->tree, constants, self->request->direct.threads, error));
    self->probes = imf_probes_of(constants, &self->track, &factors->tree.whole,
                                 (double)constants->centre_sample / constants->bins);
    self->unambiguous_ratio = imf_unambiguous_ratio(&self->probes);
    for (int depth = 0; depth < IMF_MOST_LEVELS; depth++)
        self->fastest[depth] =
            imf_fastest_phase(&self->probes, &factors->tree.layers[depth].largest);
    return choose_stack(self, error);
}

imf_status imf_factorization_create(imf_factorization *factors, const imf_factor_request *request,
                                    const imf_echoes *echoes, const imf_grid *grid,
                                    imf_error *error) {
    planner self = {factors, request, request->direct.backproject_device};
    *factors = (imf_factorization){
        .refusal = unsuited(request, echoes, grid),
        .accuracy_db = request->direct.accuracy_db,
        .direct_ns = (double)imf_grid_points(grid) * (double)echoes->pulse_count *
                     imf_usual_point_ns(self.device),
    };
    if (factors->refusal)
        return IMF_OK;
    imf_design_request leaves = request->direct;
    leaves.accuracy_db += LEAF_MARGIN_DB;
    leaves.barred_lookups = ~(1u << IMF_LOOKUP_CUBIC);
    IMF_TRY(imf_design_create(&factors->design, &leaves, echoes, grid, error));
    imf_status status = imf_track_create(&self.track, echoes, error);
    if (status == IMF_OK)
        status = plan_along_track(&self, error);
    imf_track_free(&self.track);
    return status;
}

void imf_factorization_free(imf_factorization *factors) {
    imf_design_free(&factors->design);
    imf_tile_tree_free(&factors->tree);
    free_stack(&factors->stack);
}

void imf_factorization_describe(const imf_factorization *factors, imf_text *text) {
    const imf_level_stack *stack = &factors->stack;
    size_t pulses = factors->design.echoes->pulse_count;
    imf_text_add(text,
                 "  method         factorized, about %.1f times as fast as direct\n"
                 "  accuracy       %g dB; the levels and the leaves leave at most %.1f dB\n",
                 factors->direct_ns / stack->ns, factors->accuracy_db, 20 * log10(stack->error));
    imf_design_describe_profiles(&factors->design, text);
    for (int depth = stack->count - 1; depth >= 0; depth--) {
        const imf_level *level = &stack->levels[depth];
        const imf_layer *layer = &factors->tree.layers[depth];
        imf_text_add(text,
                     "  level %d        %zu pulses to %d of %d bins, for %zu tile%s of %zu x %zu "
                     "pixels; error %.1f dB\n",
                     stack->count - depth, pulses, level->run.count, level->shape.length,
                     layer->count, layer->count == 1 ? "" : "s", layer->side, layer->side,
                     20 * log10(level->error + 1e-10));
        pulses = (size_t)level->run.count;
    }
    imf_text_add(text, "  merged pulses  %s at a time\n",
                 imf_phrase_bytes((double)stack->work_bytes).text);
}
