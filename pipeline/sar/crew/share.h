/* One rank's share of an execution: some pulses for all tiles, or some tiles from all pulses. */
#ifndef IMF_PIPELINE_SAR_CREW_SHARE_H
#define IMF_PIPELINE_SAR_CREW_SHARE_H

#include "pipeline/core/holdings.h"
#include "pipeline/sar/crew/split.h"
#include "pipeline/sar/form/executor.h"

enum { IMF_TRANSFER_BYTES = 512 << 10 };

/* Called before each block of pulses is read. A failure ends the share. */
typedef imf_status imf_watch_fn(void *watcher, imf_error *error);

typedef struct {
    /* Set by the caller: */
    const imf_execution *whole; /* its image is NULL on a follower */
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
    imf_holdings holdings;
} imf_share;

/* Does nothing on a rank that has no share. imf_share_free must follow, even if this fails. */
imf_status imf_share_form(imf_share *share, imf_error *error);
void imf_share_free(imf_share *share);

#endif
