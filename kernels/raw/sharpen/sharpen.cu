#include "kernels/raw/pixel_grid.cuh"
#include "kernels/raw/sharpen/formula.h"

static __device__ float luma_at(const imf_planes *in, int x, int y) {
    const float *red = imf_planes_at(in, 0, x, y);
    return imf_luma(red[0], red[in->plane_stride], red[2 * in->plane_stride]);
}

static __global__ void blur_columns_kernel(const __grid_constant__ imf_raw_call call,
                                           const __grid_constant__ imf_sharpen_constants k,
                                           imf_rect rect) {
    int x, y;
    if (!imf_thread_pixel(rect, &x, &y))
        return;
    float sum = k.taps[0] * luma_at(&call.in, x, y);
    for (int d = 1; d <= k.reach; d++)
        sum = vf_fma(k.taps[d], luma_at(&call.in, x, y - d) + luma_at(&call.in, x, y + d), sum);
    *imf_planes_at(&call.scratch, 0, x, y) = sum;
}

static __global__ void sharpen_kernel(const __grid_constant__ imf_raw_call call,
                                      const __grid_constant__ imf_sharpen_constants k) {
    int x, y;
    if (!imf_thread_pixel(call.out.rect, &x, &y))
        return;
    const float *blurred = imf_planes_at(&call.scratch, 0, x, y);
    float sum = k.taps[0] * blurred[0];
    for (int d = 1; d <= k.reach; d++)
        sum = vf_fma(k.taps[d], blurred[-d] + blurred[d], sum);
    const float detail = imf_sharpen_detail(&k, luma_at(&call.in, x, y), sum);
    for (int plane = 0; plane < 3; plane++)
        *imf_planes_at(&call.out, plane, x, y) =
            vf_fma(k.amount, detail, *imf_planes_at(&call.in, plane, x, y));
}

imf_status imf_sharpen_gpu(const imf_gpu_stream *stream, const imf_raw_call *call,
                           imf_error *error) {
    const imf_sharpen_constants *k = (const imf_sharpen_constants *)call->constants;
    const imf_rect in = call->in.rect, out = call->out.rect;
    const imf_rect columns = {in.x, out.y, in.width, out.height};
    IMF_TRY(imf_gpu_launch(stream, blur_columns_kernel, imf_pixel_grid(columns), error, *call, *k,
                           columns));
    return imf_gpu_launch(stream, sharpen_kernel, imf_pixel_grid(out), error, *call, *k);
}
