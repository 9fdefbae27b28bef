#include "pipeline/sar/factorized/factorizer.h"

static imf_status hold_level(imf_factorizer *self, int depth, imf_error *error) {
    const imf_ladder *ladder = &self->plan->ladder;
    const imf_level *level = &ladder->levels[depth];
    const imf_layer *layer = &self->plan->tree.layers[depth];
    const imf_gpu_stream *stream = self->projector->site.stream;
    const size_t sources = depth + 1 < ladder->count ? (size_t)level[1].run.count
                                                     : self->plan->design.echoes->pulse_count;
    imf_merge *merge = &self->merges[depth];
    imf_merged *target = &merge->target;
    imf_holdings *holdings = &self->holdings;
    merge->guides = level->run.guides;
    merge->parent_of = layer->parent_of;
    *target =
        (imf_merged){layer->tiles, layer->count, level->run.nodes, level->run.count, level->shape};
    IMF_TRY(imf_hold(holdings, stream ? IMF_ON_GPU : IMF_ON_HOST, &target->profiles,
                     level->batch * imf_level_tile_bytes(level), error));
    if (!stream)
        return IMF_OK;
    IMF_TRY(imf_hold_on_gpu(holdings, stream, &merge->guides, sources * sizeof(imf_guide), error));
    IMF_TRY(
        imf_hold_on_gpu(holdings, stream, &merge->parent_of, layer->count * sizeof(int), error));
    IMF_TRY(
        imf_hold_on_gpu(holdings, stream, &target->tiles, layer->count * sizeof(imf_tile), error));
    return imf_hold_on_gpu(holdings, stream, &target->nodes,
                           (size_t)level->run.count * sizeof(imf_pulse), error);
}

imf_status imf_factorizer_init(imf_factorizer *factorizer, const imf_factor_plan *plan,
                               const imf_projector *projector, imf_run *run, imf_error *error) {
    *factorizer = (imf_factorizer){plan, projector, run};
    const imf_merge_taps *taps = plan->ladder.taps;
    if (projector->site.stream)
        IMF_TRY(imf_hold_on_gpu(&factorizer->holdings, projector->site.stream, &taps, sizeof *taps,
                                error));
    for (int depth = 0; depth < plan->ladder.count; depth++) {
        factorizer->merges[depth] = (imf_merge){projector->constants, taps};
        IMF_TRY(hold_level(factorizer, depth, error));
    }
    return IMF_OK;
}

void imf_factorizer_free(imf_factorizer *factorizer) {
    imf_holdings_release(&factorizer->holdings);
}

/* Narrows each level to the nodes that the block's pulses reach. */
static void narrow_to_block(const imf_factorizer *self, const imf_pulse_block *block, size_t first,
                            imf_merge *merges) {
    imf_pulse_block sources = *block;
    sources.count = IMF_MAX(sources.count, 1); /* a rehearsal has no pulses */
    for (int depth = self->plan->ladder.count - 1; depth >= 0; depth--) {
        const imf_guide *guides = self->plan->ladder.levels[depth].run.guides + first;
        imf_merge *merge = &merges[depth];
        *merge = self->merges[depth];
        merge->pulses = sources;
        merge->guides += first;
        merge->first_node = guides[0].node;
        merge->target.nodes += merge->first_node;
        merge->target.node_count =
            guides[sources.count - 1].node + IMF_NODE_TAPS - merge->first_node;
        first = (size_t)merge->first_node;
        sources = (imf_pulse_block){.pulses = merge->target.nodes,
                                    .count = (size_t)merge->target.node_count};
    }
}

static imf_status run_merge(const imf_factorizer *self, const imf_merge *merge, bool leaves,
                            imf_error *error) {
    const imf_projector *projector = self->projector;
    const imf_engine_site *site = &projector->site;
    if (site->stream) {
        IMF_TRY(imf_merge_gpu(merge, site->stream, error));
        return leaves ? imf_project_leaves_gpu(&projector->constants, &merge->target,
                                               &projector->sums, site->stream, error)
                      : IMF_OK;
    }
    if (leaves)
        imf_merge_and_project_cpu(
            merge, self->plan->ladder.levels[0].refinement, &projector->sums, site->isa,
            (int)IMF_MIN((size_t)site->threads, self->plan->ladder.levels[0].batch));
    else
        imf_merge_cpu(merge, site->isa, site->threads);
    return imf_run_poll(self->run, error);
}

/* Cuts the tiles that are left into batches of equal size. */
static size_t batch_size(const imf_factorizer *self, int depth, size_t left) {
    const size_t leaves_between_polls = 4096;
    const size_t most = depth == 0 && !self->projector->site.stream
                            ? leaves_between_polls
                            : self->plan->ladder.levels[depth].batch;
    return IMF_DIV_UP(left, IMF_DIV_UP(left, most));
}

/* Depth first, a batch of tiles at a time, so that each level needs room for one batch. */
imf_status imf_factorizer_add(const imf_factorizer *factorizer, const imf_pulse_block *block,
                              size_t first, imf_error *error) {
    const imf_factor_plan *plan = factorizer->plan;
    const int top = plan->ladder.count - 1;
    imf_merge merges[IMF_MOST_LEVELS];
    size_t next[IMF_MOST_LEVELS] = {0}, end[IMF_MOST_LEVELS] = {0};
    narrow_to_block(factorizer, block, first, merges);
    end[top] = plan->tree.layers[top].count;
    for (int depth = top; depth <= top;) {
        if (next[depth] == end[depth]) {
            depth++;
            continue;
        }
        const size_t tile = next[depth];
        imf_merge batch = merges[depth];
        batch.target.tiles += tile;
        batch.parent_of += tile;
        batch.target.tile_count = batch_size(factorizer, depth, end[depth] - tile);
        next[depth] += batch.target.tile_count;
        IMF_TRY(run_merge(factorizer, &batch, depth == 0, error));
        if (depth == 0)
            continue;
        end[depth - 1] = (size_t)plan->tree.layers[depth].first_child[next[depth]];
        depth--;
        merges[depth].parents = batch.target;
        merges[depth].first_parent = (int)tile;
    }
    return IMF_OK;
}
