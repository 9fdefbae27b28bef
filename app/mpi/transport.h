/* The library's team, over MPI_COMM_WORLD. MPI's default handler ends all ranks on any error. */
#ifndef IMFORM_APP_MPI_TRANSPORT_H
#define IMFORM_APP_MPI_TRANSPORT_H

#include <imform/team.h>

/* Every rank calls it, after MPI has started. */
imform_team transport_team(void);

/* The largest of all ranks' values. Ranks that wait for it sleep. */
int transport_largest(int own);

#endif
