#ifndef IMF_KERNELS_RAW_SHARPEN_FORMULA_H
#define IMF_KERNELS_RAW_SHARPEN_FORMULA_H

#include "kernels/raw/lanes.h"
#include "kernels/raw/sharpen/sharpen.h"

/* With the weights of Rec. 709. */
IMF_FORMULA vfloat imf_luma(vfloat red, vfloat green, vfloat blue) {
    return vf_fma(0.0722F, blue, vf_fma(0.7152F, green, 0.2126F * red));
}

/* The part of the detail that passes the threshold. */
IMF_FORMULA vfloat imf_sharpen_detail(const imf_sharpen_constants *k, vfloat luma, vfloat blurred) {
    const vfloat detail = luma - blurred;
    return detail - vf_min(vf_max(detail, vf_splat(-k->threshold)), vf_splat(k->threshold));
}

#endif
