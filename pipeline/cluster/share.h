/* One rank's share of a pass: some pulses for all tiles, or some tiles from all pulses. */
#ifndef IMF_PIPELINE_CLUSTER_SHARE_H
#define IMF_PIPELINE_CLUSTER_SHARE_H

#include "pipeline/cluster/split.h"
#include "pipeline/sar/form/executor.h"

enum { IMF_TRANSFER_BYTES = 512 << 10 };

/* Called before each block of pulses is read. A failure ends the share. */
typedef imf_status imf_watch_fn(void *watcher, imf_error *error);

typedef struct {
    /* Set by the caller: */
    const imf_task *task;
    const imf_pass *whole;
    imf_complex *whole_image; /* NULL on a follower */
    imf_progress_span progress;
    imf_split split;
    int rank;
    imf_watch_fn *watch;
    void *watcher;

    imf_share_range pulses;
    imf_echoes echoes;
    imf_design design; /* narrowed from the whole */
    imf_complex *image;
    double *coverage; /* NULL, or the weights by which `image` has yet to be divided */
    void *transfer;   /* IMF_TRANSFER_BYTES, held beforehand so that gathering cannot fail */
    imf_arena arena;
} imf_share;

/* Does nothing on a rank that has no share. imf_share_free must follow, even if this fails. */
imf_status imf_share_form(imf_share *share, imf_error *error);
void imf_share_free(imf_share *share);

#endif
