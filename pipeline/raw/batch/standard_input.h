/* A batch whose input is `-`. A dump of known layout is read a frame at a time, as runners ask for
 * one, and anything else is read whole. All frames share one entry in the report. */
#ifndef IMF_PIPELINE_RAW_BATCH_STANDARD_INPUT_H
#define IMF_PIPELINE_RAW_BATCH_STANDARD_INPUT_H

#include "pipeline/raw/batch/runner.h"

/* Takes the place of imf_batch_run, for a worklist whose one file stands for the input. */
void imf_batch_run_standard_input(imf_batch *batch);

#endif
