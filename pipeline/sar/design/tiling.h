/* Cutting a grid into tiles. */
#ifndef IMF_PIPELINE_SAR_DESIGN_TILING_H
#define IMF_PIPELINE_SAR_DESIGN_TILING_H

#include "kernels/sar/backproject/backproject.h"

typedef struct {
    int size[3];       /* of a whole tile */
    int patch_log2[3]; /* as in imf_backprojection */
    bool plane;        /* centres lie on pixels, for the plane model */
    bool full_rows;    /* every tile's bounds are for size[1] rows */
} imf_tiling;

imf_tiling imf_tiling_for_plane(bool on_gpu);
/* Compact tiles of at most `points`, a power of two, that leave few slots empty. */
imf_tiling imf_tiling_for_points(const imf_grid *grid, int points);

size_t imf_tiling_count(const imf_tiling *tiling, const imf_grid *grid);
/* `constants` gives the grid and, for a list, its order. */
imf_tile imf_tiling_tile(const imf_tiling *tiling, const imf_backprojection *constants,
                         size_t index);

#endif
