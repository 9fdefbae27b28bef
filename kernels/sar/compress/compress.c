#include "kernels/sar/compress/compress.h"

#include <math.h>
#include <omp.h>

enum { GROUP = IMF_FEWEST_BINS };

size_t imf_compress_cpu_table_size(const imf_range_compression *constants) {
    return imf_compress_ramps_size(constants) + IMF_FOLD_ROOTS_SIZE +
           2 * (size_t)imf_branch_length(constants, GROUP);
}

size_t imf_compress_cpu_scratch_size(const imf_range_compression *constants) {
    return (size_t)imf_branch_length(constants, GROUP) * 2 * GROUP;
}

/* Each branch turns by `angle` more than the last. A group's rows are `stride` floats apart. */
static void fill_ramp(double angle, int branches, size_t stride, float *first_row) {
    const double step_re = cos(angle), step_im = sin(angle);
    double re = 1, im = 0;
    for (int branch = 0; branch < branches; branch++) {
        float *row = first_row + (size_t)(branch / GROUP) * stride;
        row[branch % GROUP] = (float)re;
        row[GROUP + branch % GROUP] = (float)im;
        const double next_re = re * step_re - im * step_im;
        im = re * step_im + im * step_re;
        re = next_re;
    }
}

void imf_compress_cpu_table(const imf_range_compression *constants, float *table, int threads) {
    const int length = imf_branch_length(constants, GROUP), inputs = imf_compress_inputs(constants);
#pragma omp parallel for num_threads(threads) if (constants->bins > 1 << 16)
    for (int input = 0; input < inputs; input++)
        fill_ramp(2 * IMF_PI * (input - constants->centre_sample) / constants->bins,
                  constants->bins / length, (size_t)inputs * 2 * GROUP,
                  table + (size_t)input * 2 * GROUP);
    float *fold_roots = table + imf_compress_ramps_size(constants);
    for (int fold = 0; fold < GROUP; fold++)
        fill_ramp(2 * IMF_PI * fold / GROUP, GROUP, 0, fold_roots + fold * 2 * GROUP);
    float *roots = fold_roots + IMF_FOLD_ROOTS_SIZE;
    for (int i = 0; i < length; i++) {
        roots[2 * i] = (float)cos(2 * IMF_PI * i / length);
        roots[2 * i + 1] = (float)sin(2 * IMF_PI * i / length);
    }
}

void imf_compress_cpu(const imf_range_compression *constants, const imf_complex *samples,
                      size_t pulses, imf_complex *profiles, float *scratch, imf_isa isa,
                      int threads) {
    static imf_compress_pulse_fn *const versions[] = IMF_SIMD_TABLE(imf_compress_pulse);
    const size_t scratch_size = imf_compress_cpu_scratch_size(constants);
#pragma omp parallel for schedule(dynamic, 2) num_threads(threads)
    for (size_t pulse = 0; pulse < pulses; pulse++)
        versions[isa](constants, samples + pulse * (size_t)constants->samples,
                      profiles + pulse * imf_profile_stride(constants->bins),
                      scratch + scratch_size * (size_t)omp_get_thread_num());
}
