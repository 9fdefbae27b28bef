/* Range compression on the GPU. A block transforms four branches of one pulse in shared memory. */
#include "kernels/cuda/launch.cuh"
#include "kernels/sar/compress/compress.h"

enum {
    BRANCHES = 4,   /* whose bins fill one 32-byte sector */
    LONGEST = 2048, /* a branch; four of them fill the shared memory of the smallest GPU */
    MOST_THREADS = 512,
    WARP = 32
};

static __device__ __forceinline__ float2 operator+(float2 a, float2 b) {
    return {a.x + b.x, a.y + b.y};
}

static __device__ __forceinline__ float2 operator-(float2 a, float2 b) {
    return {a.x - b.x, a.y - b.y};
}

static __device__ __forceinline__ float2 operator*(float2 a, float2 b) {
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

/* exp(2j pi index / period), for a period that is a power of two */
static __device__ __forceinline__ float2 root_of_unity(unsigned index, unsigned period) {
    const int centred = (int)((index + period / 2) & (period - 1)) - (int)(period / 2);
    float2 root;
    sincospif((float)centred * __frcp_rn(0.5f * (float)period), &root.y, &root.x);
    return root;
}

/* Where a value lies in shared memory; the twist keeps the last pass free of bank conflicts. */
static __device__ __forceinline__ int slot(int index, int branch) {
    return (index ^ (index >> 2 & 3)) * BRANCHES + branch;
}

/* Samples a transform's length apart fall on one input. Their phase ramps differ only by a root
 * that is the same for all inputs, so they are added up first. Each lane finds the root of one fold
 * and branch, for its whole warp. */
template <int INPUTS_A_THREAD>
static __device__ __forceinline__ void
fold_samples(const imf_range_compression &constants, const float2 *samples, int first_branch,
             int length, float2 (&sums)[INPUTS_A_THREAD][BRANCHES]) {
    const int lane = (int)threadIdx.x % WARP, folds_at_once = WARP / BRANCHES;
    const unsigned branches = (unsigned)constants.bins >> (__ffs(length) - 1);
    float2 own = {1, 0};
    for (int fold = 0, start = 0; start < constants.samples; fold++, start += length) {
        if (fold % folds_at_once == 0 && constants.samples > length)
            own = root_of_unity(
                (unsigned)(fold + lane / BRANCHES) * (first_branch + lane % BRANCHES), branches);
        float2 weighted[INPUTS_A_THREAD];
#pragma unroll
        for (int i = 0; i < INPUTS_A_THREAD; i++) {
            const int input = (int)(threadIdx.x + i * blockDim.x), k = start + input;
            const bool present = input < length && k < constants.samples;
            const float2 sample = present ? samples[k] : float2{0, 0};
            const float gain = present && constants.gains ? constants.gains[k] : 1;
            weighted[i] = {sample.x * gain, sample.y * gain};
        }
#pragma unroll
        for (int branch = 0; branch < BRANCHES; branch++) {
            const int holder = fold % folds_at_once * BRANCHES + branch;
            const float2 root = {__shfl_sync(~0u, own.x, holder), __shfl_sync(~0u, own.y, holder)};
#pragma unroll
            for (int i = 0; i < INPUTS_A_THREAD; i++) {
                float2 &sum = sums[i][branch];
                sum.x = fmaf(weighted[i].x, root.x, fmaf(-weighted[i].y, root.y, sum.x));
                sum.y = fmaf(weighted[i].x, root.y, fmaf(weighted[i].y, root.x, sum.y));
            }
        }
    }
}

template <int INPUTS_A_THREAD>
static __device__ void load_branches(const imf_range_compression &constants, const float2 *samples,
                                     int first_branch, int length, float2 *values) {
    float2 sums[INPUTS_A_THREAD][BRANCHES] = {};
    fold_samples(constants, samples, first_branch, length, sums);
#pragma unroll
    for (int i = 0; i < INPUTS_A_THREAD; i++) {
        const int input = (int)(threadIdx.x + i * blockDim.x);
        if (input >= length)
            break;
        const unsigned frequency = (unsigned)(input - constants.centre_sample);
        const float2 step = root_of_unity(frequency, constants.bins);
        float2 ramp = root_of_unity(frequency * first_branch, constants.bins);
#pragma unroll
        for (int branch = 0; branch < BRANCHES; branch++, ramp = ramp * step)
            values[slot((int)frequency & (length - 1), branch)] = sums[i][branch] * ramp;
    }
}

static __device__ void halve(float2 *values, int half) {
    const int branch = (int)threadIdx.x % BRANCHES;
    for (int i = (int)threadIdx.x / BRANCHES; i < half; i += (int)blockDim.x / BRANCHES) {
        const float2 a = values[slot(i, branch)], b = values[slot(i + half, branch)];
        values[slot(i, branch)] = a + b;
        values[slot(i + half, branch)] = (a - b) * root_of_unity(i, 2 * half);
    }
}

/* Two halvings of decimation in frequency, over parts of 4 * size values. */
static __device__ void quarter(float2 *values, int length, int size) {
    const int branch = (int)threadIdx.x % BRANCHES;
    float2 root = {1, 0};
    int root_index = 0;
    for (int n = (int)threadIdx.x / BRANCHES; n < length / 4; n += (int)blockDim.x / BRANCHES) {
        const int i = n & (size - 1), start = 4 * (n - i) + i;
        if (i != root_index)
            root = root_of_unity(root_index = i, 4 * size);
        float2 &a = values[slot(start, branch)], &b = values[slot(start + size, branch)];
        float2 &c = values[slot(start + 2 * size, branch)];
        float2 &d = values[slot(start + 3 * size, branch)];
        const float2 even = a + c, odd = b + d, near = a - c, far = {d.y - b.y, b.x - d.x};
        const float2 twice = root * root;
        a = even + odd;
        b = (even - odd) * twice;
        c = (near + far) * root;
        d = (near - far) * (twice * root);
    }
}

template <int INPUTS_A_THREAD>
static __global__ void __launch_bounds__(MOST_THREADS, 2)
    compress_kernel(const __grid_constant__ imf_range_compression constants, const float2 *samples,
                    float2 *profiles, int length) {
    extern __shared__ float2 values[];
    const int bits = __ffs(length) - 1, branches = constants.bins >> bits;
    const size_t pulse = blockIdx.x / (branches / BRANCHES);
    if (constants.skipped && constants.skipped[pulse])
        return;
    const int first_branch = (int)(blockIdx.x % (branches / BRANCHES)) * BRANCHES;
    load_branches<INPUTS_A_THREAD>(constants, samples + pulse * constants.samples, first_branch,
                                   length, values);
    __syncthreads();
    if (bits % 2 == 1) {
        halve(values, length / 2);
        __syncthreads();
    }
    for (int size = length >> (2 + bits % 2); size > 0; size /= 4) {
        quarter(values, length, size);
        __syncthreads();
    }
    float2 *profile = profiles + pulse * imf_profile_stride(constants.bins);
    const int branch = (int)threadIdx.x % BRANCHES;
    for (int i = (int)threadIdx.x / BRANCHES; i < length; i += (int)blockDim.x / BRANCHES) {
        const int bin = (int)(__brev(i) >> 1 >> (31 - bits)) * branches + first_branch + branch;
        profile[bin] = values[slot(i, branch)];
        if (bin < IMF_PROFILE_PADDING)
            profile[constants.bins + bin] = values[slot(i, branch)];
    }
}

imf_status imf_compress_gpu(const imf_range_compression *constants, const imf_complex *samples,
                            size_t pulses, imf_complex *profiles, const imf_gpu_stream *stream,
                            imf_error *error) {
    const int length = IMF_MIN(imf_branch_length(constants, BRANCHES), (int)LONGEST);
    const imf_launch_shape shape = {(unsigned)(pulses * (constants->bins / length / BRANCHES)),
                                    (unsigned)IMF_CLAMP(length, 32, (int)MOST_THREADS),
                                    (size_t)length * BRANCHES * sizeof(float2)};
    const auto kernel = length <= MOST_THREADS       ? compress_kernel<1>
                        : length <= 2 * MOST_THREADS ? compress_kernel<2>
                                                     : compress_kernel<LONGEST / MOST_THREADS>;
    return imf_gpu_launch(stream, kernel, shape, error, *constants, (const float2 *)samples,
                          (float2 *)profiles, length);
}
