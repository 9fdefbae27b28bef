/* Which runs of steps have a fused kernel. On the CPU any run of steps also fuses tile by tile. */
#ifndef IMF_PIPELINE_RAW_EXECUTE_FUSION_H
#define IMF_PIPELINE_RAW_EXECUTE_FUSION_H

#include "pipeline/raw/stages/stage.h"

bool imf_fusion_exists(const imf_raw_step *steps, int count);
/* Gives the call the steps' constants. */
void imf_fusion_fill(const imf_raw_step *steps, int count, imf_fused_call *call);

#endif
