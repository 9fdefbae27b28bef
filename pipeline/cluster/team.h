/* A run that several processes share. Rank 0 leads and the others follow:
 *
 *   1. Each follower says whether it could begin.
 *   2. Any number of times, the leader gives an order and opens its server (server.h). Followers
 * work, ask at the server, and sign off, whatever has failed.
 *   3. The leader gives the run's outcome, in place of an order.
 *
 * A failure is thus only ever the content of a message that is expected anyway, and two ranks never
 * send to each other at once. */
#ifndef IMF_PIPELINE_CLUSTER_TEAM_H
#define IMF_PIPELINE_CLUSTER_TEAM_H

#include "pipeline/cluster/message.h"
#include "pipeline/core/run.h"

typedef struct imf_team {
    const imform_team *place;
    imf_message outcome; /* on a follower, once it has come */
} imf_team;

/* Follows imf_run_begin, whose status it takes and passes on. If the context has a team, it sets
 * run->team and shares this machine's threads, memory and GPUs. `team` must last until the end. */
imf_status imf_team_begin(imf_team *team, imf_run *run, imf_status status);
/* In place of imf_run_end. Every rank gets the leader's outcome. */
imform_status imf_team_end(imf_run *run, imf_status status);

static inline bool imf_run_follows(const imf_run *run) {
    return run->team && run->team->place->rank > 0;
}

/* The leader sends this to all followers. */
void imf_team_announce(const imf_run *run, const imf_message *message);

/* The rest is for followers. This gives false once the run is over; else free `order`. */
bool imf_team_next_order(imf_run *run, imf_message *order);
/* Frees `question`. imf_message_free must follow for `answer`. */
void imf_team_ask(const imf_run *run, imf_message *question, imf_message *answer);
/* Ends the work on an order, and frees `result`. A failure gains the rank's name. */
void imf_team_sign_off(const imf_run *run, imf_message *result);

#endif
