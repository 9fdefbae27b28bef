/* The filters of linear.h. Their taps are literals, so they become operands of the instructions. */
#ifndef IMF_KERNELS_RAW_DEMOSAIC_LINEAR_FORMULA_H
#define IMF_KERNELS_RAW_DEMOSAIC_LINEAR_FORMULA_H

#include "kernels/raw/lanes.h"

/* A site, and the sums of the sites around it that share a tap. */
typedef struct {
    vfloat centre;
    vfloat row1, row2, column1, column2; /* the two at distance 1, and at distance 2 */
    vfloat diagonal;                     /* the four */
} imf_bayer_sums;

/* `own` is the colour that shares the site's row with green: red or blue. */
typedef struct {
    vfloat own, green, other;
} imf_bayer_pixel;

IMF_FORMULA imf_bayer_pixel imf_linear_at_chroma(imf_bayer_sums s, bool malvar) {
    imf_bayer_pixel pixel = {s.centre, 0.25F * (s.row1 + s.column1), 0.25F * s.diagonal};
    if (malvar) {
        const vfloat curvature = vf_fma(-0.25F, s.row2 + s.column2, s.centre);
        pixel.green = vf_fma(0.5F, curvature, pixel.green);
        pixel.other = vf_fma(0.75F, curvature, pixel.other);
    }
    return pixel;
}

IMF_FORMULA imf_bayer_pixel imf_linear_at_green(imf_bayer_sums s, bool malvar) {
    imf_bayer_pixel pixel = {0.5F * s.row1, s.centre, 0.5F * s.column1};
    if (malvar) {
        const vfloat shared = vf_fma(-0.125F, s.diagonal, 0.625F * s.centre);
        pixel.own = vf_fma(0.5F, s.row1, vf_fma(-0.125F, vf_fma(-0.5F, s.column2, s.row2), shared));
        pixel.other =
            vf_fma(0.5F, s.column1, vf_fma(-0.125F, vf_fma(-0.5F, s.row2, s.column2), shared));
    }
    return pixel;
}

#endif
