/* Gains on the corrected picture: the gain maps and the vignette that a DNG lists after its warp,
 * and then its gain table. base/raw_frame.h defines them. */
#ifndef IMF_KERNELS_RAW_GAIN_GAIN_H
#define IMF_KERNELS_RAW_GAIN_GAIN_H

#include "kernels/raw/color/color.h"
#include "kernels/raw/linearize/shading.h"

/* The gain table's values, and those of all the maps, one after the other. */
enum { IMF_TABLE_GAIN_TABLE, IMF_TABLE_LATE_MAPS };

/* Pixel i lies at node origin + i * step, held within 0 and `last`. */
typedef struct {
    float origin, step, last;
} imf_node_axis;

typedef struct {
    imf_node_axis x, y;
    int depth; /* values at each node; 0 without a grid */
} imf_node_grid;

typedef struct {
    imf_node_grid grid;
    float left, top, right, bottom; /* the first pixels that it changes, and those after the last */
    int first_plane, end_plane;
    int offset; /* of its values in their table */
} imf_late_map;

typedef struct {
    imf_highlights highlights; /* they are rebuilt first, since gains move the clipping levels */
    float white;               /* where the maps and the radial gain clip */
    int map_count;
    imf_late_map maps[IMF_GAIN_MAPS_MAX];
    imf_radial_gain radial;
    imf_node_grid table;
    float to_prophoto[3][4];
    float weights[5]; /* the baseline exposure included */
    float gamma;
} imf_gain_constants;

IMF_BEGIN_C
IMF_SIMD_DECLARE(imf_raw_cpu_fn, imf_gain);
IMF_RAW_GPU_KERNEL(imf_gain_gpu);
IMF_END_C

#endif
