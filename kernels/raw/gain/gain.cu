#include "kernels/raw/gain/formula.h"
#include "kernels/raw/pixel_grid.cuh"

template <int COUNT>
static __global__ void __launch_bounds__(512)
    gain_kernel(const __grid_constant__ imf_raw_call call,
                const __grid_constant__ imf_gain_constants k) {
    int x, y;
    if (imf_thread_pixel(call.out.rect, &x, &y))
        imf_gain_pixel(&k, &call, x, y, COUNT);
}

imf_status imf_gain_gpu(const imf_gpu_stream *stream, const imf_raw_call *call, imf_error *error) {
    const int count = call->in.count;
    const auto kernel = count == 3 ? gain_kernel<3> : count == 4 ? gain_kernel<4> : gain_kernel<1>;
    return imf_gpu_launch(stream, kernel, imf_pixel_grid(call->out.rect), error, *call,
                          *(const imf_gain_constants *)call->constants);
}
