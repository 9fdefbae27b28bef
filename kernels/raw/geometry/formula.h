#ifndef IMF_KERNELS_RAW_GEOMETRY_FORMULA_H
#define IMF_KERNELS_RAW_GEOMETRY_FORMULA_H

#include "kernels/raw/color/highlights.h"
#include "kernels/raw/geometry/geometry.h"
#include "kernels/raw/pixel.h"
#include "kernels/raw/places.h"

IMF_FORMULA vfloat imf_axis_place(const imf_axis *axis, vfloat index) {
    return vf_fma(axis->step, imf_within(index, 0, axis->last), vf_splat(axis->start));
}

typedef struct {
    vfloat index; /* counted from the input window's corner */
    vfloat weight;
} imf_tap;

/* Tap number `i` of the filter at `place`. The input window starts at `corner`. */
IMF_FORMULA imf_tap imf_tap_of(const imf_geometry_constants *k, const imf_axis *axis, vfloat place,
                               int i, int corner) {
    const vfloat at = imf_floor(place - axis->reach) + (float)(i + 1);
    const vfloat t = vf_abs(at - place) * axis->unit, u = vf_max(2 - t, vf_splat(0));
    const vfloat near =
        vf_mad(vf_fma(k->near[2], t, vf_splat(k->near[1])), t * t, vf_splat(k->near[0]));
    const vfloat far = vf_fma(k->far[1], u, vf_splat(k->far[0])) * (u * u);
    const imf_tap tap = {imf_within(at, axis->low, axis->high) - (float)corner,
                         vf_select(t < 1, near, far)};
    return tap;
}

/* Moves a corrected place to where the lens put it. */
IMF_FORMULA void imf_warp_place(const imf_geometry_constants *k, int plane, vfloat *x, vfloat *y) {
    const imf_warp_constants *warp = &k->warp;
    const float *r = warp->radial[plane], *t = warp->tangential[plane], *odd = warp->odd[plane];
    const vfloat dx = (*x - warp->centre_x) * warp->reciprocal_x;
    const vfloat dy = (*y - warp->centre_y) * warp->reciprocal_y;
    const vfloat r2 = dx * dx + dy * dy, cross = 2 * dx * dy;
    vfloat f = ((r[3] * r2 + r[2]) * r2 + r[1]) * r2 + r[0];
    if (odd[0] != 0 || odd[1] != 0)
        f += (odd[1] * r2 + odd[0]) * vf_sqrt(r2);
    *x = imf_within(*x + warp->radius_x * (f * dx + t[0] * cross + t[1] * (r2 + 2 * dx * dx)),
                    k->x.low, k->x.high);
    *y = imf_within(*y + warp->radius_y * (f * dy + t[1] * cross + t[0] * (r2 + 2 * dy * dy)),
                    k->y.low, k->y.high);
}

/* The pixels under 4 x 4 taps. Away from the frame's edges they are a block, with one set of
 * places. */
IMF_FORMULA void imf_fetch_block(const float *data, int stride, const imf_tap along[4],
                                 const imf_tap down[4], vfloat block[4][4]) {
    if (vi_any((along[3].index - along[0].index < 3) | (down[3].index - down[0].index < 3))) {
        IMF_UNROLL
        for (int i = 0; i < 16; i++)
            block[i / 4][i % 4] = imf_fetch(data, stride, along[i % 4].index, down[i / 4].index);
        return;
    }
    const imf_plane_places places = imf_plane_places_at(stride, along[0].index, down[0].index);
    IMF_UNROLL
    for (int i = 0; i < 16; i++)
        block[i / 4][i % 4] = imf_fetch_in_plane(data + i / 4 * stride + i % 4, &places);
}

/* Both axes at once. `least` says that each has four taps, and a caller should fix it. */
IMF_FORMULA vfloat imf_resample(const imf_geometry_constants *k, const imf_planes *in, int plane,
                                vfloat column, vfloat row, bool least) {
    const int taps_x = least ? 4 : k->x.taps, taps_y = least ? 4 : k->y.taps;
    vfloat x = imf_axis_place(&k->x, column), y = imf_axis_place(&k->y, row);
    if (k->warped)
        imf_warp_place(k, plane, &x, &y);
    const float *data = in->data + plane * in->plane_stride;
    vfloat block[4][4], sum = vf_splat(0), weights = sum;
    if (least) {
        imf_tap along[4], down[4];
        IMF_UNROLL
        for (int i = 0; i < 4; i++) {
            along[i] = imf_tap_of(k, &k->x, x, i, in->rect.x);
            down[i] = imf_tap_of(k, &k->y, y, i, in->rect.y);
        }
        imf_fetch_block(data, (int)in->stride, along, down, block);
    }
    IMF_UNROLL_BY_FOUR
    for (int j = 0; j < taps_y; j++) {
        const imf_tap down = imf_tap_of(k, &k->y, y, j, in->rect.y);
        vfloat row_sum = vf_splat(0), row_weights = row_sum;
        IMF_UNROLL_BY_FOUR
        for (int i = 0; i < taps_x; i++) {
            const imf_tap along = imf_tap_of(k, &k->x, x, i, in->rect.x);
            row_sum +=
                along.weight *
                (least ? block[j][i] : imf_fetch(data, (int)in->stride, along.index, down.index));
            row_weights += along.weight;
        }
        sum += down.weight * row_sum;
        weights += down.weight * row_weights;
    }
    return vf_divide(sum, weights);
}

/* One axis: value i of the input window lies at data[i * stride]. */
IMF_FORMULA vfloat imf_resample_line(const imf_geometry_constants *k, const imf_axis *axis,
                                     const float *data, int stride, int corner, vfloat index) {
    const vfloat place = imf_axis_place(axis, index);
    vfloat sum = vf_splat(0), weights = sum;
    for (int i = 0; i < axis->taps; i++) {
        const imf_tap tap = imf_tap_of(k, axis, place, i, corner);
        sum += tap.weight * imf_fetch(data, stride, vf_splat(0), tap.index);
        weights += tap.weight;
    }
    return vf_divide(sum, weights);
}

/* Copies pixels from the input to the scratch planes, with their highlights rebuilt. */
IMF_FORMULA void imf_rebuild_at(const imf_geometry_constants *k, const imf_raw_call *call, int x,
                                int y, int count) {
    vfloat pixel[4];
    imf_load_pixel(&call->in, x, y, pixel, count);
    imf_highlight_pixel(&k->highlights, pixel, count);
    imf_store_pixel(&call->scratch, x, y, pixel, count);
}

#endif
