/* Two launches. The first finds the final difference at each red and blue site, and leaves it in a
 * plane of half the width. The second turns those into colours, and finishes the pixels. Each makes
 * its own tile of the mosaic, which costs less than passing it through memory. */
#include "kernels/raw/demosaic/gbtf.h"
#include "kernels/raw/demosaic/gbtf_formula.h"
#include "kernels/raw/fused/finish.cuh"

enum {
    STRIP = 8,       /* rows of four pixels that a thread of the first launch works down */
    REACH = 7,       /* of a final difference */
    STEP_X = 4 * 28, /* two lanes on each side only serve their neighbours */
    STEP_Y = STRIP * IMF_TILE_WARPS,
    MARGIN = 8 /* of the differences around the blocks */
};

/* The final differences; that of the site (x, y) is in column (x - rect.x) / 2. */
typedef struct {
    float *data;
    ptrdiff_t stride;
    imf_rect rect;
} differences;

IMF_FORMULA float *difference_at(const differences *plane, int x, int y) {
    return plane->data + (y - plane->rect.y) * plane->stride + (x - plane->rect.x) / 2;
}

/* Sets the two values on each side of row[2..5] from the neighbouring lanes. */
IMF_FORMULA void widen(float row[8]) {
    row[0] = imf_from_left(row[4]), row[1] = imf_from_left(row[5]);
    row[6] = imf_from_right(row[2]), row[7] = imf_from_right(row[3]);
}

/* Row r of these arrays is the strip's row r - REACH; all indices are known when compiling. */
IMF_FORMULA void sum_columns(const float *corner, imf_gbtf_axis axes[STRIP][2]) {
    constexpr int ROWS = STRIP + 2 * REACH;
    float m[ROWS][4], d[ROWS][4], across[ROWS][4], weight[ROWS][2];
    IMF_UNROLL
    for (int r = 0; r < ROWS; r++) {
        imf_load_four(corner + (r - REACH) * IMF_TILE_WIDTH, m[r]);
        IMF_UNROLL
        for (int x = 0, y = r - 2; x < 4 && y >= 2; x++)
            d[y][x] = imf_gbtf_difference(m[y][x], m[y - 1][x] + m[y + 1][x],
                                          m[y - 2][x] + m[y + 2][x], (x + y + REACH) % 2);
        if (const int y = r - 3; y >= 3) {
            float g[6];
            IMF_UNROLL
            for (int x = 0; x < 4; x++)
                g[x + 1] = vf_abs(d[y - 1][x] - d[y + 1][x]);
            g[0] = imf_from_left(g[4]), g[5] = imf_from_right(g[1]);
            IMF_UNROLL
            for (int x = 0; x < 4; x++)
                across[y][x] = g[x] + g[x + 1] + g[x + 2];
        }
        IMF_UNROLL
        for (int site = 0, y = r - 5; site < 2 && y >= 5; site++) {
            const int x = 2 * site + (y + REACH) % 2;
            weight[y][site] = imf_gbtf_weight(across[y - 2][x] + across[y - 1][x] + across[y][x] +
                                              across[y + 1][x] + across[y + 2][x]);
        }
        IMF_UNROLL
        for (int site = 0, y = r - 7; site < 2 && y >= 7; site++) {
            const int x = 2 * site + (y + REACH) % 2;
            axes[y - REACH][site] =
                imf_gbtf_along(d[y][x], {weight[y - 2][site], d[y - 1][x], d[y - 2][x]},
                               {weight[y + 2][site], d[y + 1][x], d[y + 2][x]});
        }
    }
}

/* Differences along a row, two pixels beyond the thread's four, and their gradients. */
IMF_FORMULA void read_row(const float *first, int chroma, float d[8], float gradients[4]) {
    float m[8];
    imf_load_four(first, m + 2);
    widen(m);
    IMF_UNROLL
    for (int x = 2; x < 6; x++)
        d[x] = imf_gbtf_difference(m[x], m[x - 1] + m[x + 1], m[x - 2] + m[x + 2], x % 2 != chroma);
    widen(d);
    IMF_UNROLL
    for (int x = 2; x < 6; x++)
        gradients[x - 2] = vf_abs(d[x - 1] - d[x + 1]);
}

/* `across` holds the gradients summed over three rows, in 2..5. */
IMF_FORMULA void sum_row(const float d[8], float across[8], int chroma, imf_gbtf_axis axes[2]) {
    float weight[4];
    widen(across);
    IMF_UNROLL
    for (int site = 0; site < 2; site++) {
        const float *a = across + 2 + 2 * site + chroma;
        weight[1 + site] = imf_gbtf_weight(a[-2] + a[-1] + a[0] + a[1] + a[2]);
    }
    weight[0] = imf_from_left(weight[2]), weight[3] = imf_from_right(weight[1]);
    IMF_UNROLL
    for (int site = 0; site < 2; site++) {
        const float *centre = d + 2 + 2 * site + chroma;
        axes[site] = imf_gbtf_along(*centre, {weight[site], centre[-1], centre[-2]},
                                    {weight[site + 2], centre[1], centre[2]});
    }
}

template <typename Source>
static __global__ void __launch_bounds__(IMF_TILE_THREADS, 2)
    differences_kernel(const __grid_constant__ Source source,
                       const __grid_constant__ differences out) {
    __shared__ imf_tile<STEP_Y + 2 * (REACH + 2)> tile;
    const int left = out.rect.x - 8 + (int)blockIdx.x * STEP_X;
    const int top = out.rect.y + imf_tile_row() * STEP_Y;
    imf_tile_fill(&source, &tile, left - 4, top - REACH - 2);
    const int x = left + 4 * imf_lane(), y = top + STRIP * imf_warp_index();
    const float *corner = &tile.at[REACH + 2 + y - top][4 + x - left];
    const bool stores = imf_lane() >= 2 && imf_lane() < 30 && x < out.rect.x + out.rect.width;
    imf_gbtf_axis columns[STRIP][2];
    sum_columns(corner, columns);
    float d[STRIP + 2][8], g[STRIP + 2][4];
    IMF_UNROLL
    for (int r = 0; r < STRIP + 2; r++) {
        read_row(corner + (r - 1) * IMF_TILE_WIDTH, (r + 1) % 2, d[r], g[r]);
        if (r < 2)
            continue;
        float across[8];
        IMF_UNROLL
        for (int i = 0; i < 4; i++)
            across[2 + i] = g[r - 2][i] + g[r - 1][i] + g[r][i];
        imf_gbtf_axis rows[2];
        sum_row(d[r - 1], across, r % 2, rows);
        if (stores && y + r - 2 < out.rect.y + out.rect.height)
            *(float2 *)difference_at(&out, x,
                                     y + r - 2) = {imf_gbtf_blend(rows[0], columns[r - 2][0]),
                                                   imf_gbtf_blend(rows[1], columns[r - 2][1])};
    }
}

/* The final differences of the 12 x 12 sites around a block. */
struct window {
    float values[12][6];

    /* Counted from the block's corner. */
    __device__ float at(int x, int y) const {
        return values[y + 4][(x + 4) / 2];
    }

    __device__ float column_pair(int x, int y, int distance) const {
        return at(x, y - distance) + at(x, y + distance);
    }

    __device__ float opposite(int x, int y) const {
        return imf_gbtf_opposite(column_pair(x - 1, y, 1) + column_pair(x + 1, y, 1),
                                 (column_pair(x - 3, y, 1) + column_pair(x + 3, y, 1)) +
                                     (column_pair(x - 1, y, 3) + column_pair(x + 1, y, 3)));
    }
};

IMF_FORMULA void load_window(const differences *plane, int2 block, window *d) {
    /* A block that is moved here lies outside all that is stored. */
    const int x = IMF_MIN(block.x - 4, plane->rect.x + plane->rect.width - 12);
    const int y = IMF_MIN(block.y - 4, plane->rect.y + plane->rect.height - 12);
    const float *first = difference_at(plane, x, y);
    IMF_UNROLL
    for (int i = 0; i < 36; i++) {
        const float2 pair = __ldg((const float2 *)(first + i / 3 * plane->stride) + i % 3);
        d->values[i / 3][i % 3 * 2] = pair.x, d->values[i / 3][i % 3 * 2 + 1] = pair.y;
    }
}

IMF_FORMULA void demosaic_block(const float *corner, const window &d, imf_block *block) {
    IMF_UNROLL
    for (int y = 0; y < 4; y++) {
        float m[4];
        imf_load_four(corner + y * IMF_TILE_WIDTH, m);
        IMF_UNROLL
        for (int x = 0, own = y % 2 * 2; x < 4; x++) {
            float *rgb = block->rgb[y][x];
            if ((x + y) % 2 == 0) {
                rgb[own] = m[x];
                rgb[1] = m[x] + d.at(x, y);
                rgb[2 - own] = rgb[1] - d.opposite(x, y);
                continue;
            }
            rgb[own] = imf_gbtf_at_green(m[x], (d.at(x - 1, y) + d.at(x + 1, y)) +
                                                   (d.opposite(x, y - 1) + d.opposite(x, y + 1)));
            rgb[1] = m[x];
            rgb[2 - own] = imf_gbtf_at_green(m[x], (d.opposite(x - 1, y) + d.opposite(x + 1, y)) +
                                                       d.column_pair(x, y, 1));
        }
    }
}

template <typename Source, bool UPRIGHT>
static __global__ void __launch_bounds__(IMF_TILE_THREADS, 3)
    colours_kernel(const __grid_constant__ Source source, const __grid_constant__ differences in,
                   const __grid_constant__ imf_fused_finish finish,
                   const __grid_constant__ imf_finish_grid grid) {
    __shared__ imf_tile<IMF_FINISH_ROWS + 4> tile;
    const int2 corner = imf_finish_corner(&grid);
    imf_tile_fill(&source, &tile, corner.x - 4, corner.y - 2);
    window d;
    load_window(&in, imf_block_corner(&grid), &d);
    imf_block block;
    demosaic_block(&tile.at[2 + 4 * imf_warp_index()][4 + 4 * imf_lane()], d, &block);
    if constexpr (imf_can_fuse<Source>)
        imf_finish_block<UPRIGHT>(&finish, &grid, &block);
    else
        imf_store_block<false>(&finish.destination, &grid, &block);
}

template <bool UPRIGHT, typename Source>
static imf_status launch(const imf_gpu_stream *stream, const Source &source,
                         const imf_planes &scratch, const imf_fused_finish &finish,
                         imf_error *error) {
    const imf_finish_grid grid = imf_finish_grid_of(&finish);
    /* Whole blocks add at most 6 rows, and the scratch has 2 * IMF_GBTF_HALO to spare. */
    const differences plane = {scratch.data, scratch.stride, imf_rect_grow(grid.blocks, MARGIN)};
    const dim3 strips(IMF_DIV_UP(plane.rect.width, STEP_X), IMF_DIV_UP(plane.rect.height, STEP_Y));
    IMF_TRY(imf_gpu_launch(stream, differences_kernel<Source>, {strips, dim3(IMF_TILE_THREADS), 0},
                           error, source, plane));
    return imf_gpu_launch(stream, colours_kernel<Source, UPRIGHT>, imf_finish_shape(grid), error,
                          source, plane, finish, grid);
}

imf_status imf_fused_gbtf(const imf_gpu_stream *stream, const imf_fused_call *call,
                          imf_error *error) {
    return imf_destination_is_upright(&call->finish.destination)
               ? launch<true>(stream, call->samples, call->scratch, call->finish, error)
               : launch<false>(stream, call->samples, call->scratch, call->finish, error);
}

imf_status imf_demosaic_gbtf_gpu(const imf_gpu_stream *stream, const imf_raw_call *call,
                                 imf_error *error) {
    return launch<false>(stream, call->in, call->scratch, imf_finish_in_planes(&call->out), error);
}
