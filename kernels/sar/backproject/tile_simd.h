/* What the CPU holds while it works on one tile. */
#ifndef IMF_KERNELS_SAR_TILE_SIMD_H
#define IMF_KERNELS_SAR_TILE_SIMD_H

#include "kernels/sar/backproject/lookup_simd.h"
#include "kernels/sar/backproject/models.h"

enum {
    MOST_SLOTS = IMF_PLANE_WIDTH * IMF_PLANE_CPU_ROWS,
    MOST_VECTORS = MOST_SLOTS / IMF_LANES,
    MOST_STAGED_BINS = 768
};

typedef struct {
    vfloat x, y, z, n;
} offset_vector;

/* In a plane model each vector is a compact patch of pixels, so that its bins lie close together.
 * Patches go down the rows before they go across, and may reach beyond the tile's size. */
typedef struct {
    int width, width_log2, height;    /* of a patch */
    int across, down;                 /* patches in the tile */
    vfloat i, j;                      /* of the first patch */
    uint8_t corners[MOST_VECTORS][2]; /* the first column and row of each */
} patch_layout;

typedef struct {
    const imf_backprojection *constants;
    const imf_tile *tile;
    imf_chart chart;
    int vectors;
    patch_layout patches;
    place_batch places;
    vcomplex sums[MOST_VECTORS];
    /* See staged_simd.h. */
    float staged[8][MOST_STAGED_BINS + 3 * IMF_LANES], rounders[2 * MOST_STAGED_BINS];

    /* The coverage is the sum of a cubic in the pixel indices and of a value for each point. */
    double common_coverage[IMF_CUBIC_TERMS];
    vfloat run_coverage[MOST_VECTORS], weights[MOST_VECTORS];
    bool has_run_coverage;

    /* These are filled when they are first needed. */
    bool has_offsets, has_positions;
    offset_vector offsets[MOST_VECTORS];
    double positions[3][MOST_SLOTS];
    imf_dwell_times times[MOST_SLOTS];
    double coverage[MOST_SLOTS];  /* by exact pairs */
    uint32_t indices[MOST_SLOTS]; /* in the image, outside the plane models */
} tile_work;

/* A fast pair's profile, and how a bin counted from the centre bin becomes a tap in it. */
typedef struct {
    const imf_complex *bins;
    float weight;
    int32_t centre_tap, wrap_mask;
    size_t readable;       /* bins from its start to the end of the block's padding */
    const vfloat *weights; /* NULL, or one for each point */
    const float *cubic;    /* NULL, or the weights as a cubic in the pixel indices */
} profile_view;

IMF_INLINE imf_cell cell_in(const tile_work *work, int slot) {
    if (!imf_is_plane_model(work->constants->model))
        return imf_tile_slot(work->constants, work->tile, slot);
    const patch_layout *patches = &work->patches;
    const int vector = slot / IMF_LANES, lane = slot % IMF_LANES;
    return imf_tile_cell(work->tile, patches->corners[vector][0] + (lane & (patches->width - 1)),
                         patches->corners[vector][1] + (lane >> patches->width_log2), 0);
}

#endif
