#include "kernels/sar/interference/notch.h"

#include <omp.h>
#include <string.h>

enum { ALIGNMENT = 16 }; /* floats */

/* A thread's scratch holds the transform's own, then a spectrum, then the round's. */
static size_t spectrum_size(const imf_notching *constants) {
    return 2 * imf_profile_stride(constants->bins);
}

size_t imf_notch_cpu_scratch_size(const imf_notching *constants,
                                  const imf_range_compression *transform) {
    if (constants->terms == 0)
        return ALIGNMENT;
    return IMF_ROUND_UP(imf_compress_cpu_scratch_size(transform) + spectrum_size(constants) +
                            2 * (size_t)constants->samples,
                        ALIGNMENT);
}

static void clean_pulse(const imf_notching *constants, const imf_range_compression *transform,
                        imf_complex *samples, float *scratch, imf_isa isa) {
    static imf_compress_pulse_fn *const transforms[] = IMF_SIMD_TABLE(imf_compress_pulse);
    static imf_notch_pulse_fn *const notches[] = IMF_SIMD_TABLE(imf_notch_pulse);
    if (constants->terms == 0) {
        notches[isa](constants, 0, samples, samples, scratch);
        return;
    }
    float *spectrum = scratch + imf_compress_cpu_scratch_size(transform);
    bool disturbed = true;
    for (int round = 0; disturbed && round < IMF_NOTCH_ROUNDS; round++) {
        transforms[isa](transform, samples, (imf_complex *)spectrum, scratch);
        disturbed = notches[isa](constants, round, (const imf_complex *)spectrum, samples,
                                 spectrum + spectrum_size(constants));
    }
}

void imf_notch_cpu(const imf_notching *constants, const imf_range_compression *transform,
                   const imf_complex *samples, size_t pulses, imf_complex *cleaned, float *scratch,
                   imf_isa isa, int threads) {
    const size_t length = (size_t)constants->samples;
    const size_t scratch_size = imf_notch_cpu_scratch_size(constants, transform);
#pragma omp parallel for schedule(dynamic, 2) num_threads(threads)
    for (size_t pulse = 0; pulse < pulses; pulse++) {
        memcpy(cleaned + pulse * length, samples + pulse * length, length * sizeof *samples);
        clean_pulse(constants, transform, cleaned + pulse * length,
                    scratch + scratch_size * (size_t)omp_get_thread_num(), isa);
    }
}
