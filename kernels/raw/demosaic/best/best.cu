/* A launch for each pass. The first makes the mosaic, and the last finishes the pixels. */
#include "kernels/raw/demosaic/best/passes.h"
#include "kernels/raw/fused/finish.cuh"

enum {
    SPLIT_WIDTH = IMF_TILE_WIDTH - 8,
    SPLIT_ROWS = 32,
    STRIP = 4, /* rows that a thread of a pass does, and between which it shares loads */
    PASS_PAIRS = 64,
    PASS_STRIPS = 4
};

/* `left` is at most the scratch's, and suits wide loads. */
template <typename Source>
static __global__ void __launch_bounds__(IMF_TILE_THREADS, 4)
    split_kernel(const __grid_constant__ Source source, const __grid_constant__ imf_planes scratch,
                 int left) {
    __shared__ imf_tile<SPLIT_ROWS + 4> tile;
    const int x = left + (int)blockIdx.x * SPLIT_WIDTH, top = (int)blockIdx.y * SPLIT_ROWS;
    imf_tile_fill(&source, &tile, x - 4, scratch.rect.y + top - 2);
    constexpr int PAIRS = SPLIT_WIDTH / 2;
    const int column = (int)threadIdx.x % PAIRS, pair = (x - scratch.rect.x) / 2 + column;
    if (pair < 0 || pair >= scratch.rect.width / 2)
        return;
    for (int row = (int)threadIdx.x / PAIRS; row < IMF_MIN(SPLIT_ROWS, scratch.rect.height - top);
         row += IMF_TILE_THREADS / PAIRS) {
        const float2 values = *(const float2 *)&tile.at[2 + row][4 + 2 * column];
        const site s = chroma_site(&scratch, pair, top + row, 0);
        *address_of(s, MOSAIC) = row % 2 ? values.y : values.x;
        *address_of(s, MOSAIC + 1) = row % 2 ? values.x : values.y;
    }
}

template <int INDEX>
static __global__ void __launch_bounds__(PASS_PAIRS *PASS_STRIPS)
    pass_kernel(const __grid_constant__ imf_planes scratch) {
    const int margin = pass_margin(INDEX), end = scratch.rect.height - 2 * margin;
    const int pair = (int)(blockIdx.x * PASS_PAIRS + threadIdx.x);
    /* Every other pass runs upwards, and so starts on the rows that are still in the cache. */
    const unsigned band = INDEX % 2 ? gridDim.y - 1 - blockIdx.y : blockIdx.y;
    const int top = 2 * margin + STRIP * (int)(band * PASS_STRIPS + threadIdx.y);
    if (pair < margin || pair >= scratch.rect.width / 2 - margin || top >= end)
        return;
    /* The last strip may overlap the one before, and write the same values again. */
    const int y = IMF_MIN(top, end - STRIP);
    float results[STRIP][MOST_RESULTS];
    IMF_UNROLL
    for (int i = 0; i < STRIP; i++)
        run_pass(INDEX, chroma_site(&scratch, pair, y + i, i % 2), results[i]);
    IMF_UNROLL
    for (int i = 0; i < STRIP; i++)
        store_pass(INDEX, chroma_site(&scratch, pair, y + i, i % 2), results[i]);
}

template <bool FUSED, bool UPRIGHT>
static __global__ void __launch_bounds__(IMF_TILE_THREADS, 2)
    pixels_kernel(const __grid_constant__ imf_planes scratch,
                  const __grid_constant__ imf_fused_finish finish,
                  const __grid_constant__ imf_finish_grid grid) {
    /* A block that is moved here lies outside all that is stored. */
    const int2 corner = imf_block_corner(&grid);
    const int x = IMF_CLAMP(corner.x - scratch.rect.x, 4, scratch.rect.width - 8);
    const int y = IMF_CLAMP(corner.y - scratch.rect.y, 4, scratch.rect.height - 8);
    imf_block block;
    IMF_UNROLL
    for (int i = 0; i < 8; i++)
        find_pixels(chroma_site(&scratch, x / 2 + i % 2, y + i / 2, i / 2 % 2),
                    block.rgb[i / 2] + 2 * (i % 2));
    if constexpr (FUSED)
        imf_finish_block<UPRIGHT>(&finish, &grid, &block);
    else
        imf_store_block<false>(&finish.destination, &grid, &block);
}

template <typename Source>
static imf_status launch(const imf_gpu_stream *stream, const Source &source,
                         const imf_planes &scratch, const imf_fused_finish &finish,
                         imf_error *error) {
    const imf_finish_grid grid = imf_finish_grid_of(&finish);
    const imf_rect rect = scratch.rect;
    const imf_rect aligned = imf_rect_align(rect, {finish.red_x, rect.y, IMF_FUSED_BLOCK, 1});
    const dim3 tiles(IMF_DIV_UP(aligned.width, SPLIT_WIDTH), IMF_DIV_UP(rect.height, SPLIT_ROWS));
    IMF_TRY(imf_gpu_launch(stream, split_kernel<Source>, {tiles, dim3(IMF_TILE_THREADS), 0}, error,
                           source, scratch, aligned.x));
    const imf_launch_shape strips = {
        dim3(IMF_DIV_UP(rect.width / 2, PASS_PAIRS), IMF_DIV_UP(rect.height, STRIP * PASS_STRIPS)),
        dim3(PASS_PAIRS, PASS_STRIPS), 0};
    void (*const passes[PASS_COUNT])(imf_planes) = {pass_kernel<0>, pass_kernel<1>, pass_kernel<2>,
                                                    pass_kernel<3>, pass_kernel<4>, pass_kernel<5>,
                                                    pass_kernel<6>, pass_kernel<7>};
    for (const auto kernel : passes)
        IMF_TRY(imf_gpu_launch(stream, kernel, strips, error, scratch));
    constexpr bool FUSED = imf_can_fuse<Source>;
    const auto last = imf_destination_is_upright(&finish.destination) ? pixels_kernel<FUSED, FUSED>
                                                                      : pixels_kernel<FUSED, false>;
    return imf_gpu_launch(stream, last, imf_finish_shape(grid), error, scratch, finish, grid);
}

imf_status imf_fused_best(const imf_gpu_stream *stream, const imf_fused_call *call,
                          imf_error *error) {
    return launch(stream, call->samples, call->scratch, call->finish, error);
}

imf_status imf_demosaic_best_gpu(const imf_gpu_stream *stream, const imf_raw_call *call,
                                 imf_error *error) {
    return launch(stream, call->in, call->scratch, imf_finish_in_planes(&call->out), error);
}
