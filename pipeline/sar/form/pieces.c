#include "pipeline/sar/form/pieces.h"

#include "kernels/sar/backproject/backproject.h"

static void narrow(imf_axis *axis, size_t first, size_t fitting) {
    axis->first = imf_axis_at(*axis, first);
    axis->count = IMF_CLAMP(fitting, 1, axis->count - first);
}

/* Rounds down to a multiple of `unit` that also is whole tiles, where there is room for that. */
static size_t whole_tiles(size_t count, size_t unit) {
    const size_t tiles = unit * IMF_PLANE_GPU_ROWS, step = count > tiles ? tiles : unit;
    return IMF_MAX(count / step, 1) * step;
}

size_t imf_piece_points(const imf_grid *grid, size_t most_points, size_t row_multiple) {
    const size_t row = grid->x.count, layer = row * grid->y.count;
    if (most_points >= imf_grid_points(grid))
        return most_points;
    if (most_points >= layer)
        return whole_tiles(most_points / layer, 1) * layer;
    if (most_points >= row || row_multiple > 0)
        return IMF_MIN(whole_tiles(most_points / row, IMF_MAX(row_multiple, 1)) * row, layer);
    return whole_tiles(most_points, 1);
}

imf_grid imf_grid_piece(const imf_grid *grid, size_t first, size_t most_points) {
    const size_t row = grid->x.count, layer = row * grid->y.count;
    imf_grid piece = *grid;
    narrow(&piece.z, first / layer, most_points / layer);
    narrow(&piece.y, first % layer / row, most_points / row);
    narrow(&piece.x, first % row, most_points);
    if (piece.heights)
        piece.heights += first % layer;
    if (piece.voxels)
        piece.voxels += 3 * first;
    return piece;
}
