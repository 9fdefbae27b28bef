#include "kernels/raw/denoise/formula.h"
#include "kernels/raw/pixel_grid.cuh"

template <int COUNT>
static __global__ void denoise_kernel(const __grid_constant__ imf_denoise_pass pass,
                                      const __grid_constant__ imf_denoise_constants k) {
    int x, y;
    if (!imf_thread_pixel(pass.coarse.rect, &x, &y))
        return;
    imf_denoise_smooth(&k, &pass, x, y, COUNT);
    if (imf_rect_contains(pass.out.rect, {x, y, 1, 1}))
        imf_denoise_shrink(&k, &pass, x, y, COUNT);
}

imf_status imf_denoise_gpu(const imf_gpu_stream *stream, const imf_raw_call *call,
                           imf_error *error) {
    const int count = call->in.count;
    const auto kernel = count == 3   ? denoise_kernel<3>
                        : count == 4 ? denoise_kernel<4>
                                     : denoise_kernel<1>;
    for (int level = 0; level < IMF_DENOISE_LEVELS; level++) {
        const imf_denoise_pass pass = imf_denoise_pass_of(call, level);
        IMF_TRY(imf_gpu_launch(stream, kernel, imf_pixel_grid(pass.coarse.rect), error, pass,
                               *(const imf_denoise_constants *)call->constants));
    }
    return IMF_OK;
}
