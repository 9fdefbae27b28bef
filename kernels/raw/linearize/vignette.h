/* A gain that depends on the distance from a centre, as imf_vignette in base/raw_frame.h. */
#ifndef IMF_KERNELS_RAW_LINEARIZE_VIGNETTE_H
#define IMF_KERNELS_RAW_LINEARIZE_VIGNETTE_H

#include "kernels/raw/linearize/shading.h"
#include "kernels/raw/places.h"

/* For the pixels from (x, y) on. */
IMF_FORMULA vfloat imf_radial_gain_at(const imf_radial_gain *k, int x, int y) {
    const vfloat dx = vf_fma(k->step_x, imf_columns_from(x), vf_splat(k->origin_x));
    const float dy = k->origin_y + k->step_y * (float)y;
    const vfloat r2 = vf_min(vf_mad(dx, dx, vf_splat(dy * dy)), vf_splat(1));
    vfloat sum = vf_splat(k->terms[4]);
    IMF_UNROLL
    for (int term = 3; term >= 0; term--)
        sum = vf_mad(sum, r2, vf_splat(k->terms[term]));
    sum = vf_mad(sum, r2, vf_splat(1));
    return k->divides ? vf_divide(vf_splat(1), vf_max(sum, vf_splat(1.0F / 16)))
                      : vf_max(sum, vf_splat(0));
}

#endif
