/* One layer on the tensor cores, run by one warp down a strip that is 16 cells wide.
 *
 * The warp keeps the layer's weights in registers. It reads each row of the input once, and adds it
 * to the three rows of the output that it reaches. Four neighbouring lanes share the cells
 * lane / 4 and lane / 4 + 8, and each holds a quarter of their channels. The order of channels in a
 * matrix product is free, so the quarters are taken to be consecutive in memory: every load and
 * store is then one vector, and whole warps of them are contiguous. */
#ifndef IMF_KERNELS_RAW_LEARNED_LAYER_CUH
#define IMF_KERNELS_RAW_LEARNED_LAYER_CUH

#include <cuda_fp16.h>

#include "kernels/raw/lanes.h"

/* A lane's quarter of a cell of this many channels. */
template <int CHANNELS> struct __align__(CHANNELS / 2) imf_quarter {
    uint32_t pairs[CHANNELS / 8]; /* of 16-bit floats */
};

IMF_FORMULA uint32_t imf_pack_halves(float low, float high) {
    const __half2_raw pair = __floats2half2_rn(low, high);
    uint32_t bits;
    memcpy(&bits, &pair, sizeof bits);
    return bits;
}

IMF_FORMULA float2 imf_unpack_halves(uint32_t bits) {
    __half2_raw pair;
    memcpy(&pair, &bits, sizeof bits);
    return __half22float2(pair);
}

#if __CUDA_ARCH__ < 750
/* What mma.m16n8k8 adds, for GPUs that lack it. */
static __device__ __noinline__ float4 imf_product_by_shuffles(uint32_t a0, uint32_t a1,
                                                              uint32_t b) {
    const int lane = threadIdx.x % 32;
    float sums[4] = {0, 0, 0, 0};
    for (int i = 0; i < 16; i++) {
        const int k = i / 4, cell = i / 2 % 2, column = 2 * (lane % 4) + i % 2;
        const float2 x = imf_unpack_halves(__shfl_sync(~0U, cell ? a1 : a0, lane / 4 * 4 + k));
        const float2 w = imf_unpack_halves(__shfl_sync(~0U, b, 4 * column + k));
        sums[i % 4] += x.x * w.x + x.y * w.y;
    }
    return make_float4(sums[0], sums[1], sums[2], sums[3]);
}
#endif

/* Adds 16 inputs of 16 cells, times 16 x 8 weights. `left` and `right` are two pairs of inputs of
 * the lane's two cells. The sums are two outputs of the left cell, and the same of the right. */
IMF_FORMULA void imf_multiply_add(float (&sums)[4], const uint32_t *left, const uint32_t *right,
                                  const uint32_t *weights) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(left[0]), "r"(right[0]), "r"(left[1]), "r"(right[1]), "r"(weights[0]),
          "r"(weights[1]));
#else
    IMF_UNROLL
    for (int i = 0; i < 2; i++) {
#if __CUDA_ARCH__ >= 750
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
            "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(left[i]), "r"(right[i]), "r"(weights[i]));
#else
        const float4 more = imf_product_by_shuffles(left[i], right[i], weights[i]);
        sums[0] += more.x, sums[1] += more.y, sums[2] += more.z, sums[3] += more.w;
#endif
    }
#endif
}

template <int INPUTS, int OUTPUTS> struct imf_layer {
    static constexpr int PAIRS = OUTPUTS / 8; /* of outputs, in a lane's quarter */
    typedef imf_quarter<INPUTS> input;
    typedef float results[2][OUTPUTS / 4]; /* the lane's quarter of its two cells */

    input weights[9][PAIRS];
    float sums[3][PAIRS][4];

    /* `stored` holds [output][y][x][input]. Outputs from `outputs` on are zero. */
    __device__ __forceinline__ imf_layer(const __half *stored, int outputs) : sums{} {
        const int lane = threadIdx.x % 32;
        IMF_UNROLL
        for (int pair = 0; pair < PAIRS; pair++) {
            const int output = lane / 8 * (OUTPUTS / 4) + 2 * pair + lane / 4 % 2;
            IMF_UNROLL
            for (int tap = 0; tap < 9; tap++)
                weights[tap][pair] =
                    output < outputs ? ((const input *)stored)[4 * (9 * output + tap) + lane % 4]
                                     : input{};
        }
    }

    /* Reads the 18 cells of a row, and gives the output row whose filter ends on it. `phase` counts
     * the rows modulo 3, and must be known to the compiler. */
    __device__ __forceinline__ void advance(const input *row, int phase, results &out) {
        const int lane = threadIdx.x % 32;
        IMF_UNROLL
        for (int x = 0; x < 3; x++) {
            const input left = row[4 * x + lane], right = row[4 * (x + 8) + lane];
            IMF_UNROLL
            for (int k = 0; k < INPUTS / 8; k += 2) {
                IMF_UNROLL
                for (int i = 0; i < 3 * PAIRS; i++) {
                    const int y = 2 - i / PAIRS, pair = i % PAIRS;
                    imf_multiply_add(sums[(phase + 3 - y) % 3][pair], left.pairs + k,
                                     right.pairs + k, weights[3 * y + x][pair].pairs + k);
                }
            }
        }
        IMF_UNROLL
        for (int i = 0; i < 4 * PAIRS; i++) {
            float &sum = sums[(phase + 1) % 3][i / 4][i % 4];
            out[i / 2 % 2][i / 4 * 2 + i % 2] = sum;
            sum = 0;
        }
    }
};

#endif
