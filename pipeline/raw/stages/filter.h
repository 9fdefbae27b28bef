/* The part of sharpen that applies the user's own filter. */
#ifndef IMF_PIPELINE_RAW_STAGES_FILTER_H
#define IMF_PIPELINE_RAW_STAGES_FILTER_H

#include "pipeline/raw/stages/stage.h"

imf_raw_prepare_fn imf_prepare_filter;

#endif
