/* Passes over numbers that a caller hands in where they lie, so that they need no trip to the host
 * and no copy to be checked. */
#ifndef IMF_KERNELS_ARRAYS_ARRAYS_H
#define IMF_KERNELS_ARRAYS_ARRAYS_H

#include "kernels/cuda/gpu.h"

typedef struct {
    const void *data;
    imf_sample_type type;
    size_t rows, length; /* the second in numbers */
    size_t stride;       /* bytes */
} imf_number_rows;

/* A peak is the largest integer, or the bits of the largest float's magnitude. Those of infinity
 * and NaN are at least this. */
enum { IMF_PEAK_NOT_FINITE = 0x7F800000, IMF_MAGNITUDE_BITS = 0x7FFFFFFF };

IMF_BEGIN_C
uint32_t imf_peak_cpu(const imf_number_rows *numbers, int threads);
/* Raises `*peak`, which is on the GPU. */
IMF_CUDA_FUNCTION(imf_status imf_peak_gpu(const imf_gpu_stream *stream,
                                          const imf_number_rows *numbers, uint32_t *peak,
                                          imf_error *error));
/* From rows of bytes to packed rows. */
IMF_CUDA_FUNCTION(imf_status imf_widen_gpu(const imf_gpu_stream *stream,
                                           const imf_number_rows *bytes, uint16_t *target,
                                           imf_error *error));
IMF_END_C

#endif
