#include "kernels/raw/demosaic/linear.h"
#include "kernels/raw/demosaic/linear_formula.h"
#include "kernels/raw/fused/finish.cuh"

/* `corner` points to the block's first site in the tile. */
template <bool MALVAR> IMF_FORMULA void demosaic_block(const float *corner, imf_block *block) {
    float m[8][8];
    IMF_UNROLL
    for (int row = 0; row < 8; row++)
        imf_load_eight(corner + (row - 2) * IMF_TILE_WIDTH, m[row]);
    IMF_UNROLL
    for (int i = 0; i < 16; i++) {
        const int y = 2 + i / 4, x = 2 + i % 4, own = y % 2 * 2;
        const imf_bayer_sums sums = {m[y][x],
                                     m[y][x - 1] + m[y][x + 1],
                                     m[y][x - 2] + m[y][x + 2],
                                     m[y - 1][x] + m[y + 1][x],
                                     m[y - 2][x] + m[y + 2][x],
                                     (m[y - 1][x - 1] + m[y + 1][x - 1]) +
                                         (m[y - 1][x + 1] + m[y + 1][x + 1])};
        const imf_bayer_pixel pixel =
            (x + y) % 2 ? imf_linear_at_green(sums, MALVAR) : imf_linear_at_chroma(sums, MALVAR);
        float *rgb = block->rgb[i / 4][i % 4];
        rgb[own] = pixel.own, rgb[1] = pixel.green, rgb[2 - own] = pixel.other;
    }
}

template <typename Source, bool MALVAR, bool UPRIGHT>
static __global__ void __launch_bounds__(IMF_TILE_THREADS, 3)
    linear_kernel(const __grid_constant__ Source source,
                  const __grid_constant__ imf_fused_finish finish,
                  const __grid_constant__ imf_finish_grid grid) {
    __shared__ imf_tile<IMF_FINISH_TILE_ROWS> tile;
    const int2 corner = imf_finish_corner(&grid);
    imf_tile_fill(&source, &tile, corner.x - 4, corner.y - 4);
    imf_block block;
    demosaic_block<MALVAR>(&tile.at[4 + 4 * imf_warp_index()][4 + 4 * imf_lane()], &block);
    if constexpr (imf_can_fuse<Source>)
        imf_finish_block<UPRIGHT>(&finish, &grid, &block);
    else
        imf_store_block<false>(&finish.destination, &grid, &block);
}

template <bool UPRIGHT, typename Source>
static imf_status launch(const imf_gpu_stream *stream, const Source &source, bool malvar,
                         const imf_fused_finish &finish, imf_error *error) {
    const imf_finish_grid grid = imf_finish_grid_of(&finish);
    return imf_gpu_launch(stream,
                          malvar ? linear_kernel<Source, true, UPRIGHT>
                                 : linear_kernel<Source, false, UPRIGHT>,
                          imf_finish_shape(grid), error, source, finish, grid);
}

imf_status imf_fused_linear(const imf_gpu_stream *stream, const imf_fused_call *call,
                            imf_error *error) {
    const bool malvar = call->demosaic == IMF_FUSED_MALVAR;
    return imf_destination_is_upright(&call->finish.destination)
               ? launch<true>(stream, call->samples, malvar, call->finish, error)
               : launch<false>(stream, call->samples, malvar, call->finish, error);
}

imf_status imf_demosaic_bilinear_gpu(const imf_gpu_stream *stream, const imf_raw_call *call,
                                     imf_error *error) {
    return launch<false>(stream, call->in, false, imf_finish_in_planes(&call->out), error);
}

imf_status imf_demosaic_malvar_gpu(const imf_gpu_stream *stream, const imf_raw_call *call,
                                   imf_error *error) {
    return launch<false>(stream, call->in, true, imf_finish_in_planes(&call->out), error);
}
