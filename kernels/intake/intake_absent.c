/* Stands in for intake_gpu.cu in a build without CUDA, where no GPU can be opened. */
#include "kernels/intake/intake.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(readability-non-const-parameter): the interface fixes the signatures

imf_status imf_peak_gpu(const imf_gpu_stream *stream, const imf_number_rows *numbers,
                        uint32_t *peak, imf_error *error) {
    return imf_gpu_finish(stream, error);
}

imf_status imf_widen_gpu(const imf_gpu_stream *stream, const imf_number_rows *bytes,
                         uint16_t *target, imf_error *error) {
    return imf_gpu_finish(stream, error);
}

// NOLINTEND(readability-non-const-parameter)
