/* Fills a tile of the linearized mosaic in shared memory, from samples or from a plane. Beyond what
 * the source holds, the tile has values that are finite but mean nothing. */
#ifndef IMF_KERNELS_RAW_FUSED_TILE_CUH
#define IMF_KERNELS_RAW_FUSED_TILE_CUH

#include "kernels/raw/color/highlights.h"
#include "kernels/raw/fused/fused.h"
#include "kernels/raw/linearize/levels.h"
#include "kernels/raw/linearize/rims.h"

/* A warp works on a row of 32 blocks, with a block more of the mosaic on each side. */
enum {
    IMF_TILE_WARPS = 8,
    IMF_TILE_THREADS = 32 * IMF_TILE_WARPS,
    IMF_TILE_QUADS = 34, /* runs of four pixels in a row */
    IMF_TILE_WIDTH = 4 * IMF_TILE_QUADS
};

/* The outer two rows and columns serve only to find hot pixels and rims. */
template <int HEIGHT> struct __align__(16) imf_tile {
    float at[HEIGHT][IMF_TILE_WIDTH];
};

IMF_FORMULA void imf_load_four(const float *aligned, float *values) {
    const float4 four = *(const float4 *)aligned;
    values[0] = four.x, values[1] = four.y, values[2] = four.z, values[3] = four.w;
}

/* Four values and the two on each side of them. */
IMF_FORMULA void imf_load_eight(const float *aligned, float *values) {
    const float2 left = *(const float2 *)(aligned - 2), right = *(const float2 *)(aligned + 4);
    values[0] = left.x, values[1] = left.y, values[6] = right.x, values[7] = right.y;
    imf_load_four(aligned, values + 2);
}

typedef struct {
    float black[2], scale[2];
} imf_row_levels;

IMF_FORMULA imf_row_levels imf_levels_of_row(const imf_linearize_constants *k, int x, int y) {
    const float *black = k->quad_black[y & 1], *scale = k->quad_scale[y & 1];
    return {{black[x & 1], black[~x & 1]}, {scale[x & 1], scale[~x & 1]}};
}

/* Puts each sample in the mantissa of 2^23, since the conversion unit is a slow one. */
IMF_FORMULA float4 imf_level_four(uint2 samples, imf_row_levels levels, float clip) {
    float values[4];
    IMF_UNROLL
    for (int i = 0; i < 4; i++) {
        const uint32_t bits =
            __byte_perm(i < 2 ? samples.x : samples.y, 0x4B000000, i % 2 ? 0x7632 : 0x7610);
        values[i] = imf_level_lanes(__uint_as_float(bits) - 0x1p23F, levels.black[i % 2],
                                    levels.scale[i % 2], clip);
    }
    return {values[0], values[1], values[2], values[3]};
}

IMF_FORMULA int imf_clamp_x(imf_rect rect, int x) {
    return IMF_CLAMP(x, rect.x, rect.x + rect.width - 1);
}

IMF_FORMULA int imf_clamp_y(imf_rect rect, int y) {
    return IMF_CLAMP(y, rect.y, rect.y + rect.height - 1);
}

/* Four samples of row `y` of a Bayer frame or its extension. The columns are counted from those
 * held. */
IMF_FORMULA uint2 imf_load_at_border(const imf_raw_samples *samples, const int columns[4], int y) {
    const int row = imf_clamp_y(samples->rect, imf_fold(y, samples->height, 2)) - samples->rect.y;
    const uint16_t *first = (const uint16_t *)((const char *)samples->data + row * samples->stride);
    return {__ldg(first + columns[0]) | (uint32_t)__ldg(first + columns[1]) << 16,
            __ldg(first + columns[2]) | (uint32_t)__ldg(first + columns[3]) << 16};
}

/* A thread keeps to one column of quads, and starts all its loads before it uses any. */
template <int HEIGHT, bool INTERIOR>
IMF_FORMULA void imf_scale_quads(const imf_fused_samples *source, imf_tile<HEIGHT> *tile, int x,
                                 int y) {
    constexpr int ROWS = IMF_TILE_THREADS / IMF_TILE_QUADS, PASSES = IMF_DIV_UP(HEIGHT, ROWS);
    const int row = (int)(threadIdx.x / IMF_TILE_QUADS),
              column = (int)(threadIdx.x % IMF_TILE_QUADS * 4);
    if (row >= ROWS)
        return;
    const imf_raw_samples *samples = &source->samples;
    const char *first = (const char *)samples->data +
                        (size_t)(y + row - samples->rect.y) * samples->stride +
                        (x + column - samples->rect.x) * sizeof(uint16_t);
    int columns[4];
    IMF_UNROLL
    for (int i = 0; i < 4 && !INTERIOR; i++)
        columns[i] = imf_clamp_x(samples->rect, imf_fold(x + column + i, samples->width, 2)) -
                     samples->rect.x;
    uint2 loaded[PASSES];
    IMF_UNROLL
    for (int pass = 0; pass < PASSES; pass++)
        if (pass < PASSES - 1 || row + pass * ROWS < HEIGHT)
            loaded[pass] = INTERIOR ? __ldg((const uint2 *)(first + pass * ROWS * samples->stride))
                                    : imf_load_at_border(samples, columns, y + row + pass * ROWS);
    const imf_row_levels levels[2] = {imf_levels_of_row(&source->k, x, y + row),
                                      imf_levels_of_row(&source->k, x, y + row + 1)};
    IMF_UNROLL
    for (int pass = 0; pass < PASSES; pass++)
        if (pass < PASSES - 1 || row + pass * ROWS < HEIGHT)
            *(float4 *)&tile->at[row + pass * ROWS][column] =
                imf_level_four(loaded[pass], levels[pass * ROWS % 2], source->k.clip);
}

/* For float samples and long black patterns. */
static __device__ __noinline__ void imf_scale_unusual(const imf_fused_samples *source, float *tile,
                                                      imf_rect rect) {
    for (int i = (int)threadIdx.x; i < IMF_TILE_WIDTH * rect.height; i += IMF_TILE_THREADS)
        tile[i] = imf_level_at(&source->samples, &source->k, 0, rect.x + i % IMF_TILE_WIDTH,
                               rect.y + i / IMF_TILE_WIDTH);
}

/* Bit i is set if the thread's quad number i, counted from row 2, holds a suspect. */
template <int HEIGHT, bool NEAR_EDGE> IMF_FORMULA uint32_t imf_find_suspects(const float *tile) {
    constexpr int QUADS = (HEIGHT - 4) * IMF_TILE_QUADS,
                  PASSES = IMF_DIV_UP(QUADS, IMF_TILE_THREADS);
    uint32_t suspects = 0;
    IMF_UNROLL
    for (int pass = 0; pass < PASSES; pass++) {
        const int quad = (int)threadIdx.x + pass * IMF_TILE_THREADS;
        if (pass == PASSES - 1 && quad >= QUADS)
            break;
        const float *centre = tile + 2 * IMF_TILE_WIDTH + 4 * quad;
        float row[8], up[4], down[4];
        imf_load_eight(centre, row);
        imf_load_four(centre - 2 * IMF_TILE_WIDTH, up);
        imf_load_four(centre + 2 * IMF_TILE_WIDTH, down);
        bool any = false;
        IMF_UNROLL
        for (int i = 0; i < 4; i++)
            any |= imf_hot_suspect(row[i + 2], row[i], row[i + 4], up[i], down[i], NEAR_EDGE);
        if (__builtin_expect(imf_highest(row + 2, 4) > IMF_RIM_LEVEL, 0)) {
            IMF_UNROLL
            for (int i = 0; i < 4; i++)
                any |= imf_rim_suspect(row[i + 2], row[i], row[i + 4], up[i], down[i]);
        }
        suspects |= (uint32_t)any << pass;
    }
    return suspects;
}

IMF_FORMULA int imf_quad_offset(uint32_t suspects) {
    return 2 * IMF_TILE_WIDTH +
           4 * ((int)threadIdx.x + (__ffs((int)suspects) - 1) * IMF_TILE_THREADS);
}

IMF_FORMULA float4 imf_repair_quad(const imf_fused_samples *source, const float *tile, int offset,
                                   int x, int y, bool near_edge) {
    const int column = offset % IMF_TILE_WIDTH, row = offset / IMF_TILE_WIDTH;
    float4 repaired = *(const float4 *)(tile + offset);
    IMF_NO_UNROLL
    for (int i = IMF_MAX(2 - column, 0); i < IMF_MIN(IMF_TILE_WIDTH - 2 - column, 4); i++) {
        const float *site = tile + offset + i;
        const imf_rect pixel = {x + column + i, y + row, 1, 1};
        if (!imf_hot_suspect(*site, site[-2], site[2], site[-2 * IMF_TILE_WIDTH],
                             site[2 * IMF_TILE_WIDTH],
                             near_edge && imf_hot_near_edge(&source->samples, pixel, 2)) &&
            !imf_rim_suspect(*site, site[-2], site[2], site[-2 * IMF_TILE_WIDTH],
                             site[2 * IMF_TILE_WIDTH]))
            continue;
        const float value = imf_repair_site(&source->samples, &source->k, source->sites, site,
                                            IMF_TILE_WIDTH, pixel.x, pixel.y);
        repaired = {i == 0 ? value : repaired.x, i == 1 ? value : repaired.y,
                    i == 2 ? value : repaired.z, i == 3 ? value : repaired.w};
    }
    return repaired;
}

/* Repairs are rare. They wait in local memory until every thread has read the tile. */
template <int HEIGHT>
IMF_FORMULA void imf_repair_tile(const imf_fused_samples *source, float *tile, imf_rect rect) {
    const bool near_edge = imf_hot_near_edge(&source->samples, rect, 0);
    const uint32_t suspects =
        near_edge ? imf_find_suspects<HEIGHT, true>(tile) : imf_find_suspects<HEIGHT, false>(tile);
    float4 repaired[IMF_DIV_UP(HEIGHT * IMF_TILE_QUADS, IMF_TILE_THREADS)];
    int count = 0;
    IMF_NO_UNROLL
    for (uint32_t left = suspects; left; left &= left - 1)
        repaired[count++] =
            imf_repair_quad(source, tile, imf_quad_offset(left), rect.x, rect.y, near_edge);
    if (!__syncthreads_or(count))
        return;
    count = 0;
    for (uint32_t left = suspects; left; left &= left - 1)
        *(float4 *)(tile + imf_quad_offset(left)) = repaired[count++];
    __syncthreads();
}

/* (x, y) is the tile's corner. All the threads call it, and may read the tile on return. */
template <int HEIGHT>
IMF_FORMULA void imf_tile_fill(const imf_fused_samples *source, imf_tile<HEIGHT> *tile, int x,
                               int y) {
    const imf_raw_samples *samples = &source->samples;
    const imf_rect rect = {x, y, IMF_TILE_WIDTH, HEIGHT};
    const size_t address = (size_t)samples->data + (x - samples->rect.x) * sizeof(uint16_t);
    const bool aligned = (address | samples->stride) % sizeof(uint2) == 0;
    if (!source->k.quad)
        imf_scale_unusual(source, tile->at[0], rect);
    else if (aligned && imf_rect_contains(samples->rect, rect))
        imf_scale_quads<HEIGHT, true>(source, tile, x, y);
    else
        imf_scale_quads<HEIGHT, false>(source, tile, x, y);
    __syncthreads();
    if (source->k.hot_step)
        imf_repair_tile<HEIGHT>(source, tile->at[0], rect);
}

template <int HEIGHT>
IMF_FORMULA void imf_tile_fill(const imf_planes *source, imf_tile<HEIGHT> *tile, int x, int y) {
#pragma unroll 8
    for (int i = (int)threadIdx.x; i < IMF_TILE_WIDTH * HEIGHT; i += IMF_TILE_THREADS) {
        const int column = i % IMF_TILE_WIDTH, row = i / IMF_TILE_WIDTH;
        tile->at[row][column] = __ldg(imf_planes_at(
            source, 0, imf_clamp_x(source->rect, x + column), imf_clamp_y(source->rect, y + row)));
    }
    __syncthreads();
}

#endif
