#include "kernels/cuda/launch.cuh"
#include "kernels/sar/autofocus/cut.h"

enum { THREADS = 128 };

/* A thread block for each pulse. A thread places each point, and then a warp copies each chip. */
static __global__ void cut_chips(const __grid_constant__ imf_backprojection constants,
                                 const __grid_constant__ imf_pulse_block block,
                                 const __grid_constant__ imf_chip_cutting cutting) {
    __shared__ int firsts[IMF_MOST_CHIP_POINTS];
    __shared__ float gains[IMF_MOST_CHIP_POINTS];
    const size_t pulse = blockIdx.x;
    const int own = (int)threadIdx.x, tap = own % IMF_CHIP_TAPS;
    imf_chip *chips = cutting.chips + pulse;
    if (own < cutting.count) {
        imf_chip *chip = chips + own * cutting.stride;
        firsts[own] =
            imf_place_chip(&constants, &block, &cutting, pulse, own, &chip->position, &gains[own]);
        chip->gain = gains[own];
    }
    __syncthreads();
    const imf_complex *profile = block.profiles + pulse * constants.stride;
    for (int point = own / IMF_CHIP_TAPS; point < cutting.count; point += THREADS / IMF_CHIP_TAPS)
        chips[point * cutting.stride].taps[tap] =
            imf_chip_tap(&constants, profile, firsts[point] + tap, gains[point]);
}

imf_status imf_cut_chips_gpu(const imf_backprojection *constants, const imf_pulse_block *block,
                             const imf_chip_cutting *cutting, const imf_gpu_stream *stream,
                             imf_error *error) {
    static_assert((int)IMF_MOST_CHIP_POINTS <= (int)THREADS, "a thread places each point");
    return imf_gpu_launch(stream, cut_chips, {(unsigned)block->count, THREADS}, error, *constants,
                          *block, *cutting);
}
