/* For formulas that work in passes, each of which reads only what earlier passes wrote. */
#ifndef IMF_KERNELS_RAW_DEMOSAIC_SCRATCH_LANES_H
#define IMF_KERNELS_RAW_DEMOSAIC_SCRATCH_LANES_H

#include "kernels/raw/lanes.h"

IMF_FORMULA vfloat imf_scratch_load(const float *source) {
#ifdef __CUDACC__
    return *source;
#else
    return vf_load(source);
#endif
}

IMF_FORMULA void imf_scratch_store(float *target, vfloat value) {
#ifdef __CUDACC__
    *target = value;
#else
    vf_store(target, value);
#endif
}

IMF_FORMULA vfloat vf_square(vfloat value) {
    return value * value;
}

#endif
