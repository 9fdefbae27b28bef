/* Sharing a job among processes, on one machine or many. The caller supplies the means of passing
 * bytes between them, such as MPI; the library links none. */
#ifndef IMFORM_TEAM_H
#define IMFORM_TEAM_H

#include "imform.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One process's place in a team. Rank 0 leads: it works like the others, hears their warnings and
 * failures, and has the job's texts and reports. All ranks must run the same build of the library
 * on the same architecture, and see the same files under the same names. */
typedef struct imform_team {
    size_t struct_size; /* sizeof(imform_team), so that later versions can add fields */

    int rank, size;
    int local_rank, local_size; /* among the ranks on this machine */
    /* The ranks of this machine that may run on this one's processors, itself included. It is 1 if
     * each is bound to processors of its own. */
    int processor_sharers;

    /* Messages between two ranks must arrive whole and in order. Each is received with the size
     * with which it was sent, from 1 byte to 1 MiB. All three may block, and should sleep if that
     * is for long. They may be called from any thread, but by one at a time. They cannot fail: a
     * transport that breaks must end all ranks. */
    void (*send)(void *user, int to, const void *bytes, size_t size);
    void (*receive)(void *user, int from, void *bytes, size_t size);
    /* Waits until some rank has a message for this one, and returns that rank. */
    int (*await_sender)(void *user);
    void *user;
} imform_team;

/* From now on the team shares this context's imform_raw and imform_sar. Every rank must make the
 * same calls with the same arguments, and each gets the same status and error text. `team` must
 * last while it is in use; NULL ends the sharing. Gives IMFORM_ERROR_USAGE if a field is wrong. */
IMFORM_API imform_status imform_context_use_team(imform_context *context, const imform_team *team);

#ifdef __cplusplus
}
#endif

#endif
