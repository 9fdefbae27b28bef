#include "kernels/raw/color/formula.h"
#include "kernels/raw/pixel_grid.cuh"

template <int COUNT>
static __global__ void color_kernel(const __grid_constant__ imf_raw_call call,
                                    const __grid_constant__ imf_color_constants k) {
    int x, y;
    if (!imf_thread_pixel(call.out.rect, &x, &y))
        return;
    float pixel[4];
    for (int plane = 0; plane < COUNT; plane++)
        pixel[plane] = *imf_planes_at(&call.in, plane, x, y);
    imf_color_pixel(&k, pixel, COUNT);
    for (int plane = 0; plane < 3; plane++)
        *imf_planes_at(&call.out, plane, x, y) = pixel[plane];
}

imf_status imf_color_gpu(const imf_gpu_stream *stream, const imf_raw_call *call, imf_error *error) {
    const int count = call->in.count;
    const auto kernel = count == 3   ? color_kernel<3>
                        : count == 4 ? color_kernel<4>
                                     : color_kernel<1>;
    return imf_gpu_launch(stream, kernel, imf_pixel_grid(call->out.rect), error, *call,
                          *(const imf_color_constants *)call->constants);
}
