/* Undoes the predictions that lead from one row to the next. Those along a row are only sums, and
 * are left to the kernel that stores it. */
#ifndef IMF_KERNELS_RAW_DECODE_PREDICTION_CUH
#define IMF_KERNELS_RAW_DECODE_PREDICTION_CUH

#include "kernels/cuda/launch.cuh"
#include "kernels/raw/decode/decode_gpu.h"

enum { CHAIN_THREADS = 256, MOST_FRONT_ROWS = 768, STRIDE = 8 };

static __device__ uint16_t *row_of(const imf_gpu_decode_call &call,
                                   const imf_gpu_coded_stream &stream, int y) {
    return call.differences + stream.first_difference + (size_t)y * stream.coded.row_samples;
}

/* Turns the first pixel of each row into values. A chain of predictions runs down each of its
 * components, and the threads of a chain each take a run of rows. */
static __global__ void predict_first_pixels(const imf_gpu_decode_call call) {
    enum { RUNS = CHAIN_THREADS / IMF_COMPONENTS_MAX };
    __shared__ uint32_t sums[IMF_COMPONENTS_MAX][RUNS];
    const imf_gpu_coded_stream &stream = call.streams[blockIdx.x];
    const int chain = threadIdx.x % IMF_COMPONENTS_MAX, run = threadIdx.x / IMF_COMPONENTS_MAX;
    const int components = stream.coded.components, column = chain % components;
    const int step = call.frame.coding == IMF_CODING_NIKON ? 2 : 1;
    const int length = IMF_DIV_UP(stream.coded.rows, RUNS * step) * step;
    const int top = run * length + chain / components;
    const int end = chain < components * step ? IMF_MIN((run + 1) * length, stream.coded.rows) : 0;
    uint32_t sum = 0;
    for (int y = top; y < end; y += step)
        sum += row_of(call, stream, y)[column];
    sums[chain][run] = sum;
    __syncthreads();
    uint32_t value = stream.coded.initial[chain];
    for (int before = 0; before < run; before++)
        value += sums[chain][before];
    for (int y = top; y < end; y += step) {
        value += row_of(call, stream, y)[column];
        row_of(call, stream, y)[column] = (uint16_t)value;
    }
    if (run == RUNS - 1 && blockIdx.x == 0)
        call.findings->last_pixels[chain] = (uint16_t)value;
}

/* A stride is the samples that a thread takes in one turn, two to a word. Each lane is in a row of
 * its own, so single samples would take eight times the accesses. Rows are aligned for whole
 * strides if their length is a multiple of one. */
static __device__ uint4 load_stride(const uint16_t *row, int x, int length) {
    if (length % STRIDE == 0 && x < length)
        return *(const uint4 *)(row + x);
    uint32_t words[4] = {};
#pragma unroll
    for (int i = 0; i < STRIDE; i++)
        words[i / 2] |= x + i < length ? (uint32_t)row[x + i] << i % 2 * 16 : 0;
    return {words[0], words[1], words[2], words[3]};
}

static __device__ uint16_t sample_of(uint4 stride, int i) {
    const uint32_t words[4] = {stride.x, stride.y, stride.z, stride.w};
    return (uint16_t)(words[i / 2] >> i % 2 * 16);
}

static __device__ void store_stride(uint4 stride, uint16_t *row, int x, int length) {
    if (length % STRIDE == 0) {
        *(uint4 *)(row + x) = stride;
        return;
    }
#pragma unroll
    for (int i = 0; i < STRIDE; i++)
        if (x + i < length)
            row[x + i] = sample_of(stride, i);
}

/* A row's place in the front. Both arrays begin with the pixel before the stride. */
template <int COMPONENTS> struct row_predictor {
    imf_predictor weights;
    int own[COMPONENTS + STRIDE], above[COMPONENTS + STRIDE];

    /* Returns the stride's values. A row's first pixel already holds its own. */
    __device__ uint4 advance(uint4 differences, uint4 upper, bool starts_row) {
        uint32_t words[4] = {};
#pragma unroll
        for (int c = 0; c < COMPONENTS; c++)
            own[c] = own[STRIDE + c], above[c] = above[STRIDE + c];
#pragma unroll
        for (int i = 0; i < STRIDE; i++) {
            above[COMPONENTS + i] = sample_of(upper, i);
            const int guess = starts_row && i < COMPONENTS
                                  ? 0
                                  : imf_predict(weights, own[i], sample_of(upper, i), above[i]);
            own[COMPONENTS + i] = (uint16_t)(sample_of(differences, i) + guess);
            words[i / 2] |= (uint32_t)own[COMPONENTS + i] << i % 2 * 16;
        }
        return {words[0], words[1], words[2], words[3]};
    }
};

/* Each thread takes one of the rows from `top` on, a stride behind the thread above. */
template <int COMPONENTS>
static __device__ void sweep_front(const imf_gpu_decode_call &call,
                                   const imf_gpu_coded_stream &stream, int top,
                                   uint4 (*latest)[MOST_FRONT_ROWS]) {
    const int own = threadIdx.x, rows = IMF_MIN(stream.coded.rows - top, (int)blockDim.x);
    const int length = stream.coded.row_samples, y = top + IMF_MIN(own, rows - 1);
    uint16_t *row = row_of(call, stream, y);
    row_predictor<COMPONENTS> state = {imf_predictor_of(y ? stream.coded.predictor : 1)};
    uint4 next = load_stride(row, 0, own < rows ? length : 0), upper = {};
    for (int turn = 0; turn < IMF_DIV_UP(length, STRIDE) + rows - 1; turn++) {
        const int x = (turn - own) * STRIDE;
        if (own < rows && x >= 0 && x < length) {
            const uint4 differences = next;
            next = load_stride(row, x + STRIDE, length);
            if (y > 0)
                upper =
                    own ? latest[(turn + 1) % 2][own - 1] : load_stride(row - length, x, length);
            const uint4 values = latest[turn % 2][own] = state.advance(differences, upper, x == 0);
            store_stride(values, row, x, length);
        }
        __syncthreads();
    }
}

/* For predictors that use the row above. A block takes a stream. */
static __global__ void __launch_bounds__(MOST_FRONT_ROWS)
    predict_from_above(const imf_gpu_decode_call call) {
    __shared__ uint4 latest[2][MOST_FRONT_ROWS];
    const imf_gpu_coded_stream &stream = call.streams[blockIdx.x];
    for (int top = 0; stream.coded.predictor > 1 && top < stream.coded.rows; top += blockDim.x) {
        if (stream.coded.components == 1)
            sweep_front<1>(call, stream, top, latest);
        else if (stream.coded.components == 2)
            sweep_front<2>(call, stream, top, latest);
        else if (stream.coded.components == 3)
            sweep_front<3>(call, stream, top, latest);
        else
            sweep_front<4>(call, stream, top, latest);
    }
}

static imf_status predict_down_columns(const imf_gpu_stream *stream,
                                       const imf_gpu_decode_call *call, imf_error *error) {
    const dim3 grid((unsigned)call->frame.stream_count);
    const dim3 front(IMF_CLAMP(call->most_rows, 1, (int)MOST_FRONT_ROWS));
    IMF_TRY(
        imf_gpu_launch(stream, predict_first_pixels, {grid, dim3(CHAIN_THREADS), 0}, error, *call));
    return call->predicts_from_above
               ? imf_gpu_launch(stream, predict_from_above, {grid, front, 0}, error, *call)
               : IMF_OK;
}

#endif
