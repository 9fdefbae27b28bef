/* Places that differ from pixel to pixel, and reading at them, on either device. */
#ifndef IMF_KERNELS_RAW_PLACES_H
#define IMF_KERNELS_RAW_PLACES_H

#include "kernels/raw/lanes.h"

#ifdef __CUDACC__

/* The columns of the pixels in a vector that starts at column `x`. */
IMF_FORMULA float imf_columns_from(int x) {
    return (float)x;
}

IMF_FORMULA float imf_floor(float value) {
    return floorf(value);
}

/* Offsets in a plane, for reading at them from several origins. */
typedef int imf_places;

/* For whole numbers. */
IMF_FORMULA imf_places imf_places_at(int stride, float column, float row) {
    return (int)row * stride + (int)column;
}

IMF_FORMULA float imf_fetch_places(const float *data, imf_places places) {
    return data[places];
}

typedef imf_places imf_plane_places;

IMF_FORMULA imf_plane_places imf_plane_places_at(int stride, float column, float row) {
    return imf_places_at(stride, column, row);
}

IMF_FORMULA float imf_fetch_in_plane(const float *data, const imf_plane_places *places) {
    return data[*places];
}

IMF_FORMULA float vf_sqrt(float value) {
    float root;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(value));
    return root;
}

#else

IMF_FORMULA vfloat imf_columns_from(int x) {
    return vf_from_int(vi_lanes() + x);
}

IMF_FORMULA vfloat imf_floor(vfloat value) {
    const vfloat cut = vf_from_int(vi_from_float(value));
    return cut + vf_from_int(cut > value);
}

typedef struct {
    vint offsets;
    bool scattered; /* a mild warp mostly reads neighbours, and a load costs far less than a gather
                     */
} imf_places;

IMF_FORMULA imf_places imf_places_at(int stride, vfloat column, vfloat row) {
    const vint offsets = vi_from_float(row) * stride + vi_from_float(column);
    return (imf_places){offsets, vi_any(offsets != offsets[0] + vi_lanes())};
}

IMF_FORMULA vfloat imf_fetch_places(const float *data, imf_places places) {
    return places.scattered ? vf_gather(data, places.offsets) : vf_load(data + places.offsets[0]);
}

/* Places in a plane, whose rows may be read past their ends. Under a warp, neighbours mostly lie in
 * two short runs, one below the other, and picking from those is also faster than a gather. */
typedef struct {
    imf_places all;
    bool in_runs;
    int first, last; /* the offsets of the two runs */
    vint columns, in_last;
} imf_plane_places;

IMF_FORMULA imf_plane_places imf_plane_places_at(int stride, vfloat column, vfloat row) {
    const vint columns = vi_from_float(column), rows = vi_from_float(row),
               along = columns - columns[0];
    const vint in_last = rows != rows[0];
    const bool in_runs = IMF_LANES >= 8 && !vi_any((along < 0) | (along >= 2 * IMF_LANES) |
                                                   (in_last & (rows != rows[IMF_LANES - 1])));
    return (imf_plane_places){
        imf_places_at(stride, column, row),        in_runs, rows[0] * stride + columns[0],
        rows[IMF_LANES - 1] * stride + columns[0], along,   in_last};
}

/* run[columns], from 2 * IMF_LANES floats. */
IMF_FORMULA vfloat imf_pick_from_run(const float *run, vint columns) {
#if IMF_LANES == 16
    return _mm512_permutex2var_ps(vf_load(run), (__m512i)columns, vf_load(run + IMF_LANES));
#else
    return vf_select(columns >= IMF_LANES, vf_permute(vf_load(run + IMF_LANES), columns),
                     vf_permute(vf_load(run), columns));
#endif
}

IMF_FORMULA vfloat imf_fetch_in_plane(const float *data, const imf_plane_places *places) {
    if (!places->all.scattered || !places->in_runs)
        return imf_fetch_places(data, places->all);
    return vf_select(places->in_last, imf_pick_from_run(data + places->last, places->columns),
                     imf_pick_from_run(data + places->first, places->columns));
}

#endif

/* data[row * stride + column], for whole numbers. */
IMF_FORMULA vfloat imf_fetch(const float *data, int stride, vfloat column, vfloat row) {
    return imf_fetch_places(data, imf_places_at(stride, column, row));
}

IMF_FORMULA vfloat imf_within(vfloat value, float low, float high) {
    return vf_min(vf_max(value, vf_splat(low)), vf_splat(high));
}

#endif
