/* Stands in for the radar's .cu files in a build without CUDA, where no GPU can be opened. */
#include "kernels/sar/backproject/textbook.h"
#include "kernels/sar/compress/compress.h"
#include "kernels/sar/merge/merge.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(readability-non-const-parameter): the interface fixes the signatures

static imf_status absent(imf_error *error) {
    int count;
    return imf_gpu_count(&count, error);
}

imf_status imf_compress_gpu(const imf_range_compression *constants, const imf_complex *samples,
                            size_t pulses, imf_complex *profiles, const imf_gpu_stream *stream,
                            imf_error *error) {
    return absent(error);
}

imf_status imf_backproject_gpu(const imf_backprojection *constants, const imf_pulse_block *block,
                               const imf_sums *sums, const imf_gpu_stream *stream,
                               imf_error *error) {
    return absent(error);
}

imf_status imf_backproject_gpu_capacity(const imf_backprojection *constants, bool beams,
                                        const imf_gpu *gpu, int *tiles, imf_error *error) {
    return absent(error);
}

imf_status imf_normalise_gpu(const imf_backprojection *constants, const imf_sums *sums,
                             double scale, const imf_gpu_stream *stream, imf_error *error) {
    return absent(error);
}

imf_status imf_textbook_gpu(const imf_backprojection *constants, const imf_pulse_block *block,
                            bool float64, imf_complex *image, const imf_gpu_stream *stream,
                            imf_error *error) {
    return absent(error);
}

imf_status imf_merge_gpu(const imf_merge *merge, const imf_gpu_stream *stream, imf_error *error) {
    return absent(error);
}

imf_status imf_project_leaves_gpu(const imf_backprojection *constants, const imf_merged *leaves,
                                  const imf_sums *sums, const imf_gpu_stream *stream,
                                  imf_error *error) {
    return absent(error);
}

// NOLINTEND(readability-non-const-parameter)
