#include "pipeline/sar/factorized/tree.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "pipeline/sar/design/tiling.h"

enum { BRANCHING = 4, MANY_TILES = 256 };

static imf_status hold_layer(imf_layer *layer, const imf_grid *grid, imf_error *error) {
    layer->count = IMF_DIV_UP(grid->x.count, layer->side) * IMF_DIV_UP(grid->y.count, layer->side);
    layer->tiles = imf_host_alloc(layer->count, sizeof *layer->tiles);
    layer->parent_of = calloc(layer->count, sizeof *layer->parent_of);
    layer->first_child = calloc(layer->count + 1, sizeof *layer->first_child);
    return layer->tiles && layer->parent_of && layer->first_child ? IMF_OK : IMF_FAIL_MEMORY(error);
}

/* Leaves come with their bounds, and other tiles with only their place and size. */
static imf_tile tile_at(const imf_backprojection *constants, size_t side, size_t x, size_t y) {
    const imf_grid *grid = &constants->grid;
    const imf_tiling leaves = {{IMF_LEAF_SIDE, IMF_LEAF_SIDE, 1},
                               .plane = imf_is_plane_model(constants->model)};
    if (side == IMF_LEAF_SIDE)
        return imf_tiling_tile(&leaves, constants,
                               y / side * IMF_DIV_UP(grid->x.count, side) + x / side);
    return (imf_tile){
        .first = {(int64_t)x, (int64_t)y},
        .size = {(int)IMF_MIN(side, grid->x.count - x), (int)IMF_MIN(side, grid->y.count - y)}};
}

static void cut_up(imf_layer *above, imf_layer *layer, const imf_backprojection *constants,
                   int threads) {
    const int side = (int)layer->side;
    for (size_t i = 0; i < above->count; i++) {
        const int *size = above->tiles[i].size;
        above->first_child[i + 1] =
            above->first_child[i] + IMF_DIV_UP(size[0], side) * IMF_DIV_UP(size[1], side);
    }
#pragma omp parallel for num_threads(threads) if (layer->count > MANY_TILES)
    for (size_t i = 0; i < above->count; i++) {
        const imf_tile *parent = &above->tiles[i];
        int child = above->first_child[i];
        for (int y = 0; y < parent->size[1]; y += side) {
            for (int x = 0; x < parent->size[0]; x += side, child++) {
                layer->tiles[child] =
                    tile_at(constants, layer->side, (size_t)(parent->first[0] + x),
                            (size_t)(parent->first[1] + y));
                layer->parent_of[child] = (int)i;
            }
        }
    }
}

static void set_radius(imf_tile *tile) {
    tile->radius = hypotf(hypotf(tile->half[0], tile->half[1]), tile->half[2]);
}

static void enclose(imf_tile *box, const imf_tile *tiles, size_t count) {
    for (int axis = 0; axis < 3; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (size_t i = 0; i < count; i++) {
            low = IMF_MIN(low, tiles[i].centre[axis] - tiles[i].half[axis]);
            high = IMF_MAX(high, tiles[i].centre[axis] + tiles[i].half[axis]);
        }
        box->centre[axis] = (low + high) / 2;
        box->half[axis] = (float)((high - low) / 2);
    }
    set_radius(box);
}

static void find_largest(imf_layer *layer) {
    float *half = layer->largest.half;
    for (size_t i = 0; i < layer->count; i++)
        for (int axis = 0; axis < 3; axis++)
            half[axis] = IMF_MAX(half[axis], layer->tiles[i].half[axis]);
    set_radius(&layer->largest);
}

imf_status imf_tile_tree_create(imf_tile_tree *tree, const imf_backprojection *constants,
                                int threads, imf_error *error) {
    *tree = (imf_tile_tree){0};
    imf_layer *const leaves = tree->layers, *const top = leaves + IMF_MOST_LEVELS - 1;
    for (int depth = 0; depth < IMF_MOST_LEVELS; depth++) {
        leaves[depth].side = depth ? leaves[depth - 1].side * BRANCHING : IMF_LEAF_SIDE;
        IMF_TRY(hold_layer(&leaves[depth], &constants->grid, error));
    }
    const size_t across = IMF_DIV_UP(constants->grid.x.count, top->side);
    for (size_t i = 0; i < top->count; i++)
        top->tiles[i] =
            tile_at(constants, top->side, i % across * top->side, i / across * top->side);
    for (imf_layer *layer = top; layer > leaves; layer--)
        cut_up(layer, layer - 1, constants, threads);
    find_largest(leaves);
    for (imf_layer *layer = leaves + 1; layer <= top; layer++) {
        const int *first = layer->first_child;
#pragma omp parallel for num_threads(threads) if (layer->count > MANY_TILES)
        for (size_t i = 0; i < layer->count; i++)
            enclose(&layer->tiles[i], layer[-1].tiles + first[i],
                    (size_t)(first[i + 1] - first[i]));
        find_largest(layer);
    }
    enclose(&tree->whole, top->tiles, top->count);
    return IMF_OK;
}

void imf_tile_tree_free(imf_tile_tree *tree) {
    for (int depth = 0; depth < IMF_MOST_LEVELS; depth++) {
        free(tree->layers[depth].tiles);
        free(tree->layers[depth].spans);
        free(tree->layers[depth].parent_of);
        free(tree->layers[depth].first_child);
    }
    *tree = (imf_tile_tree){0};
}
