#include "pipeline/sar/form/pieces.h"

#include "kernels/sar/backproject/backproject.h"

/* Narrows an axis to `fitting` of its points from `first` on; to whole tiles, where it can. */
static void narrow(imf_axis *axis, size_t first, size_t fitting) {
    const size_t left = axis->count - first, tile = IMF_PLANE_GPU_ROWS;
    axis->first = imf_axis_at(*axis, first);
    axis->count = fitting >= left  ? left
                  : fitting > tile ? fitting / tile * tile
                                   : IMF_MAX(fitting, 1);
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
