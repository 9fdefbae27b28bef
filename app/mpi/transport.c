#include "transport.h"

#include <mpi.h>
#include <sched.h>
#include <time.h>

enum { TAG = 0 };

/* MPI's own waits spin, which would take a core from the rank's threads, or half of one from a
 * neighbour. These spin only for as long as a prompt answer takes, and then sleep for an eighth of
 * the time that they have waited. */
static const double SPIN_S = 200e-6, LONGEST_NAP_S = 2e-3;

static void pause_since(double start_s) {
    const double waited_s = MPI_Wtime() - start_s;
    const double nap_s = waited_s / 8 < LONGEST_NAP_S ? waited_s / 8 : LONGEST_NAP_S;
    if (waited_s > SPIN_S)
        nanosleep(&(struct timespec){.tv_nsec = (long)(nap_s * 1e9)}, NULL);
}

static void await(MPI_Request *request) {
    int done = 0;
    for (const double start_s = MPI_Wtime();; pause_since(start_s)) {
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
        if (done)
            return;
    }
}

/* MPI may move a long message in many parts, each of which needs both ranks awake. So they first
 * meet over an empty message, and then stay awake until the long one is through. */
enum { LONGEST_SHORT_BYTES = 32 << 10 };

static void await_message(MPI_Request *request, size_t size) {
    int done = 0;
    if (size <= LONGEST_SHORT_BYTES)
        await(request);
    else
        while (MPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
            sched_yield();
}

static void send_bytes(void *user, int to, const void *bytes, size_t size) {
    (void)user;
    MPI_Request request;
    if (size > LONGEST_SHORT_BYTES) {
        MPI_Issend(NULL, 0, MPI_BYTE, to, TAG, MPI_COMM_WORLD, &request);
        await(&request);
    }
    MPI_Isend(bytes, (int)size, MPI_BYTE, to, TAG, MPI_COMM_WORLD, &request);
    await_message(&request, size);
}

static void receive_bytes(void *user, int from, void *bytes, size_t size) {
    (void)user;
    MPI_Request request;
    if (size > LONGEST_SHORT_BYTES) {
        MPI_Irecv(NULL, 0, MPI_BYTE, from, TAG, MPI_COMM_WORLD, &request);
        await(&request);
    }
    MPI_Irecv(bytes, (int)size, MPI_BYTE, from, TAG, MPI_COMM_WORLD, &request);
    await_message(&request, size);
}

static int await_sender(void *user) {
    (void)user;
    int found = 0;
    MPI_Status status;
    for (const double start_s = MPI_Wtime();; pause_since(start_s)) {
        /* The first probe may only fetch what the second finds. */
        for (int probes = 0; probes < 2 && !found; probes++)
            MPI_Iprobe(MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, &found, &status);
        if (found)
            return status.MPI_SOURCE;
    }
}

int transport_largest(int own) {
    int largest = own;
    MPI_Request request;
    MPI_Iallreduce(&own, &largest, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
    await(&request);
    return largest;
}

/* The most ranks that may run on any one of this rank's processors. */
static int count_processor_sharers(MPI_Comm machine) {
    cpu_set_t allowed;
    const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    int own[CPU_SETSIZE], ranks[CPU_SETSIZE], most = 1;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        own[cpu] = !known || CPU_ISSET(cpu, &allowed);
    MPI_Allreduce(own, ranks, CPU_SETSIZE, MPI_INT, MPI_SUM, machine);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (own[cpu] && ranks[cpu] > most)
            most = ranks[cpu];
    return most;
}

imform_team transport_team(void) {
    imform_team team = {.struct_size = sizeof team,
                        .send = send_bytes,
                        .receive = receive_bytes,
                        .await_sender = await_sender};
    MPI_Comm machine;
    MPI_Comm_rank(MPI_COMM_WORLD, &team.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &team.size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, team.rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &team.local_rank);
    MPI_Comm_size(machine, &team.local_size);
    team.processor_sharers = count_processor_sharers(machine);
    MPI_Comm_free(&machine);
    return team;
}
