/* A build without CUDA opens no GPU, so the executor never gets as far as these. */
#include "kernels/raw/fused/fused.h"

static imf_status fail(imf_error *error) {
    return IMF_FAIL(error, IMF_ERROR_DEVICE, "this build has no GPU code; use --device cpu");
}

imf_status imf_fused_gpu(const imf_gpu_stream *stream, const imf_fused_call *call,
                         imf_error *error) {
    (void)stream, (void)call;
    return fail(error);
}

imf_status imf_store_gpu(const imf_gpu_stream *stream, const imf_planes *in, const imf_sink *sink,
                         imf_error *error) {
    (void)stream, (void)in, (void)sink;
    return fail(error);
}
