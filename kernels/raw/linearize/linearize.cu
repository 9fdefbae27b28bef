#include "kernels/raw/linearize/levels.h"
#include "kernels/raw/linearize/rims.h"
#include "kernels/raw/pixel_grid.cuh"

static __global__ void scale_kernel(const __grid_constant__ imf_raw_samples samples,
                                    const __grid_constant__ imf_linearize_constants k,
                                    const __grid_constant__ imf_planes out) {
    int x, y;
    if (!imf_thread_pixel(out.rect, &x, &y))
        return;
    for (int channel = 0; channel < out.count; channel++)
        *imf_planes_at(&out, channel, x, y) = imf_level_at(&samples, &k, channel, x, y);
}

static __global__ void repair_kernel(const __grid_constant__ imf_raw_call call,
                                     const __grid_constant__ imf_linearize_constants k) {
    int x, y;
    if (!imf_thread_pixel(call.out.rect, &x, &y))
        return;
    const float *in = imf_planes_at(&call.scratch, 0, x, y);
    const ptrdiff_t step = k.hot_step, stride = call.scratch.stride;
    const bool near_edge = imf_hot_near_edge(&call.samples, {x, y, 1, 1}, k.hot_step);
    float value = *in;
    if (imf_hot_suspect(value, in[-step], in[step], in[-step * stride], in[step * stride],
                        near_edge) ||
        imf_rim_suspect(value, in[-2], in[2], in[-2 * stride], in[2 * stride]) ||
        imf_hot_among_copies(&call.samples, {x, y, 1, 1}, k.hot_step))
        value = imf_repair_site(&call.samples, &k, (const imf_hot_site *)call.tables[0], in, stride,
                                x, y);
    *imf_planes_at(&call.out, 0, x, y) = value;
}

imf_status imf_linearize_gpu(const imf_gpu_stream *stream, const imf_raw_call *call,
                             imf_error *error) {
    const imf_linearize_constants *k = (const imf_linearize_constants *)call->constants;
    const imf_planes *scaled = k->hot_step ? &call->scratch : &call->out;
    IMF_TRY(imf_gpu_launch(stream, scale_kernel, imf_pixel_grid(scaled->rect), error, call->samples,
                           *k, *scaled));
    if (k->shaded)
        IMF_TRY(imf_shade_gpu(stream, call, scaled, error));
    if (!k->hot_step)
        return IMF_OK;
    return imf_gpu_launch(stream, repair_kernel, imf_pixel_grid(call->out.rect), error, *call, *k);
}
