/* The camera job: from the user's inputs and output to a worklist of files, and their pictures. */
#ifndef IMF_PIPELINE_RAW_BATCH_BATCH_H
#define IMF_PIPELINE_RAW_BATCH_BATCH_H

#include "pipeline/raw/batch/runner.h"

typedef void imf_batch_run_fn(imf_batch *batch);

/* `run_batch` is imf_batch_run, or a function that calls it with a dispatcher. */
imf_status imf_develop_files(imf_run *run, const char *output, imf_batch_run_fn *run_batch);

#endif
