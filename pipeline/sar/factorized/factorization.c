#include "pipeline/sar/factorized/factorization.h"

#include "kernels/sar/merge/link.h"
#include "pipeline/sar/factorized/levels.h"

enum { MOST_DB = 60, MOST_CPU_THREADS = 256 };

static const char SLOWER[] = "it would be no faster for this grid and these pulses";
static const char INACCURATE[] = "merging pulses cannot hold the accuracy on this track and grid";
static const char CRAMPED[] = "the memory budget is too small for it";

/* Nanoseconds, as measured on one AVX2 core and on an H100. */
static const struct {
    double bin, link;   /* of a pulse, merged into a tile */
    double point, pair; /* of a leaf and a node */
    double edge_point;  /* of a leaf and a pulse at its edge */
    double set_up;
    size_t batch_bytes; /* for each level: enough that threads seldom wait, or to fill the GPU */
} COSTS[] = {
    [IMF_CPU] = {0.7, 40, 0.6, 90, 1.1, 2e6, (size_t)256 << 20},
    [IMF_GPU] = {3.5e-3, 0.02, 1.5e-3, 0.02, 2.5e-3, 3e6, (size_t)1 << 30},
};

/* Each further block of pulses has its own ends. */
static double nodes_for(const imf_planner *self, imf_merged_total total, double spacing,
                        size_t blocks) {
    const double cuts = (double)(blocks - 1) * total.arc / self->track.length;
    return total.arc / spacing + (total.tiles + cuts) * (IMF_NODE_TAPS + 2);
}

/* Range compression included. */
static double predicted_ns(const imf_planner *self, int levels, const imf_level_size *sizes,
                           size_t blocks) {
    const imf_design *design = &self->factors->design;
    const imf_layer_load *loads = self->loads;
    const double leaf = self->device == IMF_GPU
                            ? IMF_LEAF_SIDE * IMF_LEAF_SIDE
                            : (double)imf_grid_points(&design->backprojection.grid) /
                                  (double)self->factors->tree.layers[0].count;
    double ns =
        COSTS[self->device].set_up +
        design->survey.compression_ns * (double)design->echoes->pulse_count +
        nodes_for(self, loads[0].own, sizes[0].spacing, blocks) *
            (leaf * COSTS[self->device].point + COSTS[self->device].pair) +
        loads[0].edge_pairs * (leaf * COSTS[self->device].edge_point + COSTS[self->device].pair);
    for (int depth = 0; depth < levels; depth++) {
        const imf_layer_load *load = &loads[depth];
        double rows = load->own.pulses + nodes_for(self, load->own, sizes[depth].spacing, blocks);
        if (depth + 1 < levels)
            rows += nodes_for(self, load->inherited, sizes[depth + 1].spacing, blocks) -
                    load->inherited.pulses;
        const double segments = ceil(sizes[depth].bins / (IMF_MOST_STRIPS * IMF_STRIP_BINS));
        ns += rows *
              (sizes[depth].bins * COSTS[self->device].bin + segments * COSTS[self->device].link);
    }
    return ns;
}

static double hoped_ns(const imf_planner *self, int levels) {
    imf_level_size sizes[IMF_MOST_LEVELS];
    return imf_hope_for_levels(self, levels, sizes) ? predicted_ns(self, levels, sizes, 1)
                                                    : INFINITY;
}

/* The nodes' profiles take at most half of the device's memory, and blocks of pulses the rest. */
static bool share_out_memory(const imf_planner *self, imf_level_stack *stack) {
    size_t memory[] = {[IMF_CPU] = self->request->host_memory,
                       [IMF_GPU] = self->request->gpu_memory};
    const size_t each =
        IMF_MIN(COSTS[self->device].batch_bytes, memory[self->device] / 4 / (size_t)stack->count);
    imf_level_size sizes[IMF_MOST_LEVELS] = {0};
    for (int depth = 0; depth < stack->count; depth++) {
        imf_level *level = &stack->levels[depth];
        const size_t bytes = imf_level_tile_bytes(level);
        level->batch = IMF_CLAMP(each / bytes, 1, self->factors->tree.layers[depth].count);
        if (self->device == IMF_CPU && depth < 2) /* these need only a tile for each thread */
            level->batch = IMF_MIN(level->batch, MOST_CPU_THREADS);
        stack->work_bytes += level->batch * bytes;
        sizes[depth] = (imf_level_size){level->run.spacing, level->shape.length};
    }
    if (stack->work_bytes > memory[self->device] / 2)
        return false;
    memory[self->device] -= stack->work_bytes;
    const imf_design *design = &self->factors->design;
    stack->blocking = imf_long_blocking_for(design, memory[IMF_CPU], memory[IMF_GPU]);
    stack->ns = predicted_ns(self, stack->count, sizes,
                             IMF_DIV_UP(design->echoes->pulse_count, stack->blocking.block_pulses));
    return true;
}

/* If the levels cannot be had, their time stays infinite, and `refusal` says why. */
static imf_status build_stack(const imf_planner *self, imf_level_stack *stack, const char **refusal,
                              imf_error *error) {
    IMF_TRY(imf_lay_levels(self, stack, error));
    *refusal = !isfinite(stack->error)         ? INACCURATE
               : share_out_memory(self, stack) ? SLOWER
                                               : CRAMPED;
    return IMF_OK;
}

/* Tries the numbers of levels in the order of what they promise, while that beats the best. */
static imf_status choose_stack(const imf_planner *self, imf_error *error) {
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
            imf_level_stack_free(&factors->stack);
            factors->stack = trial;
            limit = trial.ns;
        } else {
            imf_level_stack_free(&trial);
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
    if (grid->z.count > 1)
        return "it forms images, not volumes";
    if (grid->voxels)
        return "it needs a regular grid, not a list of points";
    if (echoes->pulse_count > IMF_MOST_MERGED_PULSES || imf_grid_points(grid) > UINT32_MAX)
        return "it takes at most 2^26 pulses and 2^32 pixels";
    return imf_frequency_count(echoes) < 2 ? "it needs at least two samples a pulse" : NULL;
}

/* Antennas that are close together for their distance, as a satellite's is to itself when the echo
 * returns, differ from one in their middle by a path of b^2 / 8R. Its slope in x and y is taken up
 * by the alignment, so what counts is its change with height and its curvature. */
static bool one_antenna_will_do(const imf_planner *self) {
    const imf_factorization *factors = self->factors;
    const imf_tile *whole = &factors->tree.whole;
    const imf_pulse_block all =
        imf_block_of(factors->design.echoes, 0, factors->design.echoes->pulse_count, NULL);
    const double allowed = 0.03 * pow(10, -(factors->accuracy_db + factors->design.margin_db) / 20);
    for (size_t i = 0; factors->design.backprojection.bistatic && i < self->track.valid_count;
         i++) {
        const imf_look look =
            imf_look_of(&factors->design.backprojection, &all, self->track.valid[i]);
        const double *rx = look.pulse.rx, apart = imf_distance(look.pulse.tx, rx[0], rx[1], rx[2]);
        const double distance = imf_leg_to(rx, whole->centre).length - whole->radius - apart;
        const double lever = whole->half[2] + whole->radius * (whole->radius / distance + 0.01);
        if (!(distance > 0 && 2 * IMF_PI * fabs(look.turns_per_m) * lever * apart * apart <
                                  allowed * 8 * distance * distance))
            return false;
    }
    return true;
}

/* Makes the leaves the design's tiles. */
static imf_status grow_tree(imf_planner *self, imf_error *error) {
    imf_factorization *factors = self->factors;
    imf_backprojection *constants = &factors->design.backprojection;
    const imf_beam *beams = factors->design.echoes->beams;
    const int threads = self->request->direct.threads;
    constants->patch_log2[0] = 2; /* a leaf holds whole patches */
    constants->patch_log2[1] = 1;
    constants->patch_log2[2] = 0;
    IMF_TRY(imf_tile_tree_create(&factors->tree, constants, threads, error));
    if (beams)
        IMF_TRY(imf_find_spans(&factors->tree, &self->track, beams, constants, threads, error));
    constants->tiles = factors->tree.layers[0].tiles;
    constants->spans = factors->tree.layers[0].spans;
    constants->tile_count = factors->tree.layers[0].count;
    return IMF_OK;
}

static imf_status plan_along_track(imf_planner *self, imf_error *error) {
    imf_factorization *factors = self->factors;
    const imf_backprojection *constants = &factors->design.backprojection;
    if (!(self->track.length > 0 && isfinite(self->track.length))) {
        factors->refusal = "the antenna does not move";
        return IMF_OK;
    }
    IMF_TRY(grow_tree(self, error));
    self->track.one_antenna = one_antenna_will_do(self);
    factors->bistatic_nodes = !self->track.one_antenna;
    self->probes = imf_probes_of(constants, &self->track, &factors->tree,
                                 (double)constants->centre_sample / constants->bins);
    const bool simpler = constants->model == IMF_MODEL_LEGS && self->track.one_antenna &&
                         imf_series_suits_leaves(&self->probes);
    factors->node_model = simpler ? IMF_MODEL_SERIES : constants->model;
    self->unambiguous_ratio = imf_unambiguous_ratio(&self->probes);
    for (int depth = 0; depth < IMF_MOST_LEVELS; depth++) {
        self->fastest[depth] =
            imf_fastest_phase(&self->probes, &factors->tree.layers[depth].largest);
        self->loads[depth] = imf_layer_load_of(&factors->tree, depth, &self->track,
                                               factors->design.echoes->pulse_count);
    }
    return choose_stack(self, error);
}

static imf_status predict_direct(imf_design_request request, const imf_echoes *echoes,
                                 const imf_grid *grid, double *ns, imf_error *error) {
    imf_design design;
    request.without_tiles = true;
    const imf_status status = imf_design_create(&design, &request, echoes, grid, error);
    *ns = (design.survey.backprojection_ns + design.survey.compression_ns) *
          (double)echoes->pulse_count;
    imf_design_free(&design);
    return status;
}

imf_status imf_factorization_create(imf_factorization *factors, const imf_factor_request *request,
                                    const imf_echoes *echoes, const imf_grid *grid,
                                    imf_error *error) {
    imf_planner self = {factors, request, request->direct.backproject_device};
    *factors = (imf_factorization){.refusal = unsuited(request, echoes, grid),
                                   .accuracy_db = request->direct.accuracy_db};
    if (factors->refusal)
        return IMF_OK;
    IMF_TRY(predict_direct(request->direct, echoes, grid, &factors->direct_ns, error));
    if (factors->direct_ns < COSTS[self.device].set_up && !request->even_if_slower) {
        factors->refusal = SLOWER;
        return IMF_OK;
    }
    imf_design_request leaves = request->direct;
    leaves.accuracy_db += IMF_LEAF_MARGIN_DB;
    leaves.barred_lookups = ~(1u << IMF_LOOKUP_CUBIC);
    leaves.without_tiles = true;
    /* The GPU's plane models need tiles of their own size. */
    for (imf_range_model model = 0; self.device == IMF_GPU && imf_is_plane_model(model); model++)
        leaves.barred_models |= 1u << model;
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
    imf_level_stack_free(&factors->stack);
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
                     stack->count - depth, pulses, level->most_nodes, level->shape.length,
                     layer->count, layer->count == 1 ? "" : "s", layer->side, layer->side,
                     20 * log10(level->error + 1e-10));
        pulses = (size_t)level->most_nodes;
    }
    if (factors->design.backprojection.spans)
        imf_text_add(
            text,
            "  own apertures  a tile merges the pulses that see all of it; the rest go direct\n");
    imf_text_add(text, "  merged pulses  %s at a time\n",
                 imf_phrase_bytes((double)stack->work_bytes).text);
}
