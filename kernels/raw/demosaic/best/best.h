/* The Bayer demosaic for --demosaic best.
 *
 * Where colour changes little beside brightness, colour differences are best smoothed far along
 * edges, as in gbtf.h. Where it changes much, they are not smooth, and one colour's detail is
 * better taken as a fitted multiple of another's, as in residual interpolation (Kiku, Monno, Tanaka
 * and Okutomi). This finds both, and a local measure of colourfulness blends them.
 *
 * The output window starts at a red site and has even sides. It has no constants. */
#ifndef IMF_KERNELS_RAW_DEMOSAIC_BEST_BEST_H
#define IMF_KERNELS_RAW_DEMOSAIC_BEST_BEST_H

#include "kernels/raw/fused/fused.h"

enum { IMF_BEST_HALO = 20, IMF_BEST_SCRATCH_PLANES = 7, IMF_BEST_CPU_SCRATCH_ROWS = 32 };

IMF_BEGIN_C
IMF_SIMD_DECLARE(imf_raw_cpu_fn, imf_demosaic_best);
IMF_RAW_GPU_KERNEL(imf_demosaic_best_gpu);
imf_status imf_fused_best(const imf_gpu_stream *stream, const imf_fused_call *call,
                          imf_error *error);
IMF_END_C

#endif
