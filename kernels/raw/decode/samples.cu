/* From differences or plain rows to the frame's samples. */
#include "kernels/cuda/launch.cuh"
#include "kernels/raw/decode/prediction.cuh"

enum { THREADS = 256, WARP = 32, ROWS_A_BLOCK = THREADS / WARP };

static __device__ bool holds(const imf_rect &area, int x, int y) {
    return (unsigned)(x - area.x) < (unsigned)area.width &&
           (unsigned)(y - area.y) < (unsigned)area.height;
}

/* Puts the samples of one of a stream's rows in their places. */
struct row_store {
    const imf_gpu_decode_call &call;
    imf_rect block;
    uint32_t first, count, limit, bias;
    uint32_t *masked; /* the block's four sums, and its count of zeros */
    imf_rect run;     /* the latest, which starts at the stream's sample `run_first` */
    uint32_t run_first;

    /* Finding a run takes divisions, and most samples lie in the same as the one before. */
    __device__ imf_rect place(uint32_t index) {
        if (index - run_first >= (uint32_t)run.width)
            run = imf_place_of(&call.frame, block, run_first = index);
        return {run.x + (int)(index - run_first), run.y, 1, run.height};
    }

    __device__ void put(uint32_t i, uint32_t value) {
        const imf_coded_frame &frame = call.frame;
        if (((value + bias) & 0xffff) >= limit)
            call.findings->doubtful = 1;
        const imf_rect at = place(first + (frame.squares ? imf_unfold_square(i, count) : i));
        if (!at.height)
            return;
        if (frame.curve_count)
            value = frame.curves[(frame.curve_count > 1 ? at.x % 3 * IMF_CURVE_SIZE : 0) + value];
        if (holds(frame.window, at.x, at.y))
            ((uint16_t *)imf_picture_row(
                &call.target, at.y - frame.window.y))[at.x - frame.window.x] = (uint16_t)value;
#pragma unroll
        for (int m = 0; m < IMF_MASKS_MAX; m++) {
            if (m == frame.mask_count)
                break;
            if (holds(frame.masks[m], at.x, at.y))
                atomicAdd(&masked[value ? at.y % 2 * 2 + at.x % 2 : 4], value ? value : 1);
        }
    }
};

template <int COMPONENTS>
static __device__ void load_pixel(const uint16_t *row, uint32_t at, uint32_t count,
                                  uint32_t *pixel) {
#pragma unroll
    for (int c = 0; c < COMPONENTS; c++)
        pixel[c] = at < count ? row[at + c] : 0;
}

/* A warp takes 32 pixels at a time, and adds up their differences two components to a word. */
template <int COMPONENTS>
static __device__ void store_differences(row_store &store, const uint16_t *row, bool add_up) {
    enum { WORDS = (COMPONENTS + 1) / 2 };
    const int lane = threadIdx.x % WARP;
    uint32_t before[WORDS] = {}, next[COMPONENTS];
    load_pixel<COMPONENTS>(row, lane * COMPONENTS, store.count, next);
    for (uint32_t start = 0; start < store.count; start += WARP * COMPONENTS) {
        const uint32_t at = start + lane * COMPONENTS;
        uint32_t sums[WORDS] = {};
#pragma unroll
        for (int c = 0; c < COMPONENTS; c++)
            sums[c / 2] |= next[c] << c % 2 * 16;
        load_pixel<COMPONENTS>(row, at + WARP * COMPONENTS, store.count, next);
        if (add_up) {
#pragma unroll
            for (int w = 0; w < WORDS; w++) {
#pragma unroll
                for (int distance = 1; distance < WARP; distance *= 2) {
                    const uint32_t earlier = __shfl_up_sync(~0U, sums[w], distance);
                    sums[w] = __vadd2(sums[w], lane >= distance ? earlier : 0);
                }
                sums[w] = __vadd2(sums[w], before[w]);
                before[w] = __shfl_sync(~0U, sums[w], WARP - 1);
            }
        }
#pragma unroll
        for (int c = 0; c < COMPONENTS; c++)
            if (at < store.count)
                store.put(at + c, sums[c / 2] >> c % 2 * 16 & 0xffff);
    }
}

static __device__ uint32_t plain_sample(const imf_coded_frame &frame, const uint8_t *row,
                                        uint32_t i, uint32_t count) {
    if (frame.coding == IMF_CODING_SONY_BLOCKS) {
        const uint32_t start = i / 32 * 32 + i % 2 * 16;
        return imf_sony_sample(imf_sony_block_at(row + start), row + start, i % 32 / 2,
                               start + 16 == count);
    }
    const uint32_t bit = i * frame.bits, mask = (1u << frame.bits) - 1;
    const uint8_t *bytes = row + bit / 8;
    if (frame.coding == IMF_CODING_LOW_BIT_FIRST)
        return (bytes[0] | bytes[1] << 8 | bytes[2] << 16) >> bit % 8 & mask;
    return (bytes[0] << 16 | bytes[1] << 8 | bytes[2]) >> (24 - bit % 8 - frame.bits) & mask;
}

static __device__ void store_row(const imf_gpu_decode_call &call,
                                 const imf_gpu_coded_stream &stream, int y, uint32_t *masked) {
    const imf_coded_stream &coded = stream.coded;
    const uint32_t count = coded.row_samples;
    row_store store = {call,       coded.block, coded.skipped + y * count, count, coded.limit,
                       coded.bias, masked};
    if (!imf_coding_is_huffman(call.frame.coding)) {
        const uint8_t *row = call.file + coded.offset + (size_t)y * call.frame.row_bytes;
        for (uint32_t i = threadIdx.x % WARP; i < count; i += WARP)
            store.put(i, plain_sample(call.frame, row, i, count));
        return;
    }
    const uint16_t *row = row_of(call, stream, y);
    if (coded.components == 1)
        store_differences<1>(store, row, coded.predictor == 1);
    else if (coded.components == 2)
        store_differences<2>(store, row, coded.predictor == 1);
    else if (coded.components == 3)
        store_differences<3>(store, row, coded.predictor == 1);
    else
        store_differences<4>(store, row, coded.predictor == 1);
}

static __global__ void store_rows(const imf_gpu_decode_call call) {
    __shared__ uint32_t masked[5];
    const imf_gpu_coded_stream &stream = call.streams[blockIdx.y];
    const int y = blockIdx.x * ROWS_A_BLOCK + threadIdx.x / WARP;
    if (threadIdx.x < 5)
        masked[threadIdx.x] = 0;
    __syncthreads();
    if (y < stream.coded.rows)
        store_row(call, stream, y, masked);
    __syncthreads();
    if (threadIdx.x < 5 && masked[threadIdx.x])
        atomicAdd(threadIdx.x < 4 ? &call.findings->mask_sums[threadIdx.x]
                                  : &call.findings->mask_zeros,
                  masked[threadIdx.x]);
}

imf_status imf_store_samples_gpu(const imf_gpu_stream *stream, const imf_gpu_decode_call *call,
                                 imf_error *error) {
    if (imf_coding_is_huffman(call->frame.coding))
        IMF_TRY(predict_down_columns(stream, call, error));
    const dim3 grid(IMF_DIV_UP(call->most_rows, ROWS_A_BLOCK), (unsigned)call->frame.stream_count);
    return imf_gpu_launch(stream, store_rows, {grid, dim3(THREADS), 0}, error, *call);
}

static __global__ void summarize_rows(const imf_picture samples, imf_row_summary *rows) {
    const int y = blockIdx.x * ROWS_A_BLOCK + threadIdx.x / WARP;
    if (y >= samples.height)
        return;
    const uint16_t *row = (const uint16_t *)imf_picture_row(&samples, y);
    unsigned long long sum = 0;
    uint32_t highest = 0;
#pragma unroll 8
    for (int i = threadIdx.x % WARP; i < samples.width * samples.channels; i += WARP) {
        sum += row[i];
        highest = max(highest, (uint32_t)row[i]);
    }
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        sum += __shfl_xor_sync(~0U, sum, distance);
        highest = max(highest, __shfl_xor_sync(~0U, highest, distance));
    }
    if (threadIdx.x % WARP == 0)
        rows[y] = {sum, highest};
}

imf_status imf_summarize_rows_gpu(const imf_gpu_stream *stream, const imf_picture *samples,
                                  imf_row_summary *rows, imf_error *error) {
    const dim3 grid(IMF_DIV_UP(samples->height, ROWS_A_BLOCK));
    return imf_gpu_launch(stream, summarize_rows, {grid, dim3(THREADS), 0}, error, *samples, rows);
}
