#include "kernels/raw/demosaic/best/best.h"
#include "kernels/raw/fused/finish.cuh"

template <bool UPRIGHT>
static __global__ void __launch_bounds__(IMF_TILE_THREADS, 3)
    finish_planes_kernel(const __grid_constant__ imf_planes in,
                         const __grid_constant__ imf_fused_finish finish,
                         const __grid_constant__ imf_finish_grid grid) {
    const int2 at = imf_block_corner(&grid);
    imf_block block;
    IMF_UNROLL
    for (int i = 0; i < 48; i++) {
        const int y = i / 12, x = i % 4, plane = i / 4 % 3;
        block.rgb[y][x][plane] = __ldg(imf_planes_at(&in, plane, imf_clamp_x(in.rect, at.x + x),
                                                     imf_clamp_y(in.rect, at.y + y)));
    }
    imf_finish_block<UPRIGHT>(&finish, &grid, &block);
}

imf_status imf_fused_gpu(const imf_gpu_stream *stream, const imf_fused_call *call,
                         imf_error *error) {
    if (call->demosaic == IMF_FUSED_GBTF)
        return imf_fused_gbtf(stream, call, error);
    if (call->demosaic == IMF_FUSED_BEST)
        return imf_fused_best(stream, call, error);
    if (call->demosaic != IMF_FUSED_NONE)
        return imf_fused_linear(stream, call, error);
    const imf_finish_grid grid = imf_finish_grid_of(&call->finish);
    const auto kernel = imf_destination_is_upright(&call->finish.destination)
                            ? finish_planes_kernel<true>
                            : finish_planes_kernel<false>;
    return imf_gpu_launch(stream, kernel, imf_finish_shape(grid), error, call->planes, call->finish,
                          grid);
}
