/* In a build without CUDA no GPU can be opened, so nothing gets this far. */
#include "kernels/compare/measure.h"

imf_status imf_measure_gpu(const imf_gpu_stream *stream, const imf_pair *pair, imf_measures *tiles,
                           imf_error *error) {
    (void)stream, (void)pair, (void)tiles;
    return IMF_FAIL(error, IMF_ERROR_DEVICE, "this build has no GPU code; use --device cpu");
}
