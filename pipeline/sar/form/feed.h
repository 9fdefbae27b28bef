/* Reads blocks of pulses on a thread of its own, one block ahead of their use. */
#ifndef IMF_PIPELINE_SAR_FORM_FEED_H
#define IMF_PIPELINE_SAR_FORM_FEED_H

#include "pipeline/sar/design/route.h"

typedef struct {
    /* Set by the caller: */
    const imf_task *task;
    const imf_echoes *echoes;
    size_t read_pulses;
    imf_complex *slots[IMF_FEED_SLOTS];

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t filled, released; /* blocks so far */
    bool started, threaded, stopping;
    imf_status status;
    imf_error error;
} imf_feed;

void imf_feed_start(imf_feed *feed);
/* Waits for the next block. It is the caller's until imf_feed_release. */
imf_status imf_feed_take(imf_feed *feed, imf_complex **samples, imf_error *error);
void imf_feed_release(imf_feed *feed);
void imf_feed_stop(imf_feed *feed);

#endif
