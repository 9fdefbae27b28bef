/* What every .cu file uses to check a CUDA call and to launch a kernel. */
#ifndef IMF_KERNELS_CUDA_LAUNCH_CUH
#define IMF_KERNELS_CUDA_LAUNCH_CUH

#include <cuda_runtime.h>

#include "kernels/cuda/gpu.h"

/* Turns a CUDA result into a status and a plain message. `doing` completes "while ...". */
imf_status imf_cuda_check(cudaError_t result, const char *doing, imf_error *error);

static inline cudaStream_t imf_cuda_stream(const imf_gpu_stream *stream) {
    return (cudaStream_t)stream->handle;
}

typedef struct {
    dim3 grid, block;
    size_t shared_bytes; /* dynamic shared memory */
} imf_launch_shape;

/* Launches `kernel`, or in a rehearsal only loads it. */
template <typename... Parameters, typename... Arguments>
static imf_status imf_gpu_launch(const imf_gpu_stream *stream, void (*kernel)(Parameters...),
                                 imf_launch_shape shape, imf_error *error,
                                 const Arguments &...arguments) {
    const size_t shared_without_asking = 48 << 10;
    if (shape.shared_bytes > shared_without_asking)
        IMF_TRY(
            imf_cuda_check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                                (int)shape.shared_bytes),
                           "reserving shared memory", error));
    if (stream->rehearsing) {
        cudaFuncAttributes attributes;
        return imf_cuda_check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel",
                              error);
    }
    kernel<<<shape.grid, shape.block, shape.shared_bytes, imf_cuda_stream(stream)>>>(arguments...);
    return imf_cuda_check(cudaGetLastError(), "launching a kernel", error);
}

#endif
