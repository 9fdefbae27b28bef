/* The demosaic methods. Each prepares the step as a stage does; demosaic.c lists them. */
#ifndef IMF_PIPELINE_RAW_STAGES_DEMOSAIC_H
#define IMF_PIPELINE_RAW_STAGES_DEMOSAIC_H

#include "pipeline/raw/stage.h"

imf_raw_prepare_fn imf_prepare_bilinear, imf_prepare_malvar, imf_prepare_gbtf;

#endif
