#include "kernels/raw/fringes/formula.h"
#include "kernels/raw/pixel_grid.cuh"

/* A thread has two sites of a row, one of which is green. */
template <int PASS>
static __global__ void fringes_kernel(const __grid_constant__ imf_raw_call call,
                                      const __grid_constant__ imf_fringes_constants k,
                                      const __grid_constant__ imf_planes target) {
    int pair, row;
    if (!imf_thread_pixel({0, 0, target.rect.width / 2, target.rect.height}, &pair, &row))
        return;
    const int colour = row % 2, y = target.rect.y + row;
    const int x = target.rect.x + 2 * pair + colour, green_x = x + 1 - 2 * colour;
    *imf_planes_at(&target, 0, x, y) = imf_fringes_pass(&k, &call, PASS, colour, x, y);
    *imf_planes_at(&target, 0, green_x, y) = *imf_planes_at(&call.in, 0, green_x, y);
}

imf_status imf_fringes_gpu(const imf_gpu_stream *stream, const imf_raw_call *call,
                           imf_error *error) {
    static decltype(&fringes_kernel<0>) const kernels[] = {fringes_kernel<IMF_FRINGES_GREEN>,
                                                           fringes_kernel<IMF_FRINGES_DIFFERENCE>,
                                                           fringes_kernel<IMF_FRINGES_RESULT>};
    const imf_fringes_constants *k = (const imf_fringes_constants *)call->constants;
    for (int pass = IMF_FRINGES_GREEN; pass <= IMF_FRINGES_RESULT; pass++) {
        const imf_planes target = imf_fringes_target(k, call, pass);
        const imf_rect pairs = {0, 0, target.rect.width / 2, target.rect.height};
        IMF_TRY(
            imf_gpu_launch(stream, kernels[pass], imf_pixel_grid(pairs), error, *call, *k, target));
    }
    return IMF_OK;
}
