/* What the `gather` method takes as its argument: it cuts the chips of some points. */
#ifndef IMF_PIPELINE_SAR_METHODS_GATHER_H
#define IMF_PIPELINE_SAR_METHODS_GATHER_H

#include "kernels/sar/autofocus/chips.h"
#include "pipeline/sar/design/design.h"

typedef struct {
    const imf_echoes *echoes;
    imf_device compress_device, device;
    size_t memory;                /* for the blocks of pulses */
    imf_chip_cutting cutting;     /* its chips are on the host */
    imf_backprojection constants; /* set by the pass; its pointers are stale afterwards */
    imf_sample_steps sample_steps;
} imf_gathering;

#endif
