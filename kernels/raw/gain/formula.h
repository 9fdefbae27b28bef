#ifndef IMF_KERNELS_RAW_GAIN_FORMULA_H
#define IMF_KERNELS_RAW_GAIN_FORMULA_H

#include <math.h>

#include "kernels/raw/color/highlights.h"
#include "kernels/raw/gain/gain.h"
#include "kernels/raw/linearize/vignette.h"
#include "kernels/raw/pixel.h"

IMF_FORMULA vfloat imf_raised(vfloat value, float exponent) {
#ifdef __CUDACC__
    return powf(value, exponent);
#else
    for (int lane = 0; lane < IMF_LANES; lane++)
        value[lane] = powf(value[lane], exponent);
    return value;
#endif
}

/* The two whole numbers around a place, and the share of the higher. */
typedef struct {
    vfloat low, high, share;
} imf_interval;

IMF_FORMULA imf_interval imf_interval_at(vfloat place, float last) {
    const vfloat held = imf_within(place, 0, last), low = imf_floor(held);
    const imf_interval interval = {low, vf_min(low + 1, vf_splat(last)), held - low};
    return interval;
}

IMF_FORMULA vfloat imf_between(imf_interval interval, vfloat low, vfloat high) {
    return vf_mad(interval.share, high - low, low);
}

/* Where pixels lie among a grid's nodes. */
typedef struct {
    imf_interval x, y;
} imf_grid_cell;

IMF_FORMULA imf_grid_cell imf_grid_cell_at(const imf_node_grid *grid, int x, int y) {
    const vfloat column = vf_fma(grid->x.step, imf_columns_from(x), vf_splat(grid->x.origin));
    const vfloat row = vf_fma(grid->y.step, vf_splat((float)y), vf_splat(grid->y.origin));
    const imf_grid_cell cell = {imf_interval_at(column, grid->x.last),
                                imf_interval_at(row, grid->y.last)};
    return cell;
}

/* Value number `index` of the four nodes around a cell, interpolated. */
IMF_FORMULA vfloat imf_grid_value(const imf_node_grid *grid, const float *values,
                                  const imf_grid_cell *cell, vfloat index) {
    vfloat rows[2];
    IMF_UNROLL
    for (int i = 0; i < 2; i++) {
        const vfloat first = (i ? cell->y.high : cell->y.low) * (grid->x.last + 1);
        rows[i] = imf_between(cell->x, imf_fetch(values, grid->depth, index, first + cell->x.low),
                              imf_fetch(values, grid->depth, index, first + cell->x.high));
    }
    return imf_between(cell->y, rows[0], rows[1]);
}

IMF_FORMULA vfloat imf_late_gain(const imf_gain_constants *k, const float *values, int plane, int x,
                                 int y) {
    const vfloat columns = imf_columns_from(x);
    vfloat gain = k->radial.present ? imf_radial_gain_at(&k->radial, x, y) : vf_splat(1);
    for (int i = 0; i < k->map_count; i++) {
        const imf_late_map *map = &k->maps[i];
        if (plane < map->first_plane || plane >= map->end_plane || (float)y < map->top ||
            (float)y >= map->bottom)
            continue;
        const imf_grid_cell cell = imf_grid_cell_at(&map->grid, x, y);
        const vfloat own = imf_grid_value(&map->grid, values + map->offset, &cell,
                                          vf_splat((float)IMF_MIN(plane, map->grid.depth - 1)));
        gain = vf_select((columns >= map->left) & (columns < map->right), gain * own, gain);
    }
    return gain;
}

/* As in shading, what has clipped stays clipped, or highlights would get a tint. */
IMF_FORMULA vfloat imf_shade_late(vfloat value, vfloat gain, float white) {
    const vfloat shaded = vf_min(value * gain, vf_splat(white));
    const vfloat clipped = imf_ramp(value, 0.95F * white, white);
    return vf_mad(clipped, vf_max(value - shaded, vf_splat(0)), shaded);
}

IMF_FORMULA vfloat imf_table_gain(const imf_gain_constants *k, const float *values,
                                  const vfloat *pixel, int count, int x, int y) {
    vfloat rgb[3], sum = vf_splat(0);
    IMF_UNROLL
    for (int out = 0; out < 3; out++) {
        rgb[out] = vf_splat(0);
        IMF_UNROLL
        for (int in = 0; in < count; in++)
            rgb[out] = vf_fma(k->to_prophoto[out][in], pixel[in], rgb[out]);
        sum = vf_fma(k->weights[out], rgb[out], sum);
    }
    sum = vf_fma(k->weights[3], vf_min(vf_min(rgb[0], rgb[1]), rgb[2]), sum);
    sum = vf_saturate(vf_fma(k->weights[4], imf_highest(rgb, 3), sum));
    if (k->gamma != 1)
        sum = imf_raised(sum, k->gamma);
    const float points = (float)k->table.depth;
    const imf_interval level = imf_interval_at(sum * points, points - 1);
    const imf_grid_cell cell = imf_grid_cell_at(&k->table, x, y);
    return imf_between(level, imf_grid_value(&k->table, values, &cell, level.low),
                       imf_grid_value(&k->table, values, &cell, level.high));
}

/* The whole stage, for the pixels from (x, y) on, which have `count` colours. */
IMF_FORMULA void imf_gain_pixel(const imf_gain_constants *k, const imf_raw_call *call, int x, int y,
                                int count) {
    const float *maps = (const float *)call->tables[IMF_TABLE_LATE_MAPS];
    const float *table = (const float *)call->tables[IMF_TABLE_GAIN_TABLE];
    vfloat pixel[4];
    imf_load_pixel(&call->in, x, y, pixel, count);
    imf_highlight_pixel(&k->highlights, pixel, count);
    if (k->map_count > 0 || k->radial.present) {
        IMF_UNROLL
        for (int c = 0; c < count; c++)
            pixel[c] = imf_shade_late(pixel[c], imf_late_gain(k, maps, c, x, y), k->white);
    }
    if (k->table.depth > 0) {
        const vfloat gain = imf_table_gain(k, table, pixel, count, x, y);
        IMF_UNROLL
        for (int c = 0; c < count; c++)
            pixel[c] *= gain;
    }
    imf_store_pixel(&call->out, x, y, pixel, count);
}

#endif
