/* NVTX ranges, which name the stages in NVIDIA's profilers. They need no driver and start nothing:
 * without a profiler they are empty calls. Work that is queued for the GPU inside a range is shown
 * under its name. */
#ifndef IMF_KERNELS_CUDA_RANGE_H
#define IMF_KERNELS_CUDA_RANGE_H

#include "kernels/cuda/gpu.h"

IMF_BEGIN_C
IMF_CUDA_PROCEDURE(void imf_range_push(const char *name));
IMF_CUDA_PROCEDURE(void imf_range_pop(const char *const *name));
IMF_END_C

/* A range from here to the end of the enclosing block. */
#define IMF_RANGE(name)                                                                            \
    __attribute__((cleanup(imf_range_pop), unused)) const char *const imf_range = (name);          \
    imf_range_push(imf_range)

#endif
