/* How noisy a frame's samples are. */
#ifndef IMF_PIPELINE_RAW_STAGES_NOISE_H
#define IMF_PIPELINE_RAW_STAGES_NOISE_H

#include "pipeline/raw/stages/stage.h"

/* From a fixed grid of patches in the default crop. Zeros for a frame too small to tell. */
imf_noise imf_measure_noise(const imf_raw_frame *frame);

/* For --denoise: the file's own profile or else the measured noise, times an amount, for each
 * colour after its white-balance gain. It goes into the report too. */
void imf_noise_to_remove(const imf_raw_setup *setup, double amount, imf_noise noise[4]);

#endif
