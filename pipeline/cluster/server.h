/* Where the leader answers its followers, on a thread of its own, while it does its own share. */
#ifndef IMF_PIPELINE_TEAM_SERVER_H
#define IMF_PIPELINE_TEAM_SERVER_H

#include "pipeline/cluster/team.h"

/* `answer` is dropped if the question is its sender's last. */
typedef void imf_answer_fn(void *owner, int rank, imf_message *question, imf_message *answer);

typedef struct {
    const imform_team *place;
    imf_answer_fn *answer;
    void *owner;
    pthread_t thread;
    bool threaded;
} imf_server;

/* Gives `order` to the followers, and frees it. Until the server is closed, nothing else on the
 * leader may send or receive. */
void imf_server_open(imf_server *server, const imf_run *run, imf_message *order,
                     imf_answer_fn *answer, void *owner);
/* Waits until every follower has signed off. */
void imf_server_close(imf_server *server);

#endif
