/* Range compression: from samples over frequency to an upsampled, periodic range profile.
 *
 *   profile[b] = sum_k gain[k] sample[k] exp(2j pi (k - centre) b / bins)
 *
 * Most of that transform's input is zero padding, so it is done as `branches` short transforms,
 * where branch r gives bins r, r + branches, ... Neighbouring branches run side by side in the
 * lanes of a vector or the threads of a warp, and weighting and padding cost no pass of their own.
 */
#ifndef IMF_KERNELS_SAR_COMPRESS_H
#define IMF_KERNELS_SAR_COMPRESS_H

#include "kernels/sar/backproject/backproject.h"

enum { IMF_FEWEST_BINS = 16 }; /* one for each lane of the widest vector */

/* The constants of the stage. Pointers lead to the memory of the device that runs it. */
typedef struct {
    int samples, centre_sample;
    int bins;               /* a power of two */
    const float *gains;     /* NULL for all 1 */
    const float *cpu_table; /* filled by imf_compress_cpu_table */
    const bool *skipped;    /* NULL, or on the GPU a mark for each pulse that is to be left out */
} imf_range_compression;

/* Bins from one profile to the next. */
IMF_INLINE size_t imf_profile_stride(int bins) {
    return (size_t)bins + IMF_PROFILE_PADDING;
}

/* The length of the short transforms, if there are to be at least `fewest_branches`. */
IMF_INLINE int imf_branch_length(const imf_range_compression *constants, int fewest_branches) {
    int length = 1;
    while (length < constants->samples && length < constants->bins / fewest_branches)
        length *= 2;
    return length;
}

IMF_BEGIN_C

/* Sizes in floats. The scratch is for one thread. */
size_t imf_compress_cpu_table_size(const imf_range_compression *constants);
size_t imf_compress_cpu_scratch_size(const imf_range_compression *constants);
void imf_compress_cpu_table(const imf_range_compression *constants, float *table, int threads);

/* `scratch` is aligned to 64 bytes. */
void imf_compress_cpu(const imf_range_compression *constants, const imf_complex *samples,
                      size_t pulses, imf_complex *profiles, float *scratch, imf_isa isa,
                      int threads);
IMF_CUDA_FUNCTION(imf_status imf_compress_gpu(const imf_range_compression *constants,
                                              const imf_complex *samples, size_t pulses,
                                              imf_complex *profiles, const imf_gpu_stream *stream,
                                              imf_error *error));

typedef void imf_compress_pulse_fn(const imf_range_compression *constants,
                                   const imf_complex *samples, imf_complex *profile,
                                   float *scratch);
IMF_SIMD_DECLARE(imf_compress_pulse_fn, imf_compress_pulse);

IMF_END_C

/* The CPU's table has three parts:
 *   each branch's phase ramp, as [branch / 16][input][re, im][branch % 16];
 *   how that turns from one fold of the samples to the next, as [fold % 16][re, im][branch];
 *   the short transform's roots of unity, as imf_complex.
 * Samples fold only if there are just 16 branches. */
enum { IMF_FOLD_ROOTS_SIZE = 2 * IMF_FEWEST_BINS * IMF_FEWEST_BINS };

IMF_INLINE int imf_compress_inputs(const imf_range_compression *constants) {
    return IMF_MIN(constants->samples, imf_branch_length(constants, IMF_FEWEST_BINS));
}

IMF_INLINE size_t imf_compress_ramps_size(const imf_range_compression *constants) {
    const int branches = constants->bins / imf_branch_length(constants, IMF_FEWEST_BINS);
    return (size_t)branches * (size_t)imf_compress_inputs(constants) * 2;
}

#endif
