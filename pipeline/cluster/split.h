/* How the ranks of a team divide one formation. Every rank holds the design of the whole job, so
 * that a split changes only the order in which pulses are added. */
#ifndef IMF_PIPELINE_CLUSTER_SPLIT_H
#define IMF_PIPELINE_CLUSTER_SPLIT_H

#include "pipeline/sar/methods/method.h"

typedef struct {
    bool by_blocks, factorized;
    size_t units; /* tiles or pulses */
    int ranks;    /* the first so many have a share */
    /* Read by all ranks, and sent between them: */
    double pulse_split_bytes, block_split_bytes;
} imf_split;

typedef struct {
    size_t first, count;
} imf_share_range;

imf_split imf_split_choose(const imf_pass *pass, int ranks);
/* The tiles or pulses of a rank that has a share. */
imf_share_range imf_split_range(const imf_split *split, int rank);

/* For --explain. */
void imf_split_describe(const imf_pass *pass, int ranks, imf_text *text);

#endif
