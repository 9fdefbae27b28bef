#ifndef IMF_KERNELS_RAW_SHARPEN_FORMULA_H
#define IMF_KERNELS_RAW_SHARPEN_FORMULA_H

#include "kernels/raw/lanes.h"
#include "kernels/raw/sharpen/sharpen.h"

#define IMF_LUMA_WEIGHTS {0.2126F, 0.7152F, 0.0722F} /* Rec. 709's */

IMF_FORMULA vfloat imf_luma(vfloat red, vfloat green, vfloat blue) {
    const float weights[3] = IMF_LUMA_WEIGHTS;
    return vf_fma(weights[2], blue, vf_fma(weights[1], green, weights[0] * red));
}

/* The part of the detail that passes the threshold. */
IMF_FORMULA vfloat imf_sharpen_detail(const imf_sharpen_constants *k, vfloat luma, vfloat blurred) {
    const vfloat detail = luma - blurred;
    return detail - vf_min(vf_max(detail, vf_splat(-k->threshold)), vf_splat(k->threshold));
}

#endif
