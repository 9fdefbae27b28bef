#include "kernels/raw/local/formula.h"
#include "kernels/raw/pixel_grid.cuh"

static __global__ void local_kernel(const __grid_constant__ imf_raw_call call,
                                    const __grid_constant__ imf_local_constants k) {
    int x, y;
    if (imf_thread_pixel(call.out.rect, &x, &y))
        imf_local_pixel(&k, &call, x, y);
}

imf_status imf_local_gpu(const imf_gpu_stream *stream, const imf_raw_call *call, imf_error *error) {
    return imf_gpu_launch(stream, local_kernel, imf_pixel_grid(call->out.rect), error, *call,
                          *(const imf_local_constants *)call->constants);
}
