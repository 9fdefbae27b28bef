#include "kernels/cuda/launch.cuh"
#include "kernels/sar/detect.h"

enum { THREADS = 128, MOST_BLOCK_ROWS = 65535 };

static __global__ void detect(const __grid_constant__ imf_detection d) {
    const size_t x = (size_t)blockIdx.x * THREADS + threadIdx.x;
    if (x >= d.width)
        return;
    for (size_t row = blockIdx.y; row < d.height * d.layers; row += gridDim.y) {
        const float power = imf_mean_power(&d, imf_detect_source(&d, row) + x * d.looks_x);
        if (d.levels)
            d.levels[row * d.width + x] = imf_level_of(power);
        if (d.magnitudes)
            d.magnitudes[row * d.width + x] = sqrtf(power);
    }
}

imf_status imf_detect_gpu(const imf_gpu_stream *stream, const imf_detection *d, imf_error *error) {
    const dim3 blocks((unsigned)IMF_DIV_UP(d->width, THREADS),
                      (unsigned)IMF_MIN(d->height * d->layers, (size_t)MOST_BLOCK_ROWS));
    return imf_gpu_launch(stream, detect, {blocks, dim3(THREADS), 0}, error, *d);
}
