/* The points of a tile, and their running sums. */
#ifndef IMF_KERNELS_SAR_TILE_H
#define IMF_KERNELS_SAR_TILE_H

#include "kernels/sar/backproject/backproject.h"

/* A grid is formed in pieces of fewer points than this, so indices fit 32 bits. */
#define IMF_NO_POINT UINT32_MAX

/* A column, a row and a layer of a tile. */
typedef struct {
    int at[3];
    bool real; /* false beyond the tile's size, where the nearest real cell stands in */
} imf_cell;

IMF_INLINE imf_cell imf_tile_cell(const imf_tile *tile, int column, int row, int layer) {
    const imf_cell cell = {{IMF_MIN(column, tile->size[0] - 1), IMF_MIN(row, tile->size[1] - 1),
                            IMF_MIN(layer, tile->size[2] - 1)},
                           column < tile->size[0] && row < tile->size[1] && layer < tile->size[2]};
    return cell;
}

/* The index in a layer of the image. */
IMF_INLINE size_t imf_cell_pixel(const imf_grid *grid, const imf_tile *tile, imf_cell cell) {
    return (size_t)(tile->first[1] + cell.at[1]) * grid->x.count +
           (size_t)(tile->first[0] + cell.at[0]);
}

/* The index in the image. */
IMF_INLINE size_t imf_cell_index(const imf_backprojection *constants, const imf_tile *tile,
                                 imf_cell cell) {
    const imf_grid *grid = &constants->grid;
    const size_t pixel = imf_cell_pixel(grid, tile, cell);
    return grid->voxels
               ? constants->order[pixel]
               : (size_t)(tile->first[2] + cell.at[2]) * grid->y.count * grid->x.count + pixel;
}

/* The point in the pulses' frame. */
IMF_INLINE void imf_cell_point(const imf_backprojection *constants, const imf_tile *tile,
                               imf_cell cell, double at[3]) {
    const imf_grid *grid = &constants->grid;
    if (grid->voxels) {
        for (int axis = 0; axis < 3; axis++)
            at[axis] = grid->voxels[3 * imf_cell_index(constants, tile, cell) + axis];
        return;
    }
    at[0] = imf_axis_at(grid->x, (size_t)(tile->first[0] + cell.at[0]));
    at[1] = imf_axis_at(grid->y, (size_t)(tile->first[1] + cell.at[1]));
    at[2] = imf_axis_at(grid->z, (size_t)(tile->first[2] + cell.at[2]));
    if (grid->heights)
        at[2] += grid->heights[imf_cell_pixel(grid, tile, cell)];
    imf_grid_warp(grid, at);
}

IMF_INLINE int imf_tile_patches(const imf_backprojection *constants, const imf_tile *tile,
                                int axis) {
    return ((tile->size[axis] - 1) >> constants->patch_log2[axis]) + 1;
}

/* Outside the plane models, a tile's points are numbered patch by patch, in slots. */
IMF_INLINE int imf_tile_slots(const imf_backprojection *constants, const imf_tile *tile) {
    return imf_tile_patches(constants, tile, 0) * imf_tile_patches(constants, tile, 1) *
           imf_tile_patches(constants, tile, 2) * IMF_PATCH_POINTS;
}

IMF_INLINE imf_cell imf_tile_slot(const imf_backprojection *constants, const imf_tile *tile,
                                  int slot) {
    const int *side = constants->patch_log2;
    const int across = imf_tile_patches(constants, tile, 0);
    const int down = imf_tile_patches(constants, tile, 1);
    const int patch = slot / IMF_PATCH_POINTS, inside = slot % IMF_PATCH_POINTS;
    const int column = (patch % across << side[0]) + (inside & ((1 << side[0]) - 1));
    const int row = (patch / across % down << side[1]) + (inside >> side[0] & ((1 << side[1]) - 1));
    const int layer = (patch / across / down << side[2]) + (inside >> (side[0] + side[1]));
    return imf_tile_cell(tile, column, row, layer);
}

/* Knuth's two-sum: `*lost` joins the term, and takes what the addition rounds away. */
IMF_INLINE float imf_add_keeping(float sum, float term, float *lost) {
    term += *lost;
    const float total = sum + term, taken = total - sum;
    *lost = (sum - (total - taken)) + (term - taken);
    return total;
}

IMF_INLINE void imf_sums_add(const imf_sums *sums, size_t index, float re, float im) {
    imf_complex sum = sums->image[index];
    if (sums->residue) {
        sum.re = imf_add_keeping(sum.re, re, &sums->residue[index].re);
        sum.im = imf_add_keeping(sum.im, im, &sums->residue[index].im);
    } else {
        sum.re += re;
        sum.im += im;
    }
    sums->image[index] = sum;
}

IMF_INLINE void imf_sums_normalise(const imf_sums *sums, size_t index, size_t points, int slices,
                                   double scale) {
    double re = 0, im = 0, coverage = 0;
    for (size_t at = index; at < points * (size_t)slices; at += points) {
        re += sums->image[at].re;
        im += sums->image[at].im;
        if (sums->coverage)
            coverage += sums->coverage[at];
    }
    if (sums->coverage)
        scale = coverage != 0 ? scale / coverage : 0;
    sums->image[index].re = (float)(re * scale);
    sums->image[index].im = (float)(im * scale);
}

#endif
