#ifndef IMF_KERNELS_RAW_GREENS_FORMULA_H
#define IMF_KERNELS_RAW_GREENS_FORMULA_H

#include "kernels/raw/greens/greens.h"
#include "kernels/raw/lanes.h"

IMF_FORMULA vfloat imf_pair_at(const float *centre, ptrdiff_t offset) {
    return vf_load(centre - offset) + vf_load(centre + offset);
}

/* The filter's taps that fall on the same kind of site as `centre`, and the others. */
IMF_FORMULA vfloat imf_even_taps(const float *centre, ptrdiff_t step) {
    const vfloat outer =
        vf_fma(1.0F / 4, imf_pair_at(centre, 2 * step), 1.0F / 32 * imf_pair_at(centre, 4 * step));
    return vf_fma(14.0F / 32, vf_load(centre), outer);
}

IMF_FORMULA vfloat imf_odd_taps(const float *centre, ptrdiff_t step) {
    return vf_fma(3.0F / 8, imf_pair_at(centre, step), 1.0F / 8 * imf_pair_at(centre, 3 * step));
}

/* The mean of a row's greens around a site. */
IMF_FORMULA vfloat imf_green_along_row(const float *site, vint green) {
    return vf_select(green, imf_even_taps(site, 1), imf_odd_taps(site, 1));
}

/* The evened value of a green site. `along` points to its mean along the row, in a plane of such.
 */
IMF_FORMULA vfloat imf_even_green(vfloat value, const float *along, ptrdiff_t stride, float limit) {
    const vfloat own = imf_even_taps(along, stride), other = imf_odd_taps(along, stride);
    const vfloat move = 0.5F * (other - own), most = 0.5F * limit * (own + other);
    const vfloat faded = vf_fma(1.5F, most, -0.5F * vf_abs(move));
    const vfloat allowed = vf_max(vf_min(most, faded), vf_splat(0));
    return value + vf_min(vf_max(move, -allowed), allowed);
}

#endif
