/* The steps of gbtf.h. A "difference" is green minus red, or green minus blue. */
#ifndef IMF_KERNELS_RAW_DEMOSAIC_GBTF_FORMULA_H
#define IMF_KERNELS_RAW_DEMOSAIC_GBTF_FORMULA_H

#include "kernels/raw/lanes.h"

/* Along one axis, from the sums of the two sites at distance 1 and of the two at distance 2. */
IMF_FORMULA vfloat imf_gbtf_difference(vfloat centre, vfloat near, vfloat far, bool at_green) {
    return (at_green ? -0.5F : 0.5F) * vf_fma(-0.5F, far, near - centre);
}

/* From the sum of a window's gradients. The offset is a tenth of a 14-bit level for each of them.
 */
IMF_FORMULA vfloat imf_gbtf_weight(vfloat gradients) {
    const vfloat offset = gradients + 1e-4F;
    return vf_divide(vf_splat(1), offset * offset);
}

/* What one of the four directions says about a red or blue site. */
typedef struct {
    vfloat weight;    /* of the window centred two sites away */
    vfloat near, far; /* differences along that axis, one and two sites away */
} imf_gbtf_side;

/* Sums over the two directions of an axis. */
typedef struct {
    vfloat weighted, weight;
} imf_gbtf_axis;

IMF_FORMULA vfloat imf_gbtf_side_mean(vfloat centre, imf_gbtf_side side) {
    return vf_fma(0.09F, side.far, vf_fma(0.35F, side.near, 0.56F * centre));
}

IMF_FORMULA imf_gbtf_axis imf_gbtf_along(vfloat centre, imf_gbtf_side before, imf_gbtf_side after) {
    const imf_gbtf_axis axis = {before.weight * imf_gbtf_side_mean(centre, before) +
                                    after.weight * imf_gbtf_side_mean(centre, after),
                                before.weight + after.weight};
    return axis;
}

/* The final difference at a red or blue site. */
IMF_FORMULA vfloat imf_gbtf_blend(imf_gbtf_axis row, imf_gbtf_axis column) {
    return vf_divide(row.weighted + column.weighted, row.weight + column.weight);
}

/* The blue difference at a red site, or the red at a blue one, from the sums of the four final
 * differences at (+-1, +-1) and of the eight at (+-1, +-3) and (+-3, +-1). */
IMF_FORMULA vfloat imf_gbtf_opposite(vfloat near, vfloat far) {
    return vf_fma(-0.03125F, far, 0.3125F * near);
}

/* Red or blue at a green site, from the sum of that colour's differences at the adjacent sites. */
IMF_FORMULA vfloat imf_gbtf_at_green(vfloat green, vfloat differences) {
    return vf_fma(-0.25F, differences, green);
}

#endif
