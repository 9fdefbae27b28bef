#include "kernels/raw/greens/formula.h"
#include "kernels/raw/pixel_grid.cuh"

static __global__ void along_rows_kernel(const __grid_constant__ imf_raw_call call, imf_rect rect,
                                         int parity) {
    int x, y;
    if (imf_thread_pixel(rect, &x, &y))
        *imf_planes_at(&call.scratch, 0, x, y) =
            imf_green_along_row(imf_planes_at(&call.in, 0, x, y), ((x + y) & 1) == parity);
}

static __global__ void even_greens_kernel(const __grid_constant__ imf_raw_call call,
                                          imf_greens_constants k) {
    int x, y;
    if (!imf_thread_pixel(call.out.rect, &x, &y))
        return;
    float value = *imf_planes_at(&call.in, 0, x, y);
    if (((x + y) & 1) == k.parity)
        value = imf_even_green(value, imf_planes_at(&call.scratch, 0, x, y), call.scratch.stride,
                               k.limit);
    *imf_planes_at(&call.out, 0, x, y) = value;
}

imf_status imf_greens_gpu(const imf_gpu_stream *stream, const imf_raw_call *call,
                          imf_error *error) {
    const imf_greens_constants k = *(const imf_greens_constants *)call->constants;
    const imf_rect out = call->out.rect;
    const imf_rect rows = {out.x, out.y - IMF_GREENS_HALO, out.width,
                           out.height + 2 * IMF_GREENS_HALO};
    IMF_TRY(imf_gpu_launch(stream, along_rows_kernel, imf_pixel_grid(rows), error, *call, rows,
                           k.parity));
    return imf_gpu_launch(stream, even_greens_kernel, imf_pixel_grid(out), error, *call, k);
}
