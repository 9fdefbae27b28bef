/* A batch that a team shares. The leader finds the files and names their pictures; every rank then
 * has a queue over the same files. Rank i begins with file i, and the leader's queue hands out the
 * rest as lanes become free. */
#ifndef IMF_PIPELINE_RAW_BATCH_SHARING_H
#define IMF_PIPELINE_RAW_BATCH_SHARING_H

#include "pipeline/raw/batch/lane.h"

/* The leader's imf_batch_run. `file` is the one output if that was named outright, else NULL. */
void imf_batch_lead(imf_batch *batch, const char *file);
/* All that a follower does between the team's begin and end. */
imf_status imf_batch_follow(imf_run *run);

/* For the lanes of any batch: imf_queue_take and imf_queue_retire, through the leader if need be.
 * `status` is what the file ended with. */
imf_queued_file *imf_batch_take(imf_batch *batch);
void imf_batch_retire(imf_batch *batch, imf_queued_file *file, imf_status status,
                      const double *spent_ms);

#endif
