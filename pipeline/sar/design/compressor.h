/* A design's range compression, set up on a device. */
#ifndef IMF_PIPELINE_SAR_DESIGN_COMPRESSOR_H
#define IMF_PIPELINE_SAR_DESIGN_COMPRESSOR_H

#include "pipeline/sar/design/design.h"

typedef struct {
    imf_queue *queue;
    imf_range_compression constants;
    float *scratch;
} imf_compressor;

/* Its state is an imf_compressor. */
extern const imf_pulse_kernel imf_compression;

#endif
