#include "kernels/arrays/arrays.h"
#include "kernels/cuda/launch.cuh"

enum { THREADS = 256, MOST_BLOCKS = 2048 };

/* Threads step along a row, and rows of blocks down the rows. */
static imf_launch_shape shape_for(const imf_number_rows &numbers) {
    const size_t across = IMF_MIN(IMF_DIV_UP(numbers.length, (size_t)THREADS), (size_t)MOST_BLOCKS);
    const size_t down = IMF_MIN(numbers.rows, MOST_BLOCKS / across);
    return {dim3((unsigned)across, (unsigned)down), dim3(THREADS), 0};
}

template <typename Number, typename Visit>
static __device__ void for_each_number(const imf_number_rows &numbers, Visit visit) {
    for (size_t y = blockIdx.y; y < numbers.rows; y += gridDim.y) {
        const Number *row = (const Number *)((const char *)numbers.data + y * numbers.stride);
#pragma unroll 4
        for (size_t x = (size_t)blockIdx.x * THREADS + threadIdx.x; x < numbers.length;
             x += (size_t)gridDim.x * THREADS)
            visit(y, x, row[x]);
    }
}

template <typename Number>
static __global__ void peak_kernel(const imf_number_rows numbers, uint32_t *peak) {
    uint32_t own = 0;
    for_each_number<Number>(numbers, [&](size_t, size_t, uint32_t bits) {
        own = max(own, bits & (uint32_t)IMF_MAGNITUDE_BITS);
    });
    for (int distance = 16; distance > 0; distance /= 2)
        own = max(own, __shfl_xor_sync(~0U, own, distance));
    if (threadIdx.x % 32 == 0)
        atomicMax(peak, own);
}

static __global__ void widen_kernel(const imf_number_rows bytes, uint16_t *target) {
    for_each_number<uint8_t>(
        bytes, [&](size_t y, size_t x, uint8_t value) { target[y * bytes.length + x] = value; });
}

imf_status imf_peak_gpu(const imf_gpu_stream *stream, const imf_number_rows *numbers,
                        uint32_t *peak, imf_error *error) {
    const auto kernel = numbers->type == IMF_U8    ? peak_kernel<uint8_t>
                        : numbers->type == IMF_U16 ? peak_kernel<uint16_t>
                                                   : peak_kernel<uint32_t>;
    return imf_gpu_launch(stream, kernel, shape_for(*numbers), error, *numbers, peak);
}

imf_status imf_widen_gpu(const imf_gpu_stream *stream, const imf_number_rows *bytes,
                         uint16_t *target, imf_error *error) {
    return imf_gpu_launch(stream, widen_kernel, shape_for(*bytes), error, *bytes, target);
}
