/* Each pass gives the value of a red or blue site. `colour` is 0 in red rows and 1 in blue ones. */
#ifndef IMF_KERNELS_RAW_FRINGES_FORMULA_H
#define IMF_KERNELS_RAW_FRINGES_FORMULA_H

#include "kernels/raw/fringes/fringes.h"
#include "kernels/raw/places.h"

enum { IMF_FRINGES_GREEN, IMF_FRINGES_DIFFERENCE, IMF_FRINGES_RESULT }; /* the passes */

/* Green along one axis, and how much it changes there. */
IMF_FORMULA vfloat imf_green_along(const float *site, ptrdiff_t step, ptrdiff_t across,
                                   vfloat *change) {
    const vfloat before = vf_load(site - step), after = vf_load(site + step);
    const vfloat far_before = vf_load(site - 3 * step), far_after = vf_load(site + 3 * step);
    *change = 2 * vf_abs(after - before) + 1e-4F;
    IMF_UNROLL
    for (int side = -1; side <= 1; side += 2) {
        const float *beside = site + side * across;
        *change += vf_abs(vf_load(beside) - vf_load(beside - 2 * step)) +
                   vf_abs(vf_load(beside) - vf_load(beside + 2 * step));
    }
    return 0.5625F * (before + after) - 0.0625F * (far_before + far_after);
}

/* From green sites alone, as the others are out of place. It follows edges. */
IMF_FORMULA vfloat imf_fringes_green(const imf_planes *mosaic, int x, int y) {
    const float *site = imf_planes_at(mosaic, 0, x, y);
    vfloat across, down;
    const vfloat level = imf_green_along(site, 1, mosaic->stride, &across);
    const vfloat upright = imf_green_along(site, mosaic->stride, 1, &down);
    const vfloat share = vf_divide(across * across, across * across + down * down);
    return vf_mad(share, upright - level, level);
}

/* How far the colour lies from green, along x and y. */
IMF_FORMULA void imf_fringe_shift(const imf_fringes_constants *k, int colour, int x, int y,
                                  vfloat shift[2]) {
    const vfloat dx = imf_columns_from(x) - k->centre_x, dy = vf_splat((float)y - k->centre_y);
    const vfloat scale = k->scale[colour][0] + k->scale[colour][1] * (dx * dx + dy * dy);
    shift[0] = imf_within(scale * dx + k->offset[colour][0], (float)-k->shift, (float)k->shift);
    shift[1] = imf_within(scale * dy + k->offset[colour][1], (float)-k->shift, (float)k->shift);
}

/* Catmull and Rom's cubic, at `t` of the way from the second value to the third. */
IMF_FORMULA vfloat imf_cubic(const vfloat v[4], vfloat t) {
    const vfloat third = 3 * (v[1] - v[2]) + v[3] - v[0];
    const vfloat second = 2 * v[0] - 5 * v[1] + 4 * v[2] - v[3];
    return v[1] + 0.5F * t * (v[2] - v[0] + t * (second + t * third));
}

IMF_FORMULA vfloat imf_fringes_difference(const imf_fringes_constants *k, const imf_raw_call *call,
                                          int colour, int x, int y) {
    const int stride = (int)call->scratch.stride;
    vfloat shift[2], rows[4];
    imf_fringe_shift(k, colour, x, y, shift);
    const vfloat left = imf_floor(-shift[0]), top = imf_floor(-shift[1]);
    const imf_plane_places places = imf_plane_places_at(stride, imf_columns_from(0) + left, top);
    const float *green = imf_planes_at(&call->scratch, IMF_FRINGES_GREEN, x - 1, y - 1);
    IMF_UNROLL
    for (int j = 0; j < 4; j++) {
        vfloat row[4];
        IMF_UNROLL
        for (int i = 0; i < 4; i++)
            row[i] = imf_fetch_in_plane(green + j * stride + i, &places);
        rows[j] = imf_cubic(row, -shift[0] - left);
    }
    return vf_load(imf_planes_at(&call->in, 0, x, y)) - imf_cubic(rows, -shift[1] - top);
}

IMF_FORMULA vfloat imf_fringes_result(const imf_fringes_constants *k, const imf_raw_call *call,
                                      int colour, int x, int y) {
    const int stride = (int)call->scratch.stride;
    vfloat shift[2], rows[2];
    imf_fringe_shift(k, colour, x, y, shift);
    const vfloat left = imf_floor(0.5F * shift[0]), top = imf_floor(0.5F * shift[1]);
    const imf_plane_places places =
        imf_plane_places_at(stride, imf_columns_from(0) + 2 * left, 2 * top);
    const float *differences = imf_planes_at(&call->scratch, IMF_FRINGES_DIFFERENCE, x, y);
    IMF_UNROLL
    for (int j = 0; j < 2; j++) {
        const vfloat first = imf_fetch_in_plane(differences + 2 * j * stride, &places);
        const vfloat second = imf_fetch_in_plane(differences + 2 * j * stride + 2, &places);
        rows[j] = vf_mad(0.5F * shift[0] - left, second - first, first);
    }
    const vfloat difference = vf_mad(0.5F * shift[1] - top, rows[1] - rows[0], rows[0]);
    return vf_min(vf_load(imf_planes_at(&call->scratch, IMF_FRINGES_GREEN, x, y)) + difference,
                  vf_splat(k->white));
}

IMF_FORMULA vfloat imf_fringes_pass(const imf_fringes_constants *k, const imf_raw_call *call,
                                    int pass, int colour, int x, int y) {
    return pass == IMF_FRINGES_GREEN        ? imf_fringes_green(&call->in, x, y)
           : pass == IMF_FRINGES_DIFFERENCE ? imf_fringes_difference(k, call, colour, x, y)
                                            : imf_fringes_result(k, call, colour, x, y);
}

/* The plane that a pass fills in. It starts at a red site. */
IMF_INLINE imf_planes imf_fringes_target(const imf_fringes_constants *k, const imf_raw_call *call,
                                         int pass) {
    if (pass == IMF_FRINGES_RESULT)
        return call->out;
    const int margin = (IMF_FRINGES_RESULT - pass) * imf_fringes_reach(k);
    imf_planes target = imf_planes_view(&call->scratch, imf_rect_grow(call->out.rect, margin));
    target.data += pass * target.plane_stride;
    return target;
}

#endif
