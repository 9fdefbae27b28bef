/* Bayer demosaics that are fixed filters: bilinear, and that of Malvar, He and Cutler (2004).
 * The output window starts at a red site and has even sides. They have no constants. */
#ifndef IMF_KERNELS_RAW_DEMOSAIC_LINEAR_H
#define IMF_KERNELS_RAW_DEMOSAIC_LINEAR_H

#include "kernels/raw/kernel.h"

enum { IMF_LINEAR_DEMOSAIC_HALO = 2 };

IMF_BEGIN_C
IMF_SIMD_DECLARE(imf_raw_cpu_fn, imf_demosaic_bilinear);
IMF_SIMD_DECLARE(imf_raw_cpu_fn, imf_demosaic_malvar);
IMF_RAW_GPU_KERNEL(imf_demosaic_bilinear_gpu);
IMF_RAW_GPU_KERNEL(imf_demosaic_malvar_gpu);
IMF_END_C

#endif
