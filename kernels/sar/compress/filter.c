#include "kernels/sar/compress/filter.h"

void imf_filter_spectra_cpu(const imf_filtering *constants, const imf_complex *spectra,
                            size_t pulses, imf_complex *filtered, int threads) {
#pragma omp parallel for num_threads(threads)
    for (size_t pulse = 0; pulse < pulses; pulse++) {
        imf_complex *row = filtered + pulse * (size_t)constants->count;
        for (int k = 0; k < constants->count; k++)
            row[k] = imf_filtered(constants, spectra, pulse, k);
    }
}
