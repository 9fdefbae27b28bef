/* The end of every fused kernel. A thread holds a 4 x 4 block of RGB in registers, and takes it
 * through color, tone and sharpen to the destination. Sharpening gets the luma of neighbouring
 * blocks from the lanes beside it, and from the warps above and below. */
#ifndef IMF_KERNELS_RAW_FUSED_FINISH_CUH
#define IMF_KERNELS_RAW_FUSED_FINISH_CUH

#include <type_traits>

#include "kernels/cuda/launch.cuh"
#include "kernels/raw/color/formula.h"
#include "kernels/raw/fused/tile.cuh"
#include "kernels/raw/sharpen/formula.h"
#include "kernels/raw/store/sample.cuh"
#include "kernels/raw/tone/formula.h"

enum {
    IMF_FINISH_ROWS = 4 * IMF_TILE_WARPS,
    IMF_TRANSPOSED_MARGIN = 2,
    IMF_FINISH_STEP_X = 4 * 30,                /* the outer lanes store nothing */
    IMF_FINISH_TILE_ROWS = IMF_FINISH_ROWS + 8 /* of the mosaic */
};

typedef struct {
    float rgb[4][4][3];
} imf_block;

IMF_FORMULA int imf_lane() {
    return (int)threadIdx.x % 32;
}

IMF_FORMULA int imf_warp_index() {
    return (int)threadIdx.x / 32;
}

IMF_FORMULA float imf_from_left(float value) {
    return __shfl_up_sync(~0U, value, 1);
}

IMF_FORMULA float imf_from_right(float value) {
    return __shfl_down_sync(~0U, value, 1);
}

/* The last row of tiles is a border, and slower, so it starts first rather than holding up the end.
 */
IMF_FORMULA int imf_tile_row() {
    return (int)(blockIdx.y ? blockIdx.y : gridDim.y) - 1;
}

/* How thread blocks cover the destination. */
typedef struct {
    imf_rect blocks; /* the destination's rectangle, grown to whole blocks */
    int margin;      /* rows at the top and bottom of a thread block that are not stored */
    int first_y, step_y;
} imf_finish_grid;

static inline imf_finish_grid imf_finish_grid_of(const imf_fused_finish *finish) {
    const imf_rect cell = {finish->red_x, finish->red_y, IMF_FUSED_BLOCK, IMF_FUSED_BLOCK};
    const imf_rect blocks = imf_rect_align(finish->destination.rect, cell);
    /* The rows of a transposed destination are stored in whole words. */
    const int margin = finish->destination.transposed ? IMF_TRANSPOSED_MARGIN : 1;
    return {blocks, margin, blocks.y - IMF_ROUND_UP(margin, 2), IMF_FINISH_ROWS - 2 * margin};
}

static inline imf_launch_shape imf_finish_shape(imf_finish_grid grid) {
    const int rows = grid.blocks.y + grid.blocks.height - grid.first_y - grid.margin;
    return {dim3(IMF_DIV_UP(grid.blocks.width, IMF_FINISH_STEP_X), IMF_DIV_UP(rows, grid.step_y)),
            dim3(IMF_TILE_THREADS), 0};
}

/* The corner of the thread block's first block. */
IMF_FORMULA int2 imf_finish_corner(const imf_finish_grid *grid) {
    return {grid->blocks.x - 4 + (int)blockIdx.x * IMF_FINISH_STEP_X,
            grid->first_y + imf_tile_row() * grid->step_y};
}

/* The corner of the thread's own. */
IMF_FORMULA int2 imf_block_corner(const imf_finish_grid *grid) {
    const int2 corner = imf_finish_corner(grid);
    return {corner.x + 4 * imf_lane(), corner.y + 4 * imf_warp_index()};
}

/* Rows 1 to 4 are the block's own. */
IMF_FORMULA void imf_exchange_luma(const imf_block *block, float luma[6][4]) {
    __shared__ float4 edges[2][IMF_TILE_THREADS];
    IMF_UNROLL
    for (int i = 0; i < 16; i++) {
        const float *rgb = block->rgb[i / 4][i % 4];
        luma[1 + i / 4][i % 4] = imf_luma(rgb[0], rgb[1], rgb[2]);
    }
    edges[0][threadIdx.x] = {luma[1][0], luma[1][1], luma[1][2], luma[1][3]};
    edges[1][threadIdx.x] = {luma[4][0], luma[4][1], luma[4][2], luma[4][3]};
    __syncthreads();
    imf_load_four(&edges[1][(threadIdx.x - 32) % IMF_TILE_THREADS].x, luma[0]);
    imf_load_four(&edges[0][(threadIdx.x + 32) % IMF_TILE_THREADS].x, luma[5]);
}

IMF_FORMULA void imf_sharpen_block(const imf_sharpen_constants *k, imf_block *block) {
    float luma[6][4];
    imf_exchange_luma(block, luma);
    IMF_UNROLL
    for (int y = 0; y < 4; y++) {
        float columns[6];
        IMF_UNROLL
        for (int x = 0; x < 4; x++)
            columns[x + 1] =
                vf_fma(k->taps[1], luma[y][x] + luma[y + 2][x], k->taps[0] * luma[y + 1][x]);
        columns[0] = imf_from_left(columns[4]);
        columns[5] = imf_from_right(columns[1]);
        IMF_UNROLL
        for (int x = 0; x < 4; x++) {
            const float blurred =
                vf_fma(k->taps[1], columns[x] + columns[x + 2], k->taps[0] * columns[x + 1]);
            const float detail = imf_sharpen_detail(k, luma[y + 1][x], blurred);
            IMF_UNROLL
            for (int plane = 0; plane < 3; plane++)
                block->rgb[y][x][plane] = vf_fma(k->amount, detail, block->rgb[y][x][plane]);
        }
    }
}

/* The low halves of two samples' levels. */
IMF_FORMULA uint32_t imf_pack_pair(const float *pair, float full_scale) {
    return __byte_perm(imf_quantise(pair[0], full_scale), imf_quantise(pair[1], full_scale),
                       0x5410);
}

/* Four pixels of a picture's row, in three stores. */
template <imf_sample_type TYPE>
IMF_FORMULA void imf_store_run(const imf_destination *destination, char *target,
                               const float pixels[4][3]) {
    IMF_UNROLL
    for (int i = 0; i < 3; i++) {
        float four[4];
        IMF_UNROLL
        for (int j = 0; j < 4; j++) {
            const float value = pixels[(4 * i + j) / 3][(4 * i + j) % 3];
            four[j] = TYPE == IMF_F32 && destination->clamp ? vf_saturate(value) : value;
        }
        if constexpr (TYPE == IMF_U8)
            ((uint32_t *)target)[i] =
                __byte_perm(imf_pack_pair(four, 255), imf_pack_pair(four + 2, 255), 0x6420);
        else if constexpr (TYPE == IMF_U16)
            ((uint2 *)target)[i] = {imf_pack_pair(four, 65535), imf_pack_pair(four + 2, 65535)};
        else
            ((float4 *)target)[i] = {four[0], four[1], four[2], four[3]};
    }
}

/* Stores row i of the block if bit i of `rows` is set. */
template <imf_sample_type TYPE>
IMF_FORMULA void imf_store_runs(const imf_destination *destination, const imf_block *block,
                                char *first, ptrdiff_t step, int rows) {
    IMF_UNROLL
    for (int i = 0; i < 4; i++)
        if (rows >> i & 1)
            imf_store_run<TYPE>(destination, first + i * step, block->rgb[i]);
}

IMF_FORMULA void imf_store_rows(const imf_destination *destination, const imf_block *block,
                                char *first, ptrdiff_t step, int rows) {
    if (destination->type == IMF_U8)
        imf_store_runs<IMF_U8>(destination, block, first, step, rows);
    else if (destination->type == IMF_U16)
        imf_store_runs<IMF_U16>(destination, block, first, step, rows);
    else
        imf_store_runs<IMF_F32>(destination, block, first, step, rows);
}

/* Mirroring a block only renames its registers. */
IMF_FORMULA void imf_store_mirrored(const imf_destination *destination, const imf_block *block,
                                    char *corner, int rows) {
    imf_block mirrored;
    IMF_UNROLL
    for (int i = 0; i < 48; i++)
        mirrored.rgb[i / 12][i / 3 % 4][i % 3] = block->rgb[i / 12][3 - i / 3 % 4][i % 3];
    imf_store_rows(destination, &mirrored, corner + 3 * destination->step_x, destination->step_y,
                   rows);
}

/* A line is one column of a thread block's pixels, as the picture's row holds them, and padding
 * that keeps lines in different banks. Its length is in words for each byte of a sample. */
enum { IMF_LINE_WORDS = 3 * IMF_TILE_WARPS + 1, IMF_LINES_WORDS = 4 * 32 * IMF_LINE_WORDS };

/* A thread's columns lie in different rows of the picture, and storing them directly would touch a
 * few bytes in each of 120 rows. So they meet in `lines`, and a warp stores one line at a time.
 * Deeper samples take several rounds. */
template <imf_sample_type TYPE>
IMF_FORMULA void imf_store_lines(const imf_destination *destination, const imf_finish_grid *grid,
                                 const imf_block *block, uint32_t *lines) {
    constexpr int SIZE = TYPE == IMF_U8 ? 1 : TYPE == IMF_U16 ? 2 : 4;
    constexpr int COLUMNS = 4 / SIZE, LENGTH = SIZE * IMF_LINE_WORDS;
    const int2 corner = imf_finish_corner(grid);
    const bool reversed = destination->step_y < 0;
    const int top = corner.y + IMF_TRANSPOSED_MARGIN;
    const int count = IMF_MIN(grid->step_y, grid->blocks.y + grid->blocks.height - top);
    const int lanes = IMF_MIN(31, (grid->blocks.x + grid->blocks.width - corner.x) / 4);
    const int skipped = (IMF_TRANSPOSED_MARGIN + (reversed ? grid->step_y - count : 0)) * 3 * SIZE;
    const int place = reversed ? IMF_TILE_WARPS - 1 - imf_warp_index() : imf_warp_index();
    char *first = imf_destination_at(destination, corner.x, reversed ? top + count - 1 : top);
    IMF_UNROLL
    for (int round = 0; round < SIZE; round++) {
        if (round > 0)
            __syncthreads();
        IMF_UNROLL
        for (int column = 0; column < COLUMNS; column++) {
            float pixels[4][3];
            IMF_UNROLL
            for (int i = 0; i < 12; i++) {
                const int x = round * COLUMNS + column;
                pixels[i / 3][i % 3] =
                    reversed ? block->rgb[3 - i / 3][x][i % 3] : block->rgb[i / 3][x][i % 3];
            }
            uint32_t *line = lines + (column * 32 + imf_lane()) * LENGTH;
            imf_store_run<TYPE>(destination, (char *)(line + place * 3 * SIZE), pixels);
        }
        __syncthreads();
        for (int word = imf_lane(); word < count / 4 * 3 * SIZE; word += 32)
            for (int lane = 1 + imf_warp_index(); lane < lanes; lane += IMF_TILE_WARPS) {
                IMF_UNROLL
                for (int column = 0; column < COLUMNS; column++) {
                    const uint32_t *source =
                        lines + (column * 32 + lane) * LENGTH + skipped / 4 + word;
                    char *row = first + (4 * lane + round * COLUMNS + column) * destination->step_x;
                    ((uint32_t *)row)[word] =
                        SIZE == 1 ? __byte_perm(source[0], source[1], 0x5432) : source[0];
                }
            }
    }
}

/* All the threads call it. */
IMF_FORMULA void imf_store_transposed(const imf_destination *destination,
                                      const imf_finish_grid *grid, const imf_block *block) {
    __shared__ __align__(16) uint32_t lines[IMF_LINES_WORDS];
    if (destination->type == IMF_U8)
        imf_store_lines<IMF_U8>(destination, grid, block, lines);
    else if (destination->type == IMF_U16)
        imf_store_lines<IMF_U16>(destination, grid, block, lines);
    else
        imf_store_lines<IMF_F32>(destination, grid, block, lines);
}

IMF_FORMULA void imf_store_planar(const imf_destination *destination, const imf_block *block,
                                  char *corner, int x, int rows) {
    const bool whole =
        x >= destination->rect.x && x + 4 <= destination->rect.x + destination->rect.width;
    IMF_UNROLL
    for (int i = 0; i < 12; i++) {
        const int y = i / 3, c = i % 3;
        const auto &row = block->rgb[y];
        float *target = (float *)(corner + y * destination->step_y + c * destination->step_channel);
        if (!(rows >> y & 1))
            continue;
        if (whole && (size_t)target % sizeof(float4) == 0) {
            *(float4 *)target = {row[0][c], row[1][c], row[2][c], row[3][c]};
            continue;
        }
        IMF_UNROLL
        for (int j = 0; j < 4; j++)
            if (x + j == imf_clamp_x(destination->rect, x + j))
                target[j] = row[j][c];
    }
}

/* Upright destinations have kernels of their own, which so need fewer registers. */
template <bool UPRIGHT>
IMF_FORMULA void imf_store_block(const imf_destination *destination, const imf_finish_grid *grid,
                                 const imf_block *block) {
    const int2 at = imf_block_corner(grid);
    const int top = imf_finish_corner(grid).y + grid->margin;
    const int first = IMF_MAX(top, destination->rect.y) - at.y;
    const int end =
        IMF_MIN(top + grid->step_y, destination->rect.y + destination->rect.height) - at.y;
    const int rows = ((1 << IMF_CLAMP(end, 0, 4)) - 1) & (~0U << IMF_CLAMP(first, 0, 4));
    if (imf_lane() == 0 || imf_lane() == 31 || at.x >= grid->blocks.x + grid->blocks.width || !rows)
        return;
    char *corner = imf_destination_at(destination, at.x, at.y);
    if (UPRIGHT)
        imf_store_rows(destination, block, corner, destination->step_y, rows);
    else if (destination->planar)
        imf_store_planar(destination, block, corner, at.x, rows);
    else
        imf_store_mirrored(destination, block, corner, rows);
}

IMF_FORMULA void imf_color_block(const imf_color_constants *k, imf_block *block) {
    float highest[16];
    IMF_UNROLL
    for (int i = 0; i < 16; i++)
        highest[i] = imf_highest(block->rgb[i / 4][i % 4], 3);
    if (k->highlights.pending && __builtin_expect(imf_highest(highest, 16) > 1, 0)) {
        IMF_UNROLL
        for (int i = 0; i < 16; i++)
            imf_highlight_rebuild(&k->highlights, block->rgb[i / 4][i % 4], 3);
    }
    IMF_UNROLL
    for (int i = 0; i < 16; i++)
        imf_color_mix(k, block->rgb[i / 4][i % 4], 3);
}

template <bool LOOK>
IMF_FORMULA void imf_tone_block(const imf_tone_constants *k, imf_block *block) {
    IMF_UNROLL
    for (int i = 0; i < 16; i++)
        imf_tone_pixel(k, block->rgb[i / 4][i % 4], LOOK);
}

/* All the threads call it. */
template <bool UPRIGHT>
IMF_FORMULA void imf_finish_block(const imf_fused_finish *finish, const imf_finish_grid *grid,
                                  imf_block *block) {
    if (finish->has_color)
        imf_color_block(&finish->color, block);
    if (finish->has_tone && finish->tone.look)
        imf_tone_block<true>(&finish->tone, block);
    else if (finish->has_tone)
        imf_tone_block<false>(&finish->tone, block);
    if (finish->has_sharpen)
        imf_sharpen_block(&finish->sharpen, block);
    if (!UPRIGHT && finish->destination.transposed)
        imf_store_transposed(&finish->destination, grid, block);
    else
        imf_store_block<UPRIGHT>(&finish->destination, grid, block);
}

/* A demosaic that reads a plane runs alone, and its kernel need hold no later stage. */
template <typename Source> constexpr bool imf_can_fuse = std::is_same_v<Source, imf_fused_samples>;

static inline imf_fused_finish imf_finish_in_planes(const imf_planes *out) {
    imf_fused_finish finish = {};
    finish.destination = imf_destination_of_planes(out);
    finish.red_x = out->rect.x;
    finish.red_y = out->rect.y;
    return finish;
}

imf_status imf_fused_linear(const imf_gpu_stream *stream, const imf_fused_call *call,
                            imf_error *error);
imf_status imf_fused_gbtf(const imf_gpu_stream *stream, const imf_fused_call *call,
                          imf_error *error);

#endif
