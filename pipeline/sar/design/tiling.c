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

/* These three work in the grid's own coordinates. */
static void bound_plane(const imf_tiling *tiling, const imf_grid *grid, imf_tile *tile) {
    const int rows = tiling->full_rows ? tiling->size[1] : tile->size[1];
    tile->middle[0] = (short)(IMF_ROUND_UP(tile->size[0], IMF_PLANE_PATCH_SIDE) / 2);
    tile->middle[1] = (short)(IMF_ROUND_UP(rows, IMF_PLANE_PATCH_SIDE) / 2);
    for (int axis = 0; axis < 3; axis++) {
        const imf_axis along = axis_of(grid, axis);
        const int middle = axis < 2 ? tile->middle[axis] : 0;
        tile->centre[axis] = imf_axis_at(along, (size_t)(tile->first[axis] + middle));
        tile->half[axis] = (float)(fabs(along.step) * middle);
    }
}

static void bound_box(const imf_grid *grid, imf_tile *tile) {
    double low = grid->heights ? INFINITY : 0, high = -low;
    for (int row = 0; grid->heights && row < tile->size[1]; row++) {
        const double *heights =
            grid->heights + imf_cell_pixel(grid, tile, imf_tile_cell(tile, 0, row, 0));
#pragma omp simd reduction(min : low) reduction(max : high)
        for (int column = 0; column < tile->size[0]; column++) {
            low = IMF_MIN(low, heights[column]);
            high = IMF_MAX(high, heights[column]);
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        const imf_axis along = axis_of(grid, axis);
        const double half = along.step * (tile->size[axis] - 1) / 2;
        tile->centre[axis] = imf_axis_at(along, (size_t)tile->first[axis]) + half +
                             (axis == 2 ? (low + high) / 2 : 0);
        tile->half[axis] = (float)(fabs(half) + (axis == 2 ? (high - low) / 2 : 0));
    }
    tile->middle[0] = (short)(tile->size[0] / 2);
    tile->middle[1] = (short)(tile->size[1] / 2);
}

static void bound_list(const imf_backprojection *constants, imf_tile *tile) {
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (int column = 0; column < tile->size[0]; column++) {
        double at[3];
        imf_cell_point(constants, tile, imf_tile_cell(tile, column, 0, 0), at);
        for (int axis = 0; axis < 3; axis++) {
            low[axis] = IMF_MIN(low[axis], at[axis]);
            high[axis] = IMF_MAX(high[axis], at[axis]);
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        tile->centre[axis] = (low[axis] + high[axis]) / 2;
        tile->half[axis] = (float)((high[axis] - low[axis]) / 2);
    }
}

/* Takes the bounds to the pulses' frame. */
static void warp_bounds(const imf_scene_warp *warp, imf_tile *tile) {
    const double x = tile->centre[0], y = tile->centre[1], z = tile->centre[2];
    const double dx = tile->half[0], dy = tile->half[1], dz = tile->half[2];
    for (int axis = 0; axis < 3; axis++) {
        const imf_quadratic surface = imf_polynomial_near(&warp->surface[axis], x, y);
        const imf_quadratic up = imf_polynomial_near(&warp->up[axis], x, y);
        const double second_order = fabs(surface.xx) * dx * dx + fabs(surface.xy) * dx * dy +
                                    fabs(surface.yy) * dy * dy +
                                    (fabs(up.x) * dx + fabs(up.y) * dy) * dz;
        tile->centre[axis] = surface.value + z * up.value;
        tile->half[axis] =
            (float)(fabs(surface.x + z * up.x) * dx + fabs(surface.y + z * up.y) * dy +
                    fabs(up.value) * dz + 2 * second_order);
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
    else if (constants->grid.voxels)
        bound_list(constants, &tile);
    else
        bound_box(&constants->grid, &tile);
    if (constants->grid.warp)
        warp_bounds(constants->grid.warp, &tile);
    const double half[3] = {tile.half[0], tile.half[1], tile.half[2]};
    tile.radius = (float)sqrt(half[0] * half[0] + half[1] * half[1] + half[2] * half[2]);
    return tile;
}
