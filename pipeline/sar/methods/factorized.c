/* Factorized backprojection: pulses are merged level by level, for ever smaller tiles. */
#include <omp.h>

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

/* Pulses that see only a part of a leaf are backprojected directly. */
static imf_status add_edges(const factorizer *self, const imf_merge *leaves, int threads,
                            imf_error *error) {
    if (!leaves->target.spans)
        return IMF_OK;
    imf_projector edges = *self->projector;
    edges.constants.tiles = leaves->target.tiles;
    edges.constants.spans = leaves->target.spans;
    edges.constants.tile_count = leaves->target.tile_count;
    return imf_projector_add(&edges, &leaves->pulses, threads, error);
}

static imf_status run_on_gpu(const factorizer *self, const imf_merge *merge, bool leaves,
                             imf_error *error) {
    const imf_gpu_stream *stream = &self->projector->queue->stream;
    const imf_sums *sums = &self->projector->sums;
    IMF_TRY(imf_merge_gpu(merge, stream, error));
    if (!leaves)
        return IMF_OK;
    IMF_TRY(imf_project_leaves_gpu(merge, sums, stream, error));
    return add_edges(self, merge, 0, error);
}

static void run_on_cpu(const factorizer *self, const imf_merge *merge, bool leaves, int threads) {
    const imf_isa isa = self->projector->queue->isa;
    const imf_sums *sums = &self->projector->sums;
    if (!leaves) {
        imf_merge_cpu(merge, isa, threads);
        return;
    }
    imf_merge_and_project_cpu(merge, sums, isa,
                              (int)IMF_MIN((size_t)threads, self->factors->stack.levels[0].batch));
    imf_error unused;
    (void)add_edges(self, merge, threads, &unused);
}

/* A level's merge for some of its tiles. */
static imf_merge merge_for(const imf_merge *all, size_t first, size_t count) {
    imf_merge some = *all;
    some.parent_of += first;
    some.target = imf_merged_from(&all->target, first, count);
    return some;
}

/* The threads that can each take a parent of leaves on their own, or 0 if that would idle some. */
static int lone_workers(const factorizer *self, size_t parents) {
    const imf_queue *queue = self->projector->queue;
    const imf_level *levels = self->factors->stack.levels;
    const size_t threads = (size_t)queue->threads;
    const bool suits = queue->device == IMF_CPU && parents >= 3 * threads &&
                       threads <= IMF_MIN(levels[0].batch, levels[1].batch);
    return suits ? queue->threads : 0;
}

/* Each thread takes a parent of leaves through both of the last levels, in buffers of its own. So
 * the nodes stay in its cache, and it need not wait for the others. */
static void run_last_levels(const factorizer *self, const imf_merge *merges, size_t first,
                            size_t count, int threads) {
    const int *first_child = self->factors->tree.layers[1].first_child;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (size_t tile = first; tile < first + count; tile++) {
        imf_merge parent = merge_for(&merges[1], tile, 1);
        imf_merge leaves = merge_for(&merges[0], (size_t)first_child[tile],
                                     (size_t)(first_child[tile + 1] - first_child[tile]));
        imf_merged_use_room(&parent.target, (size_t)omp_get_thread_num());
        imf_merged_use_room(&leaves.target, (size_t)omp_get_thread_num());
        leaves.parents = parent.target;
        leaves.first_parent = (int)tile;
        run_on_cpu(self, &parent, false, 1);
        run_on_cpu(self, &leaves, true, 1);
    }
}

/* The most tiles of a batch. A short block reaches few nodes, so more tiles share a level's room.
 * Where each thread has buffers of its own, batches only set how often the run is polled. */
static size_t most_tiles(const factorizer *self, const imf_merge *merges, int depth, bool alone) {
    const imf_queue *queue = self->projector->queue;
    const imf_level *level = &self->factors->stack.levels[depth];
    if (alone || (depth == 0 && queue->device == IMF_CPU))
        return (alone ? 64 : 1024) * (size_t)queue->threads;
    return level->batch * (size_t)IMF_MAX(level->most_nodes, 1) /
           (size_t)IMF_MAX(merges[depth].target.most_nodes, 1);
}

/* Works on a level's next batch of at most `left` tiles. It gives the batch's size, and says
 * whether the levels below are still to do. */
static imf_status run_batch(const factorizer *self, imf_merge *merges, int depth, size_t first,
                            size_t left, size_t *count, bool *descends, imf_error *error) {
    const imf_queue *queue = self->projector->queue;
    const int workers = depth == 1 ? lone_workers(self, left) : 0;
    *descends = depth > 0 && workers == 0;
    *count = IMF_DIV_UP(left, IMF_DIV_UP(left, most_tiles(self, merges, depth, workers > 0)));
    const imf_merge batch = merge_for(&merges[depth], first, *count);
    if (*descends) {
        merges[depth - 1].parents = batch.target;
        merges[depth - 1].first_parent = (int)first;
    }
    if (queue->device == IMF_GPU)
        return run_on_gpu(self, &batch, depth == 0, error);
    if (workers)
        run_last_levels(self, merges, first, *count, workers);
    else
        run_on_cpu(self, &batch, depth == 0, queue->threads);
    return imf_run_poll(queue->task->run, error);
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
        size_t count;
        bool descends;
        IMF_TRY(run_batch(self, merges, depth, tile, end[depth] - tile, &count, &descends, error));
        next[depth] += count;
        if (descends) {
            const int *first_child = factors->tree.layers[depth--].first_child;
            next[depth] = (size_t)first_child[tile];
            end[depth] = (size_t)first_child[tile + count];
        }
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
