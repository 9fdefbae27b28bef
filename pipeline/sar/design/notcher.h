/* The removal of narrow-band interference, set up on a device. Of a design it needs only the
 * echoes. */
#ifndef IMF_PIPELINE_SAR_DESIGN_NOTCHER_H
#define IMF_PIPELINE_SAR_DESIGN_NOTCHER_H

#include "kernels/sar/interference/notch.h"
#include "pipeline/sar/design/compressor.h"

/* With fewer samples or frequencies than this, chance would pass for interference. */
enum { IMF_FEWEST_NOTCHED_SAMPLES = 4 * IMF_NOTCH_SEGMENTS };

typedef struct {
    imf_queue *queue;
    imf_notching constants;
    imf_transform to_spectra;
    float *scratch; /* on the CPU; the rest is for the GPU */
    size_t pulses_at_once;
    imf_complex *spectra;
    bool *finished;
} imf_notcher;

/* Its state is an imf_notcher. */
extern const imf_pulse_kernel imf_notch;

#endif
