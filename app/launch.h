/* How many processes carry out the command line: one (launch_alone.c), or the ranks of an MPI job
 * (mpi/launch.c). */
#ifndef IMFORM_APP_LAUNCH_H
#define IMFORM_APP_LAUNCH_H

#include "command.h"

/* Runs `program` in the process that speaks for all, and returns this one's exit status. */
int launch_program(int argc, char **argv, int (*program)(int argc, char **argv));

/* Called by that process before it runs a command, to bring in the others if they can share it.
 * Has printed the reason if it returns false. */
bool launch_summon(const command *chosen, imform_context *context);

#endif
