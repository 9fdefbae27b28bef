/* Carries what a follower recorded into the leader's report. Each `put` clears what it has put. */
#ifndef IMF_PIPELINE_CLUSTER_RECORDS_H
#define IMF_PIPELINE_CLUSTER_RECORDS_H

#include "pipeline/cluster/team.h"

/* A task's rows, which are added to those that it has on the leader. */
void imf_put_rows(imf_message *message, const imf_task *task);
void imf_take_rows(imf_message *message, const imf_task *task);

/* All of a file that ended with `status`, and the text of the run's result so far. The leader's
 * caller hears of its warnings and its failure. */
void imf_put_file(imf_message *message, const imf_task *task, imf_status status);
void imf_take_file(imf_message *message, imf_task *task);

/* The notes and warnings about the whole run. */
void imf_put_notes(imf_message *message, imf_run *run);
void imf_take_notes(imf_message *message, imf_run *run);

#endif
