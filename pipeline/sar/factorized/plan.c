#include "pipeline/sar/factorized/plan.h"

#include <stdlib.h>

#include "kernels/sar/merge/link.h"
#include "pipeline/sar/factorized/probes.h"
#include "pipeline/sar/factorized/taps.h"
#include "pipeline/sar/form/survey.h"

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
    imf_factor_plan *plan;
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
    const imf_factor_plan *plan = self->plan;
    const imf_pulse middle = imf_track_at(&self->track, 0);
    const imf_look look =
        imf_look_of(&plan->design.backprojection, &(imf_pulse_block){.pulses = &middle}, 0);
    const double asked = pow(10, -plan->accuracy_db / 20);
    const double total = asked * pow(10, -plan->design.margin_db / 20);
    const double shifts = levels * imf_bin_taps_error(self->probes.band_edge);
    const double leaves =
        total * pow(10, -LEAF_MARGIN_DB / 20) +
        0x1p-23 * plan->tree.layers[0].largest.radius * 2 * IMF_PI * fabs(look.turns_per_m);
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
        imf_range_reach(&self->probes, &self->plan->tree.layers[depth].largest, &level->run);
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
static imf_status fit_level(const planner *self, imf_ladder *ladder, int depth,
                            const imf_pulse_run *sources, const allowance *allowed,
                            imf_error *error) {
    static const double closer[] = {1, 0.9, 0.75, 0.55, 0.38, 0.25};
    const double span = sources->arcs[sources->block.count - 1] - sources->arcs[0];
    const double most_nodes =
        self->request->even_if_slower ? MOST_PULSES : (double)sources->block.count;
    imf_level *level = &ladder->levels[depth];
    level->error = INFINITY;
    for (size_t i = 0; i < 2 * IMF_COUNT(closer) && level->error > allowed->each; i++) {
        const double spacing = widest_spacing(self, depth, allowed) * closer[i / 2];
        if (!(span / spacing < most_nodes))
            break;
        IMF_TRY(imf_lay_nodes(&level->run, &self->track, sources, spacing, i % 2, error));
        if (shape_profiles(self, depth, level))
            level->error = imf_merge_error(&self->probes, &self->plan->tree.layers[depth].largest,
                                           ladder->taps, sources, &level->run, &level->shape,
                                           self->request->direct.threads);
    }
    return IMF_OK;
}

/* `nodes` and `lengths` are those of each level. Each further block of pulses has its own ends. */
static double predicted_ns(const planner *self, int levels, const double *nodes,
                           const double *lengths, size_t blocks) {
    const imf_layer *layers = self->plan->tree.layers;
    const double ends = (double)(blocks - 1) * (IMF_NODE_TAPS + 2);
    const double leaf =
        self->device == IMF_GPU
            ? IMF_LEAF_SIDE * IMF_LEAF_SIDE
            : (double)imf_grid_points(&self->probes.constants->grid) / (double)layers[0].count;
    double ns = COSTS[self->device].set_up +
                (double)layers[0].count * (nodes[0] + ends) *
                    (leaf * COSTS[self->device].point + COSTS[self->device].pair);
    for (int depth = 0; depth < levels; depth++) {
        const double sources = depth + 1 < levels ? nodes[depth + 1] + ends
                                                  : (double)self->plan->design.echoes->pulse_count;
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
static bool share_out_memory(const planner *self, imf_ladder *ladder) {
    size_t memory[] = {[IMF_CPU] = self->request->host_memory,
                       [IMF_GPU] = self->request->gpu_memory};
    const size_t each =
        IMF_MIN(COSTS[self->device].batch_bytes, memory[self->device] / 4 / (size_t)ladder->count);
    double nodes[IMF_MOST_LEVELS] = {0}, lengths[IMF_MOST_LEVELS] = {0};
    for (int depth = 0; depth < ladder->count; depth++) {
        imf_level *level = &ladder->levels[depth];
        const size_t bytes = imf_level_tile_bytes(level);
        level->batch = IMF_CLAMP(each / bytes, 1, self->plan->tree.layers[depth].count);
        ladder->work_bytes += level->batch * bytes;
        nodes[depth] = level->run.count;
        lengths[depth] = level->shape.length;
    }
    if (ladder->work_bytes > memory[self->device] / 2)
        return false;
    memory[self->device] -= ladder->work_bytes;
    const imf_design *design = &self->plan->design;
    ladder->blocking = imf_long_blocking_for(design, memory[IMF_CPU], memory[IMF_GPU]);
    ladder->ns =
        predicted_ns(self, ladder->count, nodes, lengths,
                     IMF_DIV_UP(design->echoes->pulse_count, ladder->blocking.block_pulses));
    return true;
}

static void free_ladder(imf_ladder *ladder) {
    for (int depth = 0; depth < IMF_MOST_LEVELS; depth++)
        imf_node_run_free(&ladder->levels[depth].run);
    free(ladder->taps);
    *ladder = (imf_ladder){.ns = INFINITY};
}

/* If the levels cannot be had, their time stays infinite, and `refusal` says why. */
static imf_status build_ladder(const planner *self, imf_ladder *ladder, const char **refusal,
                               imf_error *error) {
    const imf_echoes *echoes = self->plan->design.echoes;
    const allowance allowed = allowance_for(self, ladder->count);
    imf_pulse_run sources = {imf_block_of(echoes, 0, echoes->pulse_count, NULL), self->track.arcs};
    ladder->taps = malloc(sizeof *ladder->taps);
    if (!ladder->taps)
        return IMF_FAIL_MEMORY(error);
    imf_merge_taps_fill(ladder->taps, allowed.highest, self->probes.band_edge);
    ladder->levels[0].refinement = allowed.refinement;
    *refusal = INACCURATE;
    for (int depth = ladder->count - 1; depth >= 0; depth--) {
        const imf_level *level = &ladder->levels[depth];
        IMF_TRY(fit_level(self, ladder, depth, &sources, &allowed, error));
        if (level->error > allowed.each)
            return IMF_OK;
        ladder->error += level->error;
        sources = (imf_pulse_run){{.pulses = level->run.nodes, .count = (size_t)level->run.count},
                                  level->run.arcs};
    }
    ladder->error = hypot(ladder->error, allowed.others);
    *refusal = share_out_memory(self, ladder) ? SLOWER : CRAMPED;
    return IMF_OK;
}

/* Tries the numbers of levels in the order of what they promise, while that beats the best. */
static imf_status choose_ladder(const planner *self, imf_error *error) {
    imf_factor_plan *plan = self->plan;
    double hopes[IMF_MOST_LEVELS];
    double limit = self->request->even_if_slower ? INFINITY : 0.8 * plan->direct_ns;
    for (int i = 0; i < IMF_MOST_LEVELS; i++)
        hopes[i] = hoped_ns(self, i + 1);
    const char *refusal = isfinite(hopes[0]) ? SLOWER : INACCURATE;
    for (;;) {
        int next = 0;
        for (int i = 1; i < IMF_MOST_LEVELS; i++)
            next = hopes[i] < hopes[next] ? i : next;
        if (!(hopes[next] < limit * (plan->ladder.count ? 0.8 : 1)))
            break;
        hopes[next] = INFINITY;
        imf_ladder trial = {next + 1, .ns = INFINITY};
        const imf_status status = build_ladder(self, &trial, &refusal, error);
        if (status == IMF_OK && trial.ns < limit) {
            free_ladder(&plan->ladder);
            plan->ladder = trial;
            limit = trial.ns;
        } else {
            free_ladder(&trial);
        }
        IMF_TRY(status);
    }
    plan->refusal = plan->ladder.count ? NULL : refusal;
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
    return echoes->sample_count < 2 ? "it needs at least two samples a pulse" : NULL;
}

static imf_status plan_along_track(planner *self, imf_error *error) {
    imf_factor_plan *plan = self->plan;
    imf_backprojection *constants = &plan->design.backprojection;
    if (!(self->track.length > 0 && isfinite(self->track.length))) {
        plan->refusal = "the antenna does not move";
        return IMF_OK;
    }
    constants->patch_log2[0] = __builtin_ctz(IMF_PATCH_POINTS); /* a leaf holds whole patches */
    constants->patch_log2[1] = constants->patch_log2[2] = 0;
    IMF_TRY(imf_tile_tree_create(&plan->tree, constants, self->request->direct.threads, error));
    self->probes = imf_probes_of(constants, &self->track, &plan->tree.whole,
                                 (double)constants->centre_sample / constants->bins);
    self->unambiguous_ratio = imf_unambiguous_ratio(&self->probes);
    for (int depth = 0; depth < IMF_MOST_LEVELS; depth++)
        self->fastest[depth] = imf_fastest_phase(&self->probes, &plan->tree.layers[depth].largest);
    return choose_ladder(self, error);
}

imf_status imf_factor_plan_create(imf_factor_plan *plan, const imf_factor_request *request,
                                  const imf_echoes *echoes, const imf_grid *grid,
                                  imf_error *error) {
    planner self = {plan, request, request->direct.backproject_device};
    *plan = (imf_factor_plan){
        .refusal = unsuited(request, echoes, grid),
        .accuracy_db = request->direct.accuracy_db,
        .direct_ns = (double)imf_grid_points(grid) * (double)echoes->pulse_count *
                     imf_usual_point_ns(self.device),
    };
    if (plan->refusal)
        return IMF_OK;
    imf_design_request leaves = request->direct;
    leaves.accuracy_db += LEAF_MARGIN_DB;
    leaves.barred_lookups = ~(1u << IMF_LOOKUP_CUBIC);
    IMF_TRY(imf_design_create(&plan->design, &leaves, echoes, grid, error));
    imf_status status = imf_track_create(&self.track, echoes, error);
    if (status == IMF_OK)
        status = plan_along_track(&self, error);
    imf_track_free(&self.track);
    return status;
}

void imf_factor_plan_free(imf_factor_plan *plan) {
    imf_design_free(&plan->design);
    imf_tile_tree_free(&plan->tree);
    free_ladder(&plan->ladder);
}

imf_status imf_factor_plan_execute(const imf_factor_plan *plan, imf_execution execution,
                                   double start_ms, imf_error *error) {
    imf_task_record(execution.task, (imf_work){"backproject", 0, "bp"},
                    plan->design.request.backproject_device, start_ms, imf_now_ms() - start_ms);
    execution.factors = plan;
    execution.design = &plan->design;
    execution.block_pulses = plan->ladder.blocking.block_pulses;
    execution.slice_memory = 0;
    return imf_execute(&execution, error);
}

void imf_factor_plan_describe(const imf_factor_plan *plan, imf_text *text) {
    const imf_ladder *ladder = &plan->ladder;
    size_t pulses = plan->design.echoes->pulse_count;
    imf_text_add(text,
                 "  method         factorized, about %.1f times as fast as direct\n"
                 "  accuracy       %g dB; the levels and the leaves leave at most %.1f dB\n",
                 plan->direct_ns / ladder->ns, plan->accuracy_db, 20 * log10(ladder->error));
    imf_design_describe_profiles(&plan->design, text);
    for (int depth = ladder->count - 1; depth >= 0; depth--) {
        const imf_level *level = &ladder->levels[depth];
        const imf_layer *layer = &plan->tree.layers[depth];
        imf_text_add(text,
                     "  level %d        %zu pulses to %d of %d bins, for %zu tile%s of %zu x %zu "
                     "pixels; error %.1f dB\n",
                     ladder->count - depth, pulses, level->run.count, level->shape.length,
                     layer->count, layer->count == 1 ? "" : "s", layer->side, layer->side,
                     20 * log10(level->error + 1e-10));
        pulses = (size_t)level->run.count;
    }
    imf_text_add(text, "  merged pulses  %s at a time\n",
                 imf_phrase_bytes((double)ladder->work_bytes).text);
}
