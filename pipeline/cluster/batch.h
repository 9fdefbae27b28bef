/* A batch that a team shares. The leader finds the files and names their pictures; every rank then
 * has a worklist over the same files. Rank i begins with file i, and the leader's worklist hands
 * out the rest as runners become free. */
#ifndef IMF_PIPELINE_CLUSTER_BATCH_H
#define IMF_PIPELINE_CLUSTER_BATCH_H

#include "pipeline/raw/batch/batch.h"

/* The leader's imf_batch_run. */
imf_batch_run_fn imf_batch_lead;
/* All that a follower does between the team's begin and end. */
imf_status imf_batch_follow(imf_run *run);

#endif
