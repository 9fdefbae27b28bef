/* The gradient-based threshold-free Bayer demosaic of Pekkucuksen and Altunbasak (2010).
 *
 * Gradients are summed over 5 x 3 sites rather than the paper's 5 x 5, and each direction averages
 * three colour differences rather than five: both are cheaper, and score higher.
 * The output window starts at a red site and has even sides. It has no constants. */
#ifndef IMF_KERNELS_RAW_DEMOSAIC_GBTF_H
#define IMF_KERNELS_RAW_DEMOSAIC_GBTF_H

#include "kernels/raw/kernel.h"

enum { IMF_GBTF_HALO = 12, IMF_GBTF_CPU_SCRATCH_ROWS = 66 };

IMF_BEGIN_C
IMF_SIMD_DECLARE(imf_raw_cpu_fn, imf_demosaic_gbtf);
/* Needs one plane of scratch. */
IMF_RAW_GPU_KERNEL(imf_demosaic_gbtf_gpu);
IMF_END_C

#endif
