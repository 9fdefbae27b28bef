#include "kernels/raw/grade/formula.h"
#include "kernels/raw/pixel_grid.cuh"

static __global__ void grade_kernel(const __grid_constant__ imf_raw_call call,
                                    const __grid_constant__ imf_grade_constants k) {
    int x, y;
    if (imf_thread_pixel(call.out.rect, &x, &y))
        imf_grade_pixel(&k, &call, x, y);
}

imf_status imf_grade_gpu(const imf_gpu_stream *stream, const imf_raw_call *call, imf_error *error) {
    return imf_gpu_launch(stream, grade_kernel, imf_pixel_grid(call->out.rect), error, *call,
                          *(const imf_grade_constants *)call->constants);
}
