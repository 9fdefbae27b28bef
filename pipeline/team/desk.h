/* Where the leader answers its followers, on a thread of its own, while it does its own share. */
#ifndef IMF_PIPELINE_TEAM_DESK_H
#define IMF_PIPELINE_TEAM_DESK_H

#include "pipeline/team/team.h"

/* `answer` is dropped if the question is its sender's last. */
typedef void imf_answer_fn(void *owner, int rank, imf_parcel *question, imf_parcel *answer);

typedef struct {
    const imform_team *place;
    imf_answer_fn *answer;
    void *owner;
    pthread_t thread;
    bool threaded;
} imf_desk;

/* Gives `order` to the followers, and frees it. Until the desk is closed, nothing else on the
 * leader may send or receive. */
void imf_desk_open(imf_desk *desk, const imf_run *run, imf_parcel *order, imf_answer_fn *answer,
                   void *owner);
/* Waits until every follower has signed off. */
void imf_desk_close(imf_desk *desk);

#endif
