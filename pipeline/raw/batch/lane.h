/* Takes a batch's files, one at a time, from decoding to encoding. */
#ifndef IMF_PIPELINE_RAW_BATCH_LANE_H
#define IMF_PIPELINE_RAW_BATCH_LANE_H

#include "pipeline/raw/batch/device_choice.h"
#include "pipeline/raw/batch/queue.h"
#include "pipeline/raw/encode.h"

/* What the lanes share. */
typedef struct {
    imf_queue queue;
    imf_device_choice devices;
    imf_output_kind output;
    bool resumes;  /* a picture that is there, or that another run makes meanwhile, is skipped */
    bool explains; /* the first file's plan is described, and nothing is written */
    struct imf_batch_sharing *sharing; /* NULL unless a team shares the batch */
} imf_batch;

/* Runs the queue's lanes until it is empty or stopped. */
void imf_batch_run(imf_batch *batch);

#endif
