/* One round of notching on the GPU. A block takes a pulse, and a warp a segment of its band. */
#include "kernels/cuda/launch.cuh"
#include "kernels/sar/interference/notch.h"

enum { WARP = 32, WARPS = IMF_NOTCH_SEGMENTS, THREADS = WARP * WARPS };

struct findings {
    float highest[WARPS];
    /* A power's bits above its bin's complement, so that the largest is the first strongest bin. */
    unsigned long long strongest[WARPS];
    imf_complex sums[WARPS][IMF_NOTCH_TERMS], parts[IMF_NOTCH_TERMS];
};

template <typename T> static __device__ T warp_max(T value) {
    for (int offset = WARP / 2; offset > 0; offset /= 2)
        value = max(value, __shfl_xor_sync(~0u, value, offset));
    return value;
}

static __device__ float warp_sum(float value) {
    for (int offset = WARP / 2; offset > 0; offset /= 2)
        value += __shfl_xor_sync(~0u, value, offset);
    return value;
}

static __device__ void survey(const imf_notching &constants, const imf_complex *spectrum,
                              findings &found) {
    const int warp = (int)threadIdx.x / WARP, lane = (int)threadIdx.x % WARP;
    const int end = imf_segment_start(&constants, warp + 1);
    float highest = 0;
    for (int bin = imf_segment_start(&constants, warp) + lane; bin < end; bin += WARP)
        highest = fmaxf(highest,
                        imf_bin_power(spectrum[bin < constants.bins ? bin : bin - constants.bins]));
    unsigned long long strongest = 0;
    for (int bin = (int)threadIdx.x; bin < constants.bins; bin += THREADS) {
        const unsigned long long bits = __float_as_uint(imf_bin_power(spectrum[bin]));
        strongest = max(strongest, bits << 32 | ~(unsigned)bin);
    }
    highest = warp_max(highest);
    strongest = warp_max(strongest);
    if (lane == 0) {
        found.highest[warp] = highest;
        found.strongest[warp] = strongest;
    }
    __syncthreads();
}

static __device__ void fit_tone(const imf_notching &constants, int bin, float spared,
                                const imf_complex *samples, findings &found) {
    imf_complex sums[IMF_NOTCH_TERMS] = {};
    for (int n = (int)threadIdx.x; n < constants.samples; n += THREADS) {
        const imf_complex value =
            imf_complex_product(samples[n], imf_tone_root(&constants, bin, n));
#pragma unroll
        for (int term = 0; term < IMF_NOTCH_TERMS; term++) {
            const float envelope =
                term < constants.terms ? constants.envelopes[term * constants.samples + n] : 0;
            sums[term].re += envelope * value.re;
            sums[term].im += envelope * value.im;
        }
    }
#pragma unroll
    for (int term = 0; term < IMF_NOTCH_TERMS; term++) {
        const imf_complex sum = {warp_sum(sums[term].re), warp_sum(sums[term].im)};
        if (threadIdx.x % WARP == 0)
            found.sums[threadIdx.x / WARP][term] = sum;
    }
    __syncthreads();
    if (threadIdx.x < IMF_NOTCH_TERMS) {
        imf_complex sum = {0, 0};
        for (int warp = 0; warp < WARPS; warp++) {
            sum.re += found.sums[warp][threadIdx.x].re;
            sum.im += found.sums[warp][threadIdx.x].im;
        }
        found.parts[threadIdx.x] = imf_interfering_part(&constants, sum, spared);
    }
    __syncthreads();
}

static __device__ void subtract_tone(const imf_notching &constants, int bin, const findings &found,
                                     imf_complex *samples) {
    for (int n = (int)threadIdx.x; n < constants.samples; n += THREADS) {
        imf_complex tone = {0, 0};
        for (int term = 0; term < constants.terms; term++) {
            const float envelope = constants.envelopes[term * constants.samples + n];
            tone.re += envelope * found.parts[term].re;
            tone.im += envelope * found.parts[term].im;
        }
        const imf_complex root = imf_tone_root(&constants, bin, n), sample = samples[n];
        samples[n] = {sample.re - (tone.re * root.re + tone.im * root.im),
                      sample.im - (tone.im * root.re - tone.re * root.im)};
    }
}

static __global__ void __launch_bounds__(THREADS)
    notch_kernel(const __grid_constant__ imf_notching constants, int round,
                 const imf_complex *spectra, imf_complex *all_samples, bool *finished) {
    __shared__ findings found;
    const size_t pulse = blockIdx.x;
    if (finished && finished[pulse])
        return;
    imf_complex *samples = all_samples + pulse * constants.samples;
    survey(constants, spectra ? spectra + pulse * imf_profile_stride(constants.bins) : samples,
           found);
    const float level = imf_echo_level(found.highest);
    const unsigned long long strongest = warp_max(found.strongest[threadIdx.x % WARPS]);
    const float peak = __uint_as_float((unsigned)(strongest >> 32));
    if (!imf_is_disturbed(peak, level, round)) {
        if (finished && threadIdx.x == 0)
            finished[pulse] = true;
    } else if (constants.terms > 0) {
        const int bin = (int)~(unsigned)strongest;
        fit_tone(constants, bin, imf_spared_power(peak, level), samples, found);
        subtract_tone(constants, bin, found, samples);
    } else {
        for (int k = (int)threadIdx.x; k < constants.samples; k += THREADS)
            if (imf_bin_power(samples[k]) > IMF_NOTCH_SKIRT * level)
                samples[k] = {0, 0};
    }
}

imf_status imf_notch_gpu(const imf_notching *constants, int round, const imf_complex *spectra,
                         size_t pulses, imf_complex *samples, bool *finished,
                         const imf_gpu_stream *stream, imf_error *error) {
    return imf_gpu_launch(stream, notch_kernel, {(unsigned)pulses, THREADS}, error, *constants,
                          round, spectra, samples, finished);
}
