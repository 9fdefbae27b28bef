#include "kernels/cuda/launch.cuh"
#include "kernels/sar/backproject/textbook.h"

template <typename REAL>
static __global__ void textbook_kernel(const __grid_constant__ imf_backprojection constants,
                                       const __grid_constant__ imf_pulse_block block, size_t points,
                                       imf_complex *image) {
    const size_t index = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= points)
        return;
    double at[3];
    imf_grid_point(&constants.grid, index, at);
    REAL sum_re = 0, sum_im = 0;
    for (size_t p = 0; p < block.count; p++) {
        const imf_pulse &pulse = block.pulses[p];
        const REAL x = (REAL)(at[0] - pulse.tx[0]), y = (REAL)(at[1] - pulse.tx[1]);
        const REAL z = (REAL)(at[2] - pulse.tx[2]), weight = (REAL)pulse.weight;
        const REAL range = sqrt(x * x + y * y + z * z) - (REAL)pulse.ref;
        const REAL position = range * (REAL)constants.bins_per_m;
        if (position < 0 || position >= (REAL)(constants.bins - 1))
            continue;
        const int bin = (int)position;
        const imf_complex *bins = block.profiles + p * constants.stride + bin;
        const REAL fraction = position - (REAL)bin;
        const REAL re = (1 - fraction) * bins[0].re + fraction * bins[1].re;
        const REAL im = (1 - fraction) * bins[0].im + fraction * bins[1].im;
        REAL sine, cosine;
        sincospi((REAL)(2 * constants.turns_per_m) * range, &sine, &cosine);
        sum_re += weight * (re * cosine - im * sine);
        sum_im += weight * (re * sine + im * cosine);
    }
    image[index] = {(float)sum_re, (float)sum_im};
}

imf_status imf_textbook_gpu(const imf_backprojection *constants, const imf_pulse_block *block,
                            bool float64, imf_complex *image, const imf_gpu_stream *stream,
                            imf_error *error) {
    const size_t points = imf_grid_points(&constants->grid);
    return imf_gpu_launch(stream, float64 ? textbook_kernel<double> : textbook_kernel<float>,
                          {(unsigned)IMF_DIV_UP(points, 256), 256}, error, *constants, *block,
                          points, image);
}
