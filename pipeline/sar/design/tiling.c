#include "pipeline/sar/design/tiling.h"

#include <math.h>

#include "kernels/sar/backproject/tile.h"

static imf_axis axis_of(const imf_grid *grid, int axis) {
    return axis == 0 ? grid->x : axis == 1 ? grid->y : grid->z;
}

imf_tiling imf_tiling_for_plane(bool on_gpu) {
    return (imf_tiling){{IMF_PLANE_WIDTH, on_gpu ? IMF_PLANE_GPU_ROWS : IMF_PLANE_CPU_ROWS, 1},
                        .plane = true,
                        .full_rows = on_gpu};
}

size_t imf_tiling_count(const imf_tiling *tiling, const imf_grid *grid) {
    size_t count = 1;
    for (int axis = 0; axis < 3; axis++)
        count *= IMF_DIV_UP(axis_of(grid, axis).count, (size_t)tiling->size[axis]);
    return count;
}

/* Doubles, `times` over, the side that is shortest in metres among those with room to grow. */
static void grow_box(const imf_grid *grid, int sides_log2[3], int times) {
    while (times-- > 0) {
        int chosen = 0;
        double shortest = INFINITY;
        for (int axis = 0; axis < 3; axis++) {
            const imf_axis along = axis_of(grid, axis);
            const double side = ldexp(fabs(along.step), sides_log2[axis]);
            if (along.count > (size_t)1 << sides_log2[axis] && side < shortest) {
                shortest = side;
                chosen = axis;
            }
        }
        sides_log2[chosen]++;
    }
}

static double diagonal_of(const imf_grid *grid, const int size[3]) {
    double squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        const imf_axis along = axis_of(grid, axis);
        const double side =
            along.count > 1 ? along.step * fmin(size[axis], (double)along.count) : 0;
        squared += side * side;
    }
    return sqrt(squared);
}

/* Fewer tiles are better, and so are shorter ones: they have fewer bins and smaller errors. */
static double cost_of(const imf_tiling *tiling, const imf_grid *grid, double compact_diagonal) {
    const double stretch = diagonal_of(grid, tiling->size) / (compact_diagonal + 1e-300);
    return (double)imf_tiling_count(tiling, grid) * (1 + 0.2 * stretch * stretch);
}

imf_tiling imf_tiling_for_points(const imf_grid *grid, int points) {
    const int patch_bits = __builtin_ctz(IMF_PATCH_POINTS);
    imf_tiling best = {{points, 1, 1}, {patch_bits}};
    if (grid->voxels)
        return best;
    int sides[3] = {0}, patch[3];
    grow_box(grid, sides, patch_bits);
    for (int axis = 0; axis < 3; axis++)
        patch[axis] = 1 << (best.patch_log2[axis] = sides[axis]);
    grow_box(grid, sides, __builtin_ctz((unsigned)points) - patch_bits);
    for (int axis = 0; axis < 3; axis++)
        best.size[axis] = 1 << sides[axis];
    const double compact = diagonal_of(grid, best.size);
    imf_tiling trial = best;
    int *size = trial.size;
    for (size[0] = patch[0]; size[0] * patch[1] * patch[2] <= points; size[0] += patch[0]) {
        for (size[1] = patch[1]; size[0] * size[1] * patch[2] <= points; size[1] += patch[1]) {
            size[2] = points / (size[0] * size[1]) / patch[2] * patch[2];
            if (cost_of(&trial, grid, compact) < cost_of(&best, grid, compact))
                best = trial;
        }
    }
    return best;
}

static void bound_plane(const imf_tiling *tiling, const imf_grid *grid, imf_tile *tile) {
    const int rows = tiling->full_rows ? tiling->size[1] : tile->size[1];
    const int middle[3] = {tile->size[0] / 2, rows / 2, 0};
    for (int axis = 0; axis < 3; axis++) {
        const imf_axis along = axis_of(grid, axis);
        tile->centre[axis] = imf_axis_at(along, (size_t)(tile->first[axis] + middle[axis]));
        tile->half[axis] = (float)(fabs(along.step) * middle[axis]);
    }
}

/* On a regular grid the corners are enough. */
static void bound_points(const imf_backprojection *constants, imf_tile *tile) {
    const bool regular = !constants->grid.heights && !constants->grid.voxels;
    int step[3];
    double low[3], high[3];
    for (int axis = 0; axis < 3; axis++) {
        step[axis] = regular || axis == 2 ? IMF_MAX(tile->size[axis] - 1, 1) : 1;
        low[axis] = INFINITY;
        high[axis] = -INFINITY;
    }
    for (int layer = 0; layer < tile->size[2]; layer += step[2]) {
        for (int row = 0; row < tile->size[1]; row += step[1]) {
            for (int column = 0; column < tile->size[0]; column += step[0]) {
                const imf_point point = imf_tile_point(constants, tile, column, row, layer);
                for (int axis = 0; axis < 3; axis++) {
                    low[axis] = IMF_MIN(low[axis], point.at[axis]);
                    high[axis] = IMF_MAX(high[axis], point.at[axis]);
                }
            }
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        tile->centre[axis] = (low[axis] + high[axis]) / 2;
        tile->half[axis] = (float)((high[axis] - low[axis]) / 2);
    }
}

imf_tile imf_tiling_tile(const imf_tiling *tiling, const imf_backprojection *constants,
                         size_t index) {
    imf_tile tile = {0};
    for (int axis = 0; axis < 3; axis++) {
        const size_t count = axis_of(&constants->grid, axis).count;
        const size_t size = (size_t)tiling->size[axis], tiles = IMF_DIV_UP(count, size);
        tile.first[axis] = (int64_t)(index % tiles * size);
        tile.size[axis] = (int)IMF_MIN(size, count - (size_t)tile.first[axis]);
        index /= tiles;
    }
    if (tiling->plane)
        bound_plane(tiling, &constants->grid, &tile);
    else
        bound_points(constants, &tile);
    tile.radius = hypotf(hypotf(tile.half[0], tile.half[1]), tile.half[2]);
    return tile;
}
