#include "kernels/cuda/launch.cuh"
#include "kernels/sar/compress/filter.h"

enum { THREADS = 256 };

static __global__ void filter_kernel(const __grid_constant__ imf_filtering constants,
                                     const imf_complex *spectra, imf_complex *filtered) {
    const unsigned blocks_a_pulse = IMF_DIV_UP(constants.count, THREADS);
    const size_t pulse = blockIdx.x / blocks_a_pulse;
    const int k = (int)(blockIdx.x % blocks_a_pulse * THREADS + threadIdx.x);
    if (k < constants.count)
        filtered[pulse * constants.count + k] = imf_filtered(&constants, spectra, pulse, k);
}

imf_status imf_filter_spectra_gpu(const imf_filtering *constants, const imf_complex *spectra,
                                  size_t pulses, imf_complex *filtered,
                                  const imf_gpu_stream *stream, imf_error *error) {
    const imf_launch_shape shape = {(unsigned)(pulses * IMF_DIV_UP(constants->count, THREADS)),
                                    THREADS};
    return imf_gpu_launch(stream, filter_kernel, shape, error, *constants, spectra, filtered);
}
