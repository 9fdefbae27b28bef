/* A team whose ranks are threads. Its transport is the least forgiving that the library allows: a
 * send waits until it is received. Ranks that would wait for ever abort the program. */
#ifndef IMF_TESTS_SUPPORT_THREAD_TEAM_H
#define IMF_TESTS_SUPPORT_THREAD_TEAM_H

#include "imform/team.h"

enum { MOST_THREAD_RANKS = 5 };

/* Runs `work` on every rank. Returns false, having run nothing, if the threads cannot be had. */
bool thread_team_run(int ranks, void (*work)(void *owner, const imform_team *team), void *owner);

#endif
