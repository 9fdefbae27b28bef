/* Factorized backprojection: pulses are merged level by level, for ever smaller tiles. */
#include "kernels/sar/merge/link.h"
#include "pipeline/sar/factorized/factorization.h"
#include "pipeline/sar/methods/method.h"

/* A factorization, set up on a device. */
typedef struct {
    const imf_factorization *factors;
    const imf_projector *projector;    /* of its design, with one slice; it has the sums */
    imf_merge merges[IMF_MOST_LEVELS]; /* each for all of its level's tiles and nodes */
} factorizer;

/* The planning counts as backprojection, so that the two methods' rows can be compared. */
static imf_status plan(imf_pass *pass, const imf_pass_request *request, const imf_echoes *echoes,
                       const imf_grid *grid, imf_error *error) {
    const double start_ms = imf_now_ms();
    const imf_factor_request asked = {request->design, request->host_memory, request->gpu_memory,
                                      request->even_if_slower};
    imf_factorization *factors = pass->detail;
    IMF_TRY(imf_factorization_create(factors, &asked, echoes, grid, error));
    pass->refusal = factors->refusal;
    pass->design = &factors->design;
    pass->blocking = factors->stack.blocking;
    pass->merge_levels = factors->stack.count;
    if (!pass->refusal)
        imf_task_record(request->task, imf_pass_work(pass, 0), request->design.backproject_device,
                        start_ms, imf_now_ms() - start_ms);
    return IMF_OK;
}

static void release(void *factors) {
    imf_factorization_free(factors);
}

static void describe(const imf_pass *pass, imf_text *text) {
    imf_factorization_describe(pass->detail, text);
}

static imf_status place_nodes(imf_queue *queue, const imf_level *level, size_t pulses,
                              imf_merged *target, imf_error *error) {
    const size_t nodes = (size_t)level->run.count;
    IMF_TRY(imf_queue_alloc(queue, &target->profiles,
                            level->batch * imf_level_tile_bytes(level) +
                                IMF_PROFILE_PADDING * sizeof(imf_complex),
                            error));
    if (target->spans)
        IMF_TRY(imf_queue_alloc(queue, &target->weights,
                                level->batch * (size_t)level->most_nodes * sizeof(float), error));
    IMF_TRY(imf_queue_place(queue, &target->reaches, pulses * sizeof(imf_interval), error));
    IMF_TRY(imf_queue_place(queue, &target->beams, nodes * sizeof(imf_beam), error));
    return imf_queue_place(queue, &target->nodes, nodes * sizeof(imf_pulse), error);
}

/* The projector has placed the leaves. */
static imf_status place_level(factorizer *self, int depth, imf_error *error) {
    const imf_level *level = &self->factors->stack.levels[depth];
    const imf_layer *layer = &self->factors->tree.layers[depth];
    const size_t pulses = self->factors->design.echoes->pulse_count;
    imf_queue *queue = self->projector->queue;
    imf_merge *merge = &self->merges[depth];
    imf_merged *target = &merge->target;
    merge->pulse_guides = level->pulse_guides;
    merge->node_guides = level->node_guides;
    merge->parent_of = layer->parent_of;
    *target = (imf_merged){depth ? layer->tiles : merge->constants.tiles,
                           depth ? layer->spans : merge->constants.spans,
                           layer->count,
                           level->run.nodes,
                           depth ? NULL : level->run.beams,
                           level->reaches,
                           level->most_nodes,
                           self->factors->bistatic_nodes,
                           level->shape};
    IMF_TRY(imf_queue_place(queue, &merge->pulse_guides, pulses * sizeof(imf_guide), error));
    if (level->node_guides)
        IMF_TRY(imf_queue_place(queue, &merge->node_guides,
                                (size_t)level[1].run.count * sizeof(imf_guide), error));
    IMF_TRY(imf_queue_place(queue, &merge->parent_of, layer->count * sizeof(int), error));
    if (depth > 0) {
        IMF_TRY(imf_queue_place(queue, &target->tiles, layer->count * sizeof(imf_tile), error));
        IMF_TRY(imf_queue_place(queue, &target->spans, layer->count * sizeof(imf_span), error));
    }
    return place_nodes(queue, level, pulses, target, error);
}

static imf_status begin(imf_pass_state *state, imf_error *error) {
    const imf_pass *pass = state->pass;
    factorizer *self = state->own;
    *self = (factorizer){pass->detail, &state->projector};
    IMF_TRY(imf_projector_init(&state->projector, pass->design, state->queue,
                               pass->blocking.block_pulses, 0, error));
    const imf_merge_taps *taps = self->factors->stack.taps;
    IMF_TRY(imf_queue_place(state->queue, &taps, sizeof *taps, error));
    for (int depth = 0; depth < self->factors->stack.count; depth++) {
        self->merges[depth] = (imf_merge){state->projector.constants, taps};
        IMF_TRY(place_level(self, depth, error));
    }
    self->merges[0].constants.model = self->factors->node_model;
    return IMF_OK;
}

/* Narrows each level to the nodes that the block's pulses reach. */
static void narrow_to_block(const factorizer *self, const imf_pulse_block *block, size_t first,
                            imf_merge *merges) {
    /* A rehearsal has no pulses. */
    const imf_interval pulses = {(int)first, (int)(first + IMF_MAX(block->count, 1))};
    for (int depth = 0; depth < self->factors->stack.count; depth++) {
        const imf_interval nodes =
            imf_nodes_reached(self->factors->stack.levels[depth].reaches, pulses);
        imf_merge *merge = &merges[depth];
        *merge = self->merges[depth];
        merge->pulses = *block;
        merge->pulses.first = first;
        merge->target.most_nodes = IMF_MIN(merge->target.most_nodes, nodes.end - nodes.first);
    }
}

/* Backprojects the pulses that see only a part of each leaf. */
static imf_status add_edges(const factorizer *self, const imf_merge *merge, imf_error *error) {
    imf_projector edges = *self->projector;
    edges.constants.tiles = merge->target.tiles;
    edges.constants.spans = merge->target.spans;
    edges.constants.tile_count = merge->target.tile_count;
    return imf_projector_add(&edges, &merge->pulses, error);
}

static imf_status run_merge(const factorizer *self, const imf_merge *merge, bool leaves,
                            imf_error *error) {
    const imf_projector *projector = self->projector;
    const imf_queue *queue = projector->queue;
    if (queue->device == IMF_GPU) {
        IMF_TRY(imf_merge_gpu(merge, &queue->stream, error));
        if (leaves)
            IMF_TRY(imf_project_leaves_gpu(merge, &projector->sums, &queue->stream, error));
    } else if (leaves) {
        imf_merge_and_project_cpu(
            merge, &projector->sums, queue->isa,
            (int)IMF_MIN((size_t)queue->threads, self->factors->stack.levels[0].batch));
    } else {
        imf_merge_cpu(merge, queue->isa, queue->threads);
    }
    if (leaves && merge->target.spans)
        IMF_TRY(add_edges(self, merge, error));
    return queue->device == IMF_GPU ? IMF_OK : imf_run_poll(queue->task->run, error);
}

/* Cuts the tiles that are left into batches of equal size. A short block reaches few nodes, so more
 * tiles share the level's room. */
static size_t batch_size(const factorizer *self, int depth, int nodes, size_t left) {
    const size_t leaves_between_polls = 4096;
    const imf_level *level = &self->factors->stack.levels[depth];
    const size_t room = level->batch * (size_t)IMF_MAX(level->most_nodes, 1);
    const size_t most = depth == 0 && self->projector->queue->device == IMF_CPU
                            ? leaves_between_polls
                            : room / (size_t)IMF_MAX(nodes, 1);
    return IMF_DIV_UP(left, IMF_DIV_UP(left, most));
}

/* Depth first, a batch of tiles at a time, so that each level needs room for one batch. */
static imf_status merge_block(const factorizer *self, const imf_pulse_block *block, size_t first,
                              imf_error *error) {
    const imf_factorization *factors = self->factors;
    const int top = factors->stack.count - 1;
    imf_merge merges[IMF_MOST_LEVELS];
    size_t next[IMF_MOST_LEVELS] = {0}, end[IMF_MOST_LEVELS] = {0};
    narrow_to_block(self, block, first, merges);
    end[top] = factors->tree.layers[top].count;
    for (int depth = top; depth <= top;) {
        if (next[depth] == end[depth]) {
            depth++;
            continue;
        }
        const size_t tile = next[depth];
        imf_merge batch = merges[depth];
        batch.parent_of += tile;
        const size_t count = batch_size(self, depth, batch.target.most_nodes, end[depth] - tile);
        batch.target = imf_merged_from(&batch.target, tile, count);
        next[depth] += batch.target.tile_count;
        IMF_TRY(run_merge(self, &batch, depth == 0, error));
        if (depth == 0)
            continue;
        end[depth - 1] = (size_t)factors->tree.layers[depth].first_child[next[depth]];
        depth--;
        merges[depth].parents = batch.target;
        merges[depth].first_parent = (int)tile;
    }
    return IMF_OK;
}

static imf_status add(imf_pass_state *state, const imf_pulse_block *block, size_t first,
                      imf_error *error) {
    IMF_TRY(imf_queue_begin(state->queue, error));
    IMF_TRY(merge_block(state->own, block, state->pass->first_pulse + first, error));
    return imf_queue_end(state->queue, imf_pass_work(state->pass, block->count), error);
}

const imf_method imf_method_factorized = {
    "factorized",      plan, release, describe, begin, add, sizeof(imf_factorization),
    sizeof(factorizer)};
