/* A tile's chart: its points as float32 offsets from its centre, and the dwell around that centre.
 * Whatever takes float64 or a whole polynomial is done here, once for the tile. */
#ifndef IMF_KERNELS_SAR_CHART_H
#define IMF_KERNELS_SAR_CHART_H

#include <math.h>

#include "kernels/sar/backproject/tile.h"

/* One coordinate of the offset, in i columns and j rows from the tile's middle pixel, and h metres
 * above that. */
typedef struct {
    double exact_step[2];
    float origin, step[2]; /* the factors of 1, i and j */
    float bend[3];         /* of i^2, ij and j^2 */
    float up[3];           /* of h, hi and hj */
    float sag;             /* the most that the bend adds inside the tile */
} imf_chart_axis;

typedef struct {
    imf_chart_axis axes[3];
    double middle_height; /* from the grid's heights */
    float layer_step;
    double dwell_centre;
    float duration, centre_slope[2], duration_slope[2]; /* in seconds, and seconds a metre */
} imf_chart;

/* Parts can be set side by side. The first three are the axes. */
enum { IMF_CHART_PARTS = 4 };

IMF_INLINE double imf_middle_height(const imf_grid *grid, const imf_tile *tile) {
    const imf_cell middle = {{tile->middle[0], tile->middle[1], 0}, true};
    return grid->heights ? grid->heights[imf_cell_pixel(grid, tile, middle)] : 0;
}

IMF_INLINE imf_chart_axis imf_chart_axis_of(const imf_grid *grid, const imf_tile *tile, int axis) {
    const double x = imf_axis_at(grid->x, (size_t)(tile->first[0] + tile->middle[0]));
    const double y = imf_axis_at(grid->y, (size_t)(tile->first[1] + tile->middle[1]));
    const double z = imf_axis_at(grid->z, (size_t)(tile->first[2] + tile->size[2] / 2)) +
                     imf_middle_height(grid, tile);
    const double dx = grid->x.step, dy = grid->y.step;
    imf_chart_axis own = {{axis == 0 ? dx : 0, axis == 1 ? dy : 0}};
    double middle = axis == 0 ? x : axis == 1 ? y : z;
    own.up[0] = axis == 2;
    if (grid->warp) {
        const imf_quadratic surface = imf_polynomial_near(&grid->warp->surface[axis], x, y);
        const imf_quadratic up = imf_polynomial_near(&grid->warp->up[axis], x, y);
        middle = surface.value + z * up.value;
        own.exact_step[0] = (surface.x + z * up.x) * dx;
        own.exact_step[1] = (surface.y + z * up.y) * dy;
        own.bend[0] = (float)((surface.xx + z * up.xx) * dx * dx);
        own.bend[1] = (float)((surface.xy + z * up.xy) * dx * dy);
        own.bend[2] = (float)((surface.yy + z * up.yy) * dy * dy);
        own.up[0] = (float)up.value;
        own.up[1] = (float)(up.x * dx);
        own.up[2] = (float)(up.y * dy);
        const float i = tile->middle[0], j = tile->middle[1];
        own.sag =
            fabsf(own.bend[0]) * i * i + fabsf(own.bend[1]) * i * j + fabsf(own.bend[2]) * j * j;
    }
    own.origin = (float)(middle - tile->centre[axis]);
    own.step[0] = (float)own.exact_step[0];
    own.step[1] = (float)own.exact_step[1];
    return own;
}

IMF_INLINE void imf_chart_set_dwell(imf_chart *chart, const imf_dwell *dwell, const double at[3]) {
    const imf_quadratic centre = imf_polynomial_near(&dwell->centre, at[0], at[1]);
    const imf_quadratic duration = imf_polynomial_near(&dwell->duration, at[0], at[1]);
    chart->dwell_centre = centre.value;
    chart->duration = (float)duration.value;
    chart->centre_slope[0] = (float)centre.x;
    chart->centre_slope[1] = (float)centre.y;
    chart->duration_slope[0] = (float)duration.x;
    chart->duration_slope[1] = (float)duration.y;
}

IMF_INLINE void imf_chart_set_part(imf_chart *chart, const imf_backprojection *constants,
                                   const imf_tile *tile, int part) {
    if (part < 3) {
        chart->axes[part] = imf_chart_axis_of(&constants->grid, tile, part);
        return;
    }
    chart->middle_height = imf_middle_height(&constants->grid, tile);
    chart->layer_step = (float)constants->grid.z.step;
    if (constants->apertures.dwells)
        imf_chart_set_dwell(chart, &constants->apertures.dwell, tile->centre);
}

IMF_INLINE void imf_chart_set(imf_chart *chart, const imf_backprojection *constants,
                              const imf_tile *tile) {
    for (int part = 0; part < IMF_CHART_PARTS; part++)
        imf_chart_set_part(chart, constants, tile, part);
}

/* How far the tile's pixels may lie off the plane of the chart's steps. */
IMF_INLINE float imf_chart_sag(const imf_chart *chart) {
    return chart->axes[0].sag + chart->axes[1].sag + chart->axes[2].sag;
}

/* One coordinate of an offset where h is 0. For floats and for vectors of them. */
#define IMF_CHART_OFFSET(axis, i, j)                                                               \
    ((axis).origin + (i) * ((axis).step[0] + (i) * (axis).bend[0]) +                               \
     (j) * ((axis).step[1] + (i) * (axis).bend[1] + (j) * (axis).bend[2]))

/* A point less the tile's centre, and n = x^2 + y^2 + z^2. */
typedef struct __attribute__((aligned(16))) {
    float x, y, z, n;
} imf_offset;

IMF_INLINE imf_offset imf_cell_offset(const imf_backprojection *constants, const imf_tile *tile,
                                      const imf_chart *chart, imf_cell cell) {
    const imf_grid *grid = &constants->grid;
    float to[3];
    if (grid->voxels) {
        const double *at = grid->voxels + 3 * imf_cell_index(constants, tile, cell);
        for (int axis = 0; axis < 3; axis++)
            to[axis] = (float)(at[axis] - tile->centre[axis]);
    } else {
        const float i = (float)(cell.at[0] - tile->middle[0]);
        const float j = (float)(cell.at[1] - tile->middle[1]);
        const int layers = cell.at[2] - tile->size[2] / 2;
        float h = (float)layers * chart->layer_step;
        if (grid->heights)
            h += (float)(grid->heights[imf_cell_pixel(grid, tile, cell)] - chart->middle_height);
        for (int axis = 0; axis < 3; axis++) {
            const float *up = chart->axes[axis].up;
            to[axis] =
                IMF_CHART_OFFSET(chart->axes[axis], i, j) + h * (up[0] + i * up[1] + j * up[2]);
        }
    }
    const imf_offset offset = {to[0], to[1], to[2], to[0] * to[0] + to[1] * to[1] + to[2] * to[2]};
    return offset;
}

#endif
