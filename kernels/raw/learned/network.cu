/* The trunk passes through the GPU's memory as 16-bit floats, between three kinds of kernel: the
 * features with the first layer, a pair of layers, and the last layer with the corrections. */
#include <cuda_pipeline_primitives.h>

#include "kernels/cuda/launch.cuh"
#include "kernels/raw/learned/cells.h"
#include "kernels/raw/learned/layer.cuh"

enum { WIDTH = IMF_NET_WIDTH, THREADS = 128, WARPS = THREADS / 32 };

typedef imf_quarter<WIDTH> quarter;

/* Cell (0, 0) is the first that the layers so far can make. Rows may be read up to 64 cells past
 * their end, which gives junk; the memory has room for that, as trunks are smaller than the window.
 */
struct trunk {
    quarter *data;
    int pitch, columns, rows; /* in cells */

    __device__ quarter *at(int x, int y) const {
        return data + 4 * ((size_t)y * pitch + x);
    }
};

static __device__ __forceinline__ quarter packed(const float (&values)[WIDTH / 4]) {
    quarter cell;
    IMF_UNROLL
    for (int i = 0; i < WIDTH / 8; i++)
        cell.pairs[i] = imf_pack_halves(values[2 * i], values[2 * i + 1]);
    return cell;
}

/* Stores a warp's 16 cells from (x, y) on, as far as they lie before the column `end`. */
static __device__ __forceinline__ void store_row(const trunk &out, int x, int y, int end,
                                                 const float (&values)[2][WIDTH / 4]) {
    const int lane = threadIdx.x % 32;
    IMF_UNROLL
    for (int side = 0; side < 2; side++)
        if (x + 8 * side + lane / 4 < end)
            out.at(x + 8 * side, y)[lane] = packed(values[side]);
}

/* ---- The first layer ---- */

enum { FIRST_COLUMNS = 16 * WARPS, FIRST_ROWS = 16 };

static __global__ void roots_kernel(const __grid_constant__ imf_planes mosaic,
                                    const __grid_constant__ imf_net_constants k,
                                    const __grid_constant__ imf_planes roots) {
    const int x = mosaic.rect.x + blockIdx.x * THREADS + threadIdx.x;
    const int y = mosaic.rect.y + blockIdx.y * IMF_NET_BLOCK;
    if (x >= mosaic.rect.x + mosaic.rect.width)
        return;
    float light[IMF_NET_BLOCK];
    IMF_UNROLL
    for (int i = 0; i < IMF_NET_BLOCK; i++)
        light[i] = *imf_planes_at(&mosaic, 0, x, y + i);
    IMF_UNROLL
    for (int i = 0; i < IMF_NET_BLOCK; i++)
        *imf_planes_at(&roots, 0, x, y + i) = imf_net_root(&k, light[i]);
}

static __global__ void __launch_bounds__(THREADS, 3)
    first_kernel(const __grid_constant__ imf_planes roots,
                 const __grid_constant__ imf_net_constants k, const imf_net_gains *gains,
                 const __half *weights, trunk out) {
    typedef imf_layer<IMF_NET_FEATURES, WIDTH> first_layer;
    enum { COLUMNS = FIRST_COLUMNS + 2, ROWS = FIRST_ROWS + 2 };
    __shared__ __align__(16) first_layer::input cells[ROWS * COLUMNS * 4];
    const int left = blockIdx.x * FIRST_COLUMNS, top = blockIdx.y * FIRST_ROWS;
    _Pragma("unroll 2") for (int i = threadIdx.x; i < ROWS * COLUMNS; i += THREADS) {
        const int x = min(left + i % COLUMNS, out.columns + 1);
        const int y = min(top + i / COLUMNS, out.rows + 1);
        float features[IMF_NET_FEATURES];
        imf_net_features(&roots, &k, gains, roots.rect.x + 2 * (x + 1), roots.rect.y + 2 * (y + 1),
                         features);
        IMF_UNROLL
        for (int pair = 0; pair < IMF_NET_FEATURES / 2; pair++)
            cells[4 * i + pair / 2].pairs[pair % 2] =
                imf_pack_halves(features[2 * pair], features[2 * pair + 1]);
    }
    first_layer layer(weights, WIDTH);
    __syncthreads();
    const int x = threadIdx.x / 32 * 16;
    IMF_NO_UNROLL
    for (int row = 0; row < ROWS; row += 3) {
        IMF_UNROLL
        for (int phase = 0; phase < 3; phase++) {
            first_layer::results values;
            layer.advance(&cells[4 * ((row + phase) * COLUMNS + x)], phase, values);
            const int y = top + row + phase - 2;
            if (y >= top && y < out.rows)
                store_row(out, left + x, y, out.columns, values);
        }
    }
}

/* ---- A pair of layers ----
 *
 * A block goes down a strip of the trunk, three rows a step. Two of its warps run the inner layer,
 * and the other two the outer layer, a step behind, while later rows are being fetched. */

enum {
    PAIR_COLUMNS = 8 * WARPS - 2,      /* that a block makes */
    PAIR_ROW = 4 * (PAIR_COLUMNS + 4), /* quarters in a row that it reads */
    PAIR_BLOCKS = 2,                   /* on a multiprocessor; the weights take the registers */
    AHEAD = 2,                         /* steps that are being fetched */
    RING = 3 * (AHEAD + 3),            /* rows: the outer layer adds to those of two steps ago */
    LAG = 7                            /* rows from the one that is read to the one that is made */
};

static __device__ __forceinline__ void fetch_rows(const trunk &in, int left, int top, int row,
                                                  quarter (*ring)[PAIR_ROW]) {
    IMF_UNROLL
    for (int y = 0; y < 3; y++) {
        const quarter *source = in.at(left, min(top + row + y, in.rows - 1));
        quarter *target = ring[row % RING + y];
        __pipeline_memcpy_async(target + threadIdx.x, source + threadIdx.x, sizeof(quarter));
        if (threadIdx.x < PAIR_ROW - THREADS)
            __pipeline_memcpy_async(target + THREADS + threadIdx.x, source + THREADS + threadIdx.x,
                                    sizeof(quarter));
    }
    __pipeline_commit();
}

static __device__ __forceinline__ void store_rectified(quarter *row,
                                                       float (&values)[2][WIDTH / 4]) {
    IMF_UNROLL
    for (int side = 0; side < 2; side++) {
        IMF_UNROLL
        for (int i = 0; i < WIDTH / 4; i++)
            values[side][i] = fmaxf(values[side][i], 0);
        row[32 * side + threadIdx.x % 32] = packed(values[side]);
    }
}

static __device__ __forceinline__ void add_row(const quarter *row, float (&values)[2][WIDTH / 4]) {
    IMF_UNROLL
    for (int side = 0; side < 2; side++) {
        const quarter cell = row[32 * side + threadIdx.x % 32];
        IMF_UNROLL
        for (int i = 0; i < WIDTH / 8; i++) {
            const float2 pair = imf_unpack_halves(cell.pairs[i]);
            values[side][2 * i] += pair.x, values[side][2 * i + 1] += pair.y;
        }
    }
}

static __global__ void __launch_bounds__(THREADS, PAIR_BLOCKS)
    pair_kernel(trunk in, const __half *weights, trunk out, int rows_a_block) {
    __shared__ quarter ring[RING][PAIR_ROW], hidden[2][3][PAIR_ROW];
    const int left = blockIdx.x * PAIR_COLUMNS, top = blockIdx.y * rows_a_block;
    const int end = min(left + PAIR_COLUMNS, out.columns), rows = min(rows_a_block, out.rows - top);
    const bool outer = threadIdx.x >= THREADS / 2;
    const int x = threadIdx.x / 32 % (WARPS / 2) * 16;
    for (int step = 0; step < AHEAD; step++)
        fetch_rows(in, left, top, 3 * step, ring);
    imf_layer<WIDTH, WIDTH> layer(weights + (outer ? 9 * WIDTH * WIDTH : 0), WIDTH);
    IMF_NO_UNROLL
    for (int row = 0, turn = 0; row < rows + LAG; row += 3, turn ^= 1) {
        __pipeline_wait_prior(AHEAD - 1);
        __syncthreads();
        fetch_rows(in, left, top, row + 3 * AHEAD, ring);
        const quarter *source = (outer ? hidden[turn ^ 1][0] : ring[row % RING]) + 4 * x;
        IMF_UNROLL
        for (int phase = 0; phase < 3; phase++) {
            float values[2][WIDTH / 4];
            layer.advance(source + phase * PAIR_ROW, phase, values);
            const int y = row + phase - LAG;
            if (!outer) {
                store_rectified(&hidden[turn][phase][4 * x], values);
            } else if (y >= 0 && y < rows) {
                add_row(&ring[(y + 2) % RING][4 * (x + 2)], values);
                store_row(out, left + x, top + y, end, values);
            }
        }
    }
    __pipeline_wait_prior(0);
}

/* Tall strips, as many as fill the GPU about twice. */
static imf_status launch_pair(const imf_gpu_stream *stream, int multiprocessors, trunk in,
                              const __half *weights, trunk out, imf_error *error) {
    const int across = IMF_DIV_UP(out.columns, PAIR_COLUMNS);
    const int down = IMF_MAX(2 * PAIR_BLOCKS * multiprocessors / across, 1);
    const int rows = IMF_MAX(IMF_DIV_UP(out.rows, down), 2 * LAG);
    return imf_gpu_launch(stream, pair_kernel,
                          {dim3(across, IMF_DIV_UP(out.rows, rows)), dim3(THREADS), 0}, error, in,
                          weights, out, rows);
}

/* ---- The last layer ---- */

enum { LAST_COLUMNS = 16 * WARPS, LAST_ROWS = 22 };

/* Three neighbouring lanes among `lanes` each finish one colour of a cell. */
static __device__ __forceinline__ void finish_cell(const imf_planes &mosaic,
                                                   const imf_net_constants &k,
                                                   const imf_planes &out, int column, int row,
                                                   unsigned lanes, float *sites) {
    const int x = out.rect.x + 2 * column, y = out.rect.y + 2 * row, colour = threadIdx.x % 4;
    imf_net_correct(&mosaic, &k, x, y, colour, sites);
    if (k.grain > 0) {
        IMF_UNROLL
        for (int site = 0; site < 4; site++) {
            const float found = __shfl_sync(lanes, sites[site], (site + 1) / 2, 4);
            sites[site] += imf_net_grain(&mosaic, &k, x, y, site, found);
        }
    }
    *(float2 *)imf_planes_at(&out, colour, x, y) = make_float2(sites[0], sites[1]);
    *(float2 *)imf_planes_at(&out, colour, x, y + 1) = make_float2(sites[2], sites[3]);
}

/* A lane's quarter of the 16 outputs is one colour at the four sites. */
static __global__ void __launch_bounds__(THREADS, 3)
    last_kernel(trunk in, const __half *weights, const __grid_constant__ imf_planes mosaic,
                const __grid_constant__ imf_net_constants k,
                const __grid_constant__ imf_planes out) {
    imf_layer<WIDTH, 16> layer(weights, IMF_NET_OUTPUTS);
    const int left = blockIdx.x * LAST_COLUMNS + threadIdx.x / 32 * 16;
    const int top = blockIdx.y * LAST_ROWS, lane = threadIdx.x % 32, colour = lane % 4;
    IMF_NO_UNROLL
    for (int row = top; row < min(top + LAST_ROWS + 2, in.rows); row += 3) {
        float values[3][2][4];
        IMF_UNROLL
        for (int phase = 0; phase < 3; phase++)
            layer.advance(in.at(left, min(row + phase, in.rows - 1)), phase, values[phase]);
        IMF_UNROLL
        for (int i = 0; i < 6; i++) {
            const int column = left + i % 2 * 8 + lane / 4, made = row + i / 2 - 2;
            const bool wanted =
                colour < 3 && column < in.columns - 2 && made >= top && made < in.rows - 2;
            const unsigned lanes = __ballot_sync(~0U, wanted);
            if (wanted)
                finish_cell(mosaic, k, out, column, made, lanes, values[i / 2][i % 2]);
        }
    }
}

/* Two layers make a trunk four cells smaller. They take turns in the halves of the scratch. */
static trunk trunk_after(const imf_raw_call *call, int pairs) {
    const imf_planes *scratch = &call->scratch;
    const int columns = call->in.rect.width / 2, rows = call->in.rect.height / 2;
    float *half = scratch->data + pairs % 2 * (scratch->count / 2) * scratch->plane_stride;
    return {(quarter *)half, columns, columns - 4 * (pairs + 1), rows - 4 * (pairs + 1)};
}

static imf_launch_shape tiles_of(int columns, int rows, int tile_columns, int tile_rows) {
    return {dim3(IMF_DIV_UP(columns, tile_columns), IMF_DIV_UP(rows, tile_rows)), dim3(THREADS), 0};
}

imf_status imf_demosaic_learned_gpu(const imf_gpu_stream *stream, const imf_raw_call *call,
                                    imf_error *error) {
    const imf_net_constants k = *(const imf_net_constants *)call->constants;
    const __half *weights = (const __half *)call->tables[IMF_NET_TABLE_WEIGHTS];
    const auto of_layer = [&](int layer) { /* a rehearsal has no tables */
                                           return weights ? weights + imf_net_weights_before(layer)
                                                          : weights;
    };
    int device, multiprocessors;
    IMF_TRY(imf_cuda_check(cudaGetDevice(&device), "finding the GPU", error));
    IMF_TRY(imf_cuda_check(
        cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device),
        "finding the GPU's size", error));
    const trunk first = trunk_after(call, 0), last = trunk_after(call, IMF_NET_PAIRS);
    const imf_rect window = call->in.rect;
    const imf_planes roots = imf_planes_over(trunk_after(call, 1).data, window, 1);
    IMF_TRY(imf_gpu_launch(stream, roots_kernel,
                           tiles_of(window.width, window.height, THREADS, IMF_NET_BLOCK), error,
                           call->in, k, roots));
    IMF_TRY(imf_gpu_launch(
        stream, first_kernel, tiles_of(first.columns, first.rows, FIRST_COLUMNS, FIRST_ROWS), error,
        roots, k, (const imf_net_gains *)call->tables[IMF_NET_TABLE_GAINS], weights, first));
    for (int pair = 0; pair < IMF_NET_PAIRS; pair++)
        IMF_TRY(launch_pair(stream, multiprocessors, trunk_after(call, pair),
                            of_layer(1 + 2 * pair), trunk_after(call, pair + 1), error));
    return imf_gpu_launch(stream, last_kernel,
                          tiles_of(last.columns - 2, last.rows - 2, LAST_COLUMNS, LAST_ROWS), error,
                          last, of_layer(IMF_NET_LAYERS - 1), call->in, k, call->out);
}
