/* A thread block takes a tile of one plane into shared memory, and each thread makes 4 x 4 pixels
 * of it. The taps are kernel parameters, which lie in constant memory. The input window already
 * reaches past the picture's borders, so all tiles run the same code. */
#include "kernels/cuda/launch.cuh"
#include "kernels/raw/filter/filter.h"
#include "kernels/raw/lanes.h"

enum { WARPS = 8, TILE_WIDTH = 4 * 32, TILE_HEIGHT = 4 * WARPS };

/* The columns that a thread reads, in whole loads of four. */
template <int REACH> constexpr int SPAN = IMF_ROUND_UP(4 + 2 * REACH, 4);
template <int REACH> using tile_row = float[TILE_WIDTH - 4 + SPAN<REACH>];

/* What lies past the input window feeds only pixels past the output window. */
template <int REACH>
static __device__ void fill_tile(const imf_planes *in, int left, int top, int rows,
                                 tile_row<REACH> *tile) {
    constexpr int WIDTH = TILE_WIDTH + 2 * REACH;
    const int last_column = in->rect.x + in->rect.width - 1 - left;
    const int last_row = in->rect.y + in->rect.height - 1 - top;
    const float *corner = imf_planes_at(in, (int)blockIdx.z, left, top);
#pragma unroll 3
    for (int row = (int)threadIdx.y; row < rows; row += WARPS) {
        const float *source = corner + IMF_MIN(row, last_row) * in->stride;
        IMF_UNROLL
        for (int first = 0; first < WIDTH; first += 32) {
            const int column = first + (int)threadIdx.x;
            if (first + 32 <= WIDTH || column < WIDTH)
                tile[row][column] = __ldg(source + IMF_MIN(column, last_column));
        }
    }
}

static __device__ __forceinline__ void store_four(const imf_planes *out, int x, int y,
                                                  const float values[4]) {
    const int room = out->rect.x + out->rect.width - x;
    if (y >= out->rect.y + out->rect.height)
        return;
    float *target = imf_planes_at(out, (int)blockIdx.z, x, y);
    if (room >= 4 && (size_t)target % sizeof(float4) == 0) {
        *(float4 *)target = {values[0], values[1], values[2], values[3]};
        return;
    }
    IMF_UNROLL
    for (int i = 0; i < 4; i++)
        if (i < room)
            target[i] = values[i];
}

template <int REACH>
static __global__ void __launch_bounds__(32 * WARPS)
    filter_kernel(const __grid_constant__ imf_planes in, const __grid_constant__ imf_planes out,
                  const __grid_constant__ imf_filter_constants k) {
    __shared__ __align__(16) tile_row<REACH> tile[TILE_HEIGHT + 2 * IMF_FILTER_MAX_REACH];
    const int left = out.rect.x + (int)blockIdx.x * TILE_WIDTH;
    const int top = out.rect.y + (int)blockIdx.y * TILE_HEIGHT;
    fill_tile<REACH>(&in, left - REACH, top - k.reach_y, TILE_HEIGHT + 2 * k.reach_y, tile);
    __syncthreads();
    float sums[4][4] = {};
    for (int y = 0; y < 4 + 2 * k.reach_y; y++) {
        float pixels[SPAN<REACH>];
        IMF_UNROLL
        for (int i = 0; i < SPAN<REACH>; i += 4) {
            const float4 four = *(const float4 *)&tile[4 * threadIdx.y + y][4 * threadIdx.x + i];
            pixels[i] = four.x, pixels[i + 1] = four.y, pixels[i + 2] = four.z,
            pixels[i + 3] = four.w;
        }
        IMF_UNROLL
        for (int row = 0; row < 4; row++) {
            if (y < row || y - row > 2 * k.reach_y)
                continue;
            IMF_UNROLL
            for (int x = 0; x <= 2 * REACH; x++) {
                IMF_UNROLL
                for (int i = 0; i < 4; i++)
                    sums[row][i] = fmaf(k.taps[y - row][x], pixels[x + i], sums[row][i]);
            }
        }
    }
    IMF_UNROLL
    for (int row = 0; row < 4; row++)
        store_four(&out, left + 4 * (int)threadIdx.x, top + 4 * (int)threadIdx.y + row, sums[row]);
}

imf_status imf_filter_gpu(const imf_gpu_stream *stream, const imf_raw_call *call,
                          imf_error *error) {
    static decltype(&filter_kernel<0>) const kernels[IMF_FILTER_MAX_REACH + 1] = {
        filter_kernel<0>, filter_kernel<1>, filter_kernel<2>, filter_kernel<3>,
        filter_kernel<4>, filter_kernel<5>, filter_kernel<6>, filter_kernel<7>};
    const imf_filter_constants *k = (const imf_filter_constants *)call->constants;
    const imf_rect rect = call->out.rect;
    const dim3 grid(IMF_DIV_UP(rect.width, TILE_WIDTH), IMF_DIV_UP(rect.height, TILE_HEIGHT),
                    call->out.count);
    return imf_gpu_launch(stream, kernels[k->reach_x], {grid, dim3(32, WARPS), 0}, error, call->in,
                          call->out, *k);
}
