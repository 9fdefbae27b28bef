/* The step between the two transforms that compress a pulse sampled in time: it picks frequencies
 * from the pulse's spectrum, and multiplies them by a filter. */
#ifndef IMF_KERNELS_SAR_FILTER_H
#define IMF_KERNELS_SAR_FILTER_H

#include "kernels/sar/compress/compress.h"

/* `response` leads to the memory of the device that runs it. */
typedef struct {
    int bins;            /* of a spectrum: a power of two */
    int first_bin, step; /* frequency k is in bin first_bin + k step, wrapped */
    int count;
    const imf_complex *response;
} imf_filtering;

IMF_INLINE imf_complex imf_filtered(const imf_filtering *constants, const imf_complex *spectra,
                                    size_t pulse, int k) {
    const int bin = (constants->first_bin + k * constants->step) & (constants->bins - 1);
    return imf_complex_product(spectra[pulse * imf_profile_stride(constants->bins) + (size_t)bin],
                               constants->response[k]);
}

IMF_BEGIN_C

/* The spectra lie as compression leaves its profiles, and `filtered` is [pulse][count]. */
void imf_filter_spectra_cpu(const imf_filtering *constants, const imf_complex *spectra,
                            size_t pulses, imf_complex *filtered, int threads);
IMF_CUDA_FUNCTION(imf_status imf_filter_spectra_gpu(
    const imf_filtering *constants, const imf_complex *spectra, size_t pulses,
    imf_complex *filtered, const imf_gpu_stream *stream, imf_error *error));

IMF_END_C

#endif
