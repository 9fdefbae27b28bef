/* A design's range compression, set up on a device. */
#ifndef IMF_PIPELINE_SAR_DESIGN_COMPRESSOR_H
#define IMF_PIPELINE_SAR_DESIGN_COMPRESSOR_H

#include "kernels/sar/compress/filter.h"
#include "pipeline/sar/design/design.h"

/* The padded transform of kernels/sar/compress/compress.h. Its memory is the queue's. */
typedef struct {
    imf_queue *queue;
    imf_range_compression constants;
    float *scratch;
} imf_transform;

/* Sets up the transform from samples in time to a spectrum of `bins`, a power of two from
 * IMF_FEWEST_BINS on. Its bin b holds the frequency -b / bins, in cycles a sample. */
imf_status imf_transform_begin_spectra(imf_transform *transform, size_t samples, size_t bins,
                                       imf_queue *queue, imf_error *error);
imf_status imf_transform_run(const imf_transform *transform, const imf_complex *samples,
                             size_t pulses, imf_complex *profiles, imf_error *error);
/* How many pulses' spectra are made at a time: enough to fill the device, in little memory. */
size_t imf_spectra_at_once(const imf_transform *transform, size_t pulse_count);

/* For those spectra. The response is the host's. */
static inline imf_filtering imf_filtering_of(const imf_echoes *echoes) {
    const imf_time_filter *filter = &echoes->filter;
    return (imf_filtering){(int)filter->length, (int)-filter->first_bin, echoes->sign,
                           (int)filter->count, filter->response};
}

typedef struct {
    imf_transform to_profiles;
    /* The rest is for samples in time. */
    imf_transform to_spectra;
    imf_filtering filtering;
    size_t pulses_at_once;
    imf_complex *spectra, *filtered;
} imf_compressor;

/* Its state is an imf_compressor. */
extern const imf_pulse_kernel imf_compression;

#endif
