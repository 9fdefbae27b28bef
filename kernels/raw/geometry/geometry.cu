#include "kernels/raw/geometry/formula.h"
#include "kernels/raw/pixel_grid.cuh"

template <int COUNT>
static __global__ void rebuild_kernel(const __grid_constant__ imf_raw_call call,
                                      const __grid_constant__ imf_geometry_constants k) {
    int x, y;
    if (imf_thread_pixel(call.in.rect, &x, &y))
        imf_rebuild_at(&k, &call, x, y, COUNT);
}

template <bool LEAST>
static __global__ void __launch_bounds__(512)
    resample_kernel(const __grid_constant__ imf_planes in, const __grid_constant__ imf_planes out,
                    const __grid_constant__ imf_geometry_constants k) {
    int x, y;
    if (!imf_thread_pixel(out.rect, &x, &y))
        return;
    for (int plane = 0; plane < out.count; plane++)
        *imf_planes_at(&out, plane, x, y) = imf_resample(&k, &in, plane, (float)x, (float)y, LEAST);
}

static __global__ void shrink_columns_kernel(const __grid_constant__ imf_planes in,
                                             const __grid_constant__ imf_planes out,
                                             const __grid_constant__ imf_geometry_constants k) {
    int x, y;
    if (!imf_thread_pixel(out.rect, &x, &y))
        return;
    for (int plane = 0; plane < out.count; plane++)
        *imf_planes_at(&out, plane, x, y) = imf_resample_line(
            &k, &k.y, imf_planes_at(&in, plane, x, in.rect.y), (int)in.stride, in.rect.y, (float)y);
}

static __global__ void shrink_rows_kernel(const __grid_constant__ imf_planes in,
                                          const __grid_constant__ imf_planes out,
                                          const __grid_constant__ imf_geometry_constants k) {
    int x, y;
    if (!imf_thread_pixel(out.rect, &x, &y))
        return;
    const int row = IMF_CLAMP(y, 0, (int)k.y.last);
    for (int plane = 0; plane < out.count; plane++)
        *imf_planes_at(&out, plane, x, y) = imf_resample_line(
            &k, &k.x, imf_planes_at(&in, plane, in.rect.x, row), 1, in.rect.x, (float)x);
}

/* The output's rows that differ from each other, as wide as the input. They are no more than its
 * rows, and so fit the last scratch planes. */
static imf_planes halfway_planes(const imf_raw_call *call, const imf_geometry_constants *k) {
    const imf_rect out = call->out.rect;
    imf_planes planes = call->scratch;
    planes.data += (planes.count - call->out.count) * planes.plane_stride;
    planes.count = call->out.count;
    planes.rect.y = IMF_CLAMP(out.y, 0, (int)k->y.last);
    planes.rect.height = IMF_CLAMP(out.y + out.height - 1, 0, (int)k->y.last) - planes.rect.y + 1;
    return planes;
}

imf_status imf_geometry_gpu(const imf_gpu_stream *stream, const imf_raw_call *call,
                            imf_error *error) {
    const imf_geometry_constants *k = (const imf_geometry_constants *)call->constants;
    const imf_planes in = k->highlights.pending ? call->scratch : call->in, out = call->out;
    if (k->highlights.pending)
        IMF_TRY(imf_gpu_launch(stream, out.count == 3 ? rebuild_kernel<3> : rebuild_kernel<4>,
                               imf_pixel_grid(in.rect), error, *call, *k));
    if (!k->separable) {
        const bool least = k->x.taps == 4 && k->y.taps == 4;
        return imf_gpu_launch(stream, least ? resample_kernel<true> : resample_kernel<false>,
                              imf_pixel_grid(out.rect), error, in, out, *k);
    }
    const imf_planes halfway = halfway_planes(call, k);
    IMF_TRY(imf_gpu_launch(stream, shrink_columns_kernel, imf_pixel_grid(halfway.rect), error, in,
                           halfway, *k));
    return imf_gpu_launch(stream, shrink_rows_kernel, imf_pixel_grid(out.rect), error, halfway, out,
                          *k);
}
