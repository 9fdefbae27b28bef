/* A warp takes 32 sites of one phase, so its loads of samples are contiguous and those of taps are
 * the same in every lane. The warps of a block are the phases of one stretch of a row. */
#include "kernels/cuda/launch.cuh"
#include "kernels/raw/demosaic/pattern/formula.h"

static __device__ __forceinline__ int site_index() {
    return (int)(blockIdx.y * blockDim.x + threadIdx.x);
}

static __global__ void sort_kernel(const __grid_constant__ imf_raw_call call,
                                   const __grid_constant__ imf_pattern_constants k) {
    const int phase = (int)threadIdx.y, i = site_index(), width = call.in.rect.width;
    if (phase + i * k.period < width)
        call.scratch
            .data[blockIdx.x * call.scratch.stride + phase * IMF_DIV_UP(width, k.period) + i] =
            call.in.data[blockIdx.x * call.in.stride + phase + i * k.period];
}

static __global__ void misfit_kernel(const __grid_constant__ imf_raw_call call,
                                     const __grid_constant__ imf_pattern_constants k) {
    const imf_pattern_run run = imf_pattern_run_of(
        &call, &k, (int)threadIdx.y, IMF_PATTERN_REACH + (int)blockIdx.x, IMF_PATTERN_REACH);
    if (site_index() < run.count)
        imf_pattern_find_misfits(&run, site_index());
}

template <int MODELS>
static __global__ void colours_kernel(const __grid_constant__ imf_raw_call call,
                                      const __grid_constant__ imf_pattern_constants k) {
    const int phase = k.halo % k.step + (int)threadIdx.y * k.step, i = site_index();
    const imf_pattern_run run =
        imf_pattern_run_of(&call, &k, phase, k.halo + (int)blockIdx.x * k.step, k.halo);
    if (i >= run.count)
        return;
    float weights[IMF_PATTERN_MODELS] = {};
    if constexpr (MODELS > 1)
        imf_pattern_weights(&run, i, weights);
    float *out = imf_pattern_output(&call, &k, &run) + i * (int)blockDim.y;
    for (int colour = 0; colour < call.out.count; colour++)
        out[colour * call.out.plane_stride] = imf_pattern_colour(&run, i, colour, MODELS, weights);
}

/* Rows go along the grid's x, so that blocks which run together read the same ones. */
static imf_launch_shape shape_of(imf_rect rect, int phases) {
    return {dim3(rect.height, IMF_DIV_UP(rect.width, 32 * phases)), dim3(32, phases), 0};
}

imf_status imf_demosaic_pattern_gpu(const imf_gpu_stream *stream, const imf_raw_call *call,
                                    imf_error *error) {
    const imf_pattern_constants k = *(const imf_pattern_constants *)call->constants;
    const imf_rect in = call->in.rect;
    IMF_TRY(imf_gpu_launch(stream, sort_kernel, shape_of(in, k.period), error, *call, k));
    if (k.models > 1)
        IMF_TRY(imf_gpu_launch(stream, misfit_kernel,
                               shape_of(imf_rect_grow(in, -IMF_PATTERN_REACH), k.period), error,
                               *call, k));
    return imf_gpu_launch(stream,
                          k.models > 1 ? colours_kernel<IMF_PATTERN_MODELS> : colours_kernel<1>,
                          shape_of(call->out.rect, k.period / k.step), error, *call, k);
}
