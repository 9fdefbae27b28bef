/* One pass over the pulses that cuts the chips of some points. */
#ifndef IMF_PIPELINE_SAR_AUTOFOCUS_GATHER_H
#define IMF_PIPELINE_SAR_AUTOFOCUS_GATHER_H

#include "kernels/sar/autofocus/chips.h"
#include "pipeline/core/run.h"
#include "pipeline/sar/echoes.h"

typedef struct {
    const imf_echoes *echoes;
    imf_device compress_device, device;
    size_t memory;                /* for the blocks of pulses */
    imf_chip_cutting cutting;     /* its chips are on the host */
    imf_backprojection constants; /* set by the pass; its pointers are stale afterwards */
} imf_gathering;

/* The report gets the rows of a formation, with the cutting as `backproject`. */
imf_status imf_gather(imf_task *task, imf_gathering *gathering, imf_error *error);

#endif
