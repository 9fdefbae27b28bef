/* Samples in time, and the filter that turns them into samples over frequency. */
#ifndef IMF_PIPELINE_SAR_SOURCES_WAVEFORM_H
#define IMF_PIPELINE_SAR_SOURCES_WAVEFORM_H

#include "pipeline/sar/sources/collection.h"

/* Sample n is taken 2 first_range / c + n / rate after the pulse began, around the carrier. */
typedef struct {
    double carrier, rate, first_range;
} imf_sampling;

/* Keeps `count` frequencies, of which the lowest is carrier + low_bin rate / length. `length` is a
 * power of two that is at least the count of samples, and ranges repeat after that many samples.
 * It sets all the pulses' frequencies, and collection->response to the phase that the first range
 * needs, for the caller to multiply by its filter. The sign must be set before. */
imf_status imf_set_time_filter(imf_collection *collection, const imf_sampling *sampling,
                               size_t length, ptrdiff_t low_bin, size_t count, imf_error *error);

/* These set the matched filter of a pulse exp(j pi slope (t - duration / 2)^2), and of what
 * --chirp and --replica describe. */
imf_status imf_set_chirp(imf_collection *collection, const imf_sampling *sampling, double slope,
                         double duration, imf_error *error);
imf_status imf_set_pulsed_waveform(imf_collection *collection, imf_task *task, imf_error *error);

/* Once the window is known, scales a matched filter so that a unit target reads 1. */
void imf_scale_matched_filter(imf_collection *collection);

#endif
