/* The demosaic methods. Each prepares the step as a stage does; demosaic.c lists them. */
#ifndef IMF_PIPELINE_RAW_STAGES_DEMOSAIC_H
#define IMF_PIPELINE_RAW_STAGES_DEMOSAIC_H

#include "pipeline/raw/stages/stage.h"

imf_raw_prepare_fn imf_prepare_bilinear, imf_prepare_malvar, imf_prepare_gbtf, imf_prepare_best;
imf_raw_prepare_fn imf_prepare_learned, imf_prepare_learned_otherwise;
/* For any pattern. */
imf_raw_prepare_fn imf_prepare_pattern_separate, imf_prepare_pattern_linear,
    imf_prepare_pattern_directional, imf_prepare_half;

/* Whether the network demosaics this frame. It then denoises too. */
bool imf_demosaic_is_learned(const imform_options *options, const imf_raw_info *info);

#endif
