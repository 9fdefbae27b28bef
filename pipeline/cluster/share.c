#include "pipeline/cluster/share.h"

static imf_status read_share(void *source, size_t first, size_t count, imf_complex *samples,
                             imf_error *error) {
    const imf_share *self = source;
    const imf_echoes *all = self->whole->design->echoes;
    IMF_TRY(self->watch(self->watcher, error));
    return all->read(all->source, self->pulses.first + first, count, samples, error);
}

static void narrow_pulses(imf_share *self, imf_share_range pulses) {
    const imf_echoes *all = self->whole->design->echoes;
    const imf_pulse_block block = imf_block_of(all, pulses.first, pulses.count, NULL);
    self->pulses = pulses;
    self->echoes = *all;
    self->echoes.pulse_count = pulses.count;
    self->echoes.pulses = block.pulses;
    self->echoes.couplings = block.couplings;
    self->echoes.beams = block.beams;
    self->echoes.read = read_share;
    self->echoes.source = self;
    self->design.echoes = &self->echoes;
}

/* Cuts an axis down to what lies from the first tile to the last, and gives the points dropped
 * before them. */
static size_t trim_axis(imf_axis *along, int axis, imf_tile *tiles, size_t count) {
    const int64_t dropped = tiles[0].first[axis];
    for (size_t i = 0; i < count; i++)
        tiles[i].first[axis] -= dropped;
    along->first = imf_axis_at(*along, (size_t)dropped);
    along->count = (size_t)(tiles[count - 1].first[axis] + tiles[count - 1].size[axis]);
    return (size_t)dropped;
}

/* The sums are kept only for the layers, or the rows, that the tiles lie in. A list's points are
 * scattered over it, so it stays whole. */
static imf_status narrow_tiles(imf_share *self, imf_share_range range, imf_error *error) {
    imf_backprojection *constants = &self->design.backprojection;
    imf_grid *grid = &constants->grid;
    imf_tile *tiles = NULL;
    IMF_TRY(imf_arena_alloc(&self->arena, IMF_ON_HOST, &tiles, range.count * sizeof *tiles, error));
    for (size_t i = 0; i < range.count; i++)
        tiles[i] = constants->tiles[range.first + i];
    constants->tiles = tiles;
    constants->tile_count = range.count;
    trim_axis(&grid->z, 2, tiles, range.count);
    if (tiles[range.count - 1].first[2] > 0)
        return IMF_OK;
    const size_t rows = trim_axis(&grid->y, 1, tiles, range.count);
    if (grid->heights)
        grid->heights += rows * grid->x.count;
    return IMF_OK;
}

static imf_status hold_buffers(imf_share *self, imf_error *error) {
    const size_t points = imf_grid_points(&self->design.backprojection.grid);
    imf_arena *arena = &self->arena;
    self->image = self->whole_image;
    if (self->rank > 0 || self->split.by_blocks)
        IMF_TRY(
            imf_arena_alloc(arena, IMF_ON_HOST, &self->image, points * sizeof(imf_complex), error));
    if (self->echoes.beams && !self->split.by_blocks)
        IMF_TRY(
            imf_arena_alloc(arena, IMF_ON_HOST, &self->coverage, points * sizeof(double), error));
    return imf_arena_alloc(arena, IMF_ON_HOST, &self->transfer, IMF_TRANSFER_BYTES, error);
}

static size_t count_points(const imf_backprojection *constants) {
    size_t points = 0;
    for (size_t i = 0; i < constants->tile_count; i++) {
        const int *size = constants->tiles[i].size;
        points += (size_t)size[0] * (size_t)size[1] * (size_t)size[2];
    }
    return points;
}

static imf_status run_pass(const imf_share *self, const imf_pass *part, imf_executor **executor,
                           imf_error *error) {
    IMF_TRY(imf_executor_create(executor, self->task, part, error));
    IMF_TRY(imf_executor_stream(*executor, self->image, self->progress, error));
    if (self->coverage)
        IMF_TRY(imf_executor_take_coverage(*executor, self->coverage, error));
    return imf_executor_finish(*executor, self->image, error);
}

imf_status imf_share_form(imf_share *self, imf_error *error) {
    if (self->rank >= self->split.ranks)
        return IMF_OK;
    const imf_share_range range = imf_split_range(&self->split, self->rank);
    self->design = *self->whole->design;
    const imf_share_range all = {0, self->design.echoes->pulse_count};
    narrow_pulses(self, self->split.by_blocks ? all : range);
    if (self->split.by_blocks)
        IMF_TRY(narrow_tiles(self, range, error));
    IMF_TRY(hold_buffers(self, error));
    imf_pass part = *self->whole;
    part.design = &self->design;
    part.first_pulse = self->pulses.first;
    part.points = self->split.by_blocks ? count_points(&self->design.backprojection) : part.points;
    part.blocking.block_pulses = IMF_MIN(part.blocking.block_pulses, self->pulses.count);
    imf_executor *executor;
    const imf_status status = run_pass(self, &part, &executor, error);
    imf_executor_destroy(executor);
    return status;
}

void imf_share_free(imf_share *share) {
    imf_arena_free(&share->arena);
}
