#include "kernels/cuda/launch.cuh"
#include "kernels/encode/png.h"

enum {
    THREADS = 256,
    WARPS = THREADS / 32,
    BLOCKS_A_SEGMENT = IMF_PNG_SEGMENT_BYTES / IMF_PNG_BLOCK_BYTES,
    FILTERS = 5, /* none, sub, up, average and Paeth, as the file numbers them */
    SAMPLING = 8 /* A row's filter is chosen on one stretch in so many. */
};
static_assert(THREADS * IMF_LONGEST_RUN == IMF_PNG_BLOCK_BYTES, "a thread takes a longest run");

/* Gives the sum over the threads before this one, and over all. Every thread calls it. */
template <typename Number> static __device__ Number sum_before(Number own, Number *total) {
    __shared__ Number of_warp[WARPS];
    Number running = own;
    for (int step = 1; step < 32; step *= 2) {
        const Number other = __shfl_up_sync(~0U, running, step);
        running += threadIdx.x % 32 >= step ? other : 0;
    }
    __syncthreads();
    if (threadIdx.x % 32 == 31)
        of_warp[threadIdx.x / 32] = running;
    __syncthreads();
    *total = 0;
    for (int warp = 0; warp < WARPS; warp++) {
        running += warp < threadIdx.x / 32 ? of_warp[warp] : 0;
        *total += of_warp[warp];
    }
    return running - own;
}

struct row_bytes {
    const uint8_t *own, *above; /* `above` is NULL if that row is not at hand */
    int pixel_size;

    __device__ uint8_t filtered(int filter, int at) const {
        const int before = at - pixel_size;
        const int left = before >= 0 ? own[before] : 0, up = above ? above[at] : 0;
        const int corner = before >= 0 && above ? above[before] : 0;
        const int from_left = abs(up - corner), from_up = abs(left - corner);
        const int from_corner = abs(left + up - 2 * corner);
        const int nearest = from_left <= min(from_up, from_corner) ? left
                            : from_up <= from_corner               ? up
                                                                   : corner;
        const int prediction = filter == 4   ? nearest
                               : filter == 3 ? (left + up) / 2
                               : filter == 2 ? up
                                             : filter * left;
        return (uint8_t)(own[at] - prediction);
    }
};

/* The filter that leaves the smallest differences. Every thread calls it. */
static __device__ int choose_filter(const row_bytes &row, int size) {
    uint32_t costs[FILTERS] = {}, least = UINT32_MAX;
    for (int at = threadIdx.x / 32 * 32 * SAMPLING + threadIdx.x % 32; at < size;
         at += THREADS * SAMPLING)
#pragma unroll
        for (int filter = 0; filter < FILTERS; filter++)
            costs[filter] += abs((int)(int8_t)row.filtered(filter, at));
    int best = 0;
#pragma unroll
    for (int filter = 0; filter < FILTERS; filter++) {
        uint32_t cost;
        sum_before(costs[filter], &cost);
        if (cost < least && (row.above || filter < 2))
            least = cost, best = filter;
    }
    return best;
}

/* A block of threads takes a row. The file has the high byte of a sample first. */
static __global__ void __launch_bounds__(THREADS)
    filter_kernel(const __grid_constant__ imf_picture rows, uint8_t *__restrict__ filtered) {
    const int y = blockIdx.x, swap = rows.type == IMF_U16;
    const row_bytes row = {(const uint8_t *)imf_picture_row(&rows, y),
                           y > 0 ? (const uint8_t *)imf_picture_row(&rows, y - 1) : nullptr,
                           rows.channels << swap};
    const int size = rows.width * row.pixel_size, filter = choose_filter(row, size);
    uint8_t *target = filtered + (size_t)y * (size + 1);
    if (threadIdx.x == 0)
        target[0] = (uint8_t)filter;
#pragma unroll 4
    for (int at = threadIdx.x; at < size; at += THREADS)
        target[1 + (at ^ swap)] = row.filtered(filter, at);
}

static __device__ size_t first_byte_of_thread() {
    return ((size_t)blockIdx.x * THREADS + threadIdx.x) * IMF_LONGEST_RUN;
}

/* Calls `visit` with each token of the thread's bytes, and the offset of its first byte. */
template <typename Visit>
static __device__ __forceinline__ void for_each_token(const imf_png_work &work, Visit visit) {
    const size_t first = first_byte_of_thread();
    if (first >= work.size)
        return;
    const int size = (int)IMF_MIN(work.size - first, (size_t)IMF_LONGEST_RUN);
    bool after_zero = first > 0 && work.filtered[first - 1] == 0;
    int run = 0;
    for (int at = 0; at < size; at += IMF_TOKEN_PIECE) {
        const uint4 piece = *(const uint4 *)(work.filtered + first + at);
        const uint32_t words[] = {piece.x, piece.y, piece.z, piece.w};
        if (after_zero && at + IMF_TOKEN_PIECE <= size &&
            (piece.x | piece.y | piece.z | piece.w) == 0) {
            run++;
            continue;
        }
        if (run > 0)
            visit(255 + run, 0);
        run = 0;
#pragma unroll
        for (int i = 0; i < IMF_TOKEN_PIECE; i++)
            if (at + i < size)
                visit((int)(words[i / 4] >> i % 4 * 8 & 255), at + i);
        after_zero = piece.w >> 24 == 0;
    }
    if (run > 0)
        visit(255 + run, 0);
}

static __global__ void __launch_bounds__(THREADS)
    tally_kernel(const __grid_constant__ imf_png_work work) {
    __shared__ uint32_t counts[IMF_TOKENS];
    for (int token = threadIdx.x; token < IMF_TOKENS; token += THREADS)
        counts[token] = 0;
    __syncthreads();
    uint32_t sum = 0, moment = 0;
    for_each_token(work, [&](int token, int offset) {
        atomicAdd(&counts[token], 1);
        sum += token < 256 ? token : 0;
        moment += token * offset;
    });
    const unsigned long long to_end = work.size - IMF_MIN(first_byte_of_thread(), work.size);
    unsigned long long sums[2];
    sum_before<unsigned long long>(sum, &sums[0]);
    sum_before((to_end * sum - moment) % IMF_ADLER_MODULUS, &sums[1]);
    imf_png_tally *tally = &work.tallies[blockIdx.x / BLOCKS_A_SEGMENT];
    if (threadIdx.x < 2)
        atomicAdd(threadIdx.x ? &tally->weighted_sum : &tally->sum,
                  threadIdx.x ? sums[1] : sums[0]);
    for (int token = threadIdx.x; token < IMF_TOKENS; token += THREADS)
        if (counts[token] > 0)
            atomicAdd(&tally->counts[token], counts[token]);
}

/* Without an output, it only notes how many bits each block of threads has. */
static __global__ void __launch_bounds__(THREADS)
    code_kernel(const __grid_constant__ imf_png_work work, uint32_t *output) {
    __shared__ uint32_t code[IMF_TOKENS];
    const imf_png_segment *segment = &work.segments[blockIdx.x / BLOCKS_A_SEGMENT];
    for (int token = threadIdx.x; token < IMF_TOKENS; token += THREADS)
        code[token] = segment->code.of[token];
    __syncthreads();
    uint32_t own_bits = 0, block_bits;
    for_each_token(work,
                   [&](int token, int) { own_bits += code[token] >> IMF_TOKEN_LENGTH_SHIFT; });
    uint64_t position = segment->first_bit + sum_before(own_bits, &block_bits);
    if (!output) {
        if (threadIdx.x == 0)
            work.block_bits[blockIdx.x] = block_bits;
        return;
    }
    for (unsigned block = blockIdx.x - blockIdx.x % BLOCKS_A_SEGMENT; block < blockIdx.x; block++)
        position += work.block_bits[block];
    uint32_t *word = output + position / 32, count = position % 32;
    uint64_t waiting = 0;
    for_each_token(work, [&](int token, int) {
        waiting |= (uint64_t)(code[token] % (1U << IMF_TOKEN_LENGTH_SHIFT)) << count;
        count += code[token] >> IMF_TOKEN_LENGTH_SHIFT;
        if (count >= 32) { /* The first and last words are shared with other threads. */
            atomicOr(word++, (uint32_t)waiting);
            waiting >>= 32, count -= 32;
        }
    });
    if (waiting)
        atomicOr(word, (uint32_t)waiting);
}

static imf_launch_shape shape_over(const imf_png_work *work) {
    return {dim3((unsigned)IMF_DIV_UP(work->size, IMF_PNG_BLOCK_BYTES)), dim3(THREADS), 0};
}

imf_status imf_png_filter_gpu(const imf_gpu_stream *stream, const imf_picture *rows,
                              const imf_png_work *work, imf_error *error) {
    IMF_TRY(imf_gpu_launch(stream, filter_kernel, {dim3(rows->height), dim3(THREADS), 0}, error,
                           *rows, work->filtered));
    return imf_gpu_launch(stream, tally_kernel, shape_over(work), error, *work);
}

imf_status imf_png_code_gpu(const imf_gpu_stream *stream, const imf_png_work *work,
                            uint32_t *output, imf_error *error) {
    IMF_TRY(imf_gpu_launch(stream, code_kernel, shape_over(work), error, *work, (uint32_t *)NULL));
    return imf_gpu_launch(stream, code_kernel, shape_over(work), error, *work, output);
}
