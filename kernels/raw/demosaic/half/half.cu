#include "kernels/raw/demosaic/half/half.h"
#include "kernels/raw/pixel_grid.cuh"

static __global__ void half_kernel(const __grid_constant__ imf_planes in,
                                   const __grid_constant__ imf_planes out, imf_half_constants k) {
    int x, y;
    if (!imf_thread_pixel(out.rect, &x, &y))
        return;
    const float *corner = in.data + 2 * ((y - out.rect.y) * in.stride + (x - out.rect.x));
    const float *red_row = corner + k.red_y * in.stride;
    const float *blue_row = corner + (1 - k.red_y) * in.stride;
    const float rgb[3] = {red_row[k.red_x], 0.5F * (red_row[1 - k.red_x] + blue_row[k.red_x]),
                          blue_row[1 - k.red_x]};
    for (int plane = 0; plane < 3; plane++)
        *imf_planes_at(&out, plane, x, y) = rgb[plane];
}

imf_status imf_demosaic_half_gpu(const imf_gpu_stream *stream, const imf_raw_call *call,
                                 imf_error *error) {
    return imf_gpu_launch(stream, half_kernel, imf_pixel_grid(call->out.rect), error, call->in,
                          call->out, *(const imf_half_constants *)call->constants);
}
