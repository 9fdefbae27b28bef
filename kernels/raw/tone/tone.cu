#include "kernels/raw/pixel_grid.cuh"
#include "kernels/raw/tone/formula.h"

static __global__ void tone_kernel(const __grid_constant__ imf_raw_call call,
                                   const __grid_constant__ imf_tone_constants k) {
    int x, y;
    if (!imf_thread_pixel(call.out.rect, &x, &y))
        return;
    float rgb[3];
    for (int plane = 0; plane < 3; plane++)
        rgb[plane] = *imf_planes_at(&call.in, plane, x, y);
    imf_tone_pixel(&k, rgb, k.look);
    for (int plane = 0; plane < 3; plane++)
        *imf_planes_at(&call.out, plane, x, y) = rgb[plane];
}

imf_status imf_tone_gpu(const imf_gpu_stream *stream, const imf_raw_call *call, imf_error *error) {
    return imf_gpu_launch(stream, tone_kernel, imf_pixel_grid(call->out.rect), error, *call,
                          *(const imf_tone_constants *)call->constants);
}
