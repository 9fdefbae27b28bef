#include "tests/support/thread_team.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PATIENCE_S = 120 };

typedef struct {
    struct exchange *exchange;
    imform_team team;
    pthread_t thread;
    const void *offered; /* NULL unless it is sending */
    size_t size;
    int to;
} member;

typedef struct exchange {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    void (*work)(void *owner, const imform_team *team);
    void *owner;
    bool complete;
    member members[MOST_THREAD_RANKS];
} exchange;

_Noreturn static void give_up(const member *self, const char *problem) {
    fprintf(stderr, "rank %d %s\n", self->team.rank, problem);
    abort();
}

static void await_change(const member *self) {
    const struct timespec limit = {time(NULL) + PATIENCE_S};
    if (pthread_cond_timedwait(&self->exchange->changed, &self->exchange->lock, &limit) != 0)
        give_up(self, "waits for ever");
}

static bool offers(const member *sender, const member *receiver) {
    return sender->offered && sender->to == receiver->team.rank;
}

static void send_bytes(void *user, int to, const void *bytes, size_t size) {
    member *self = user;
    if (size == 0 || size > 1 << 20)
        give_up(self, "sends a message of a size that is not allowed");
    pthread_mutex_lock(&self->exchange->lock);
    self->offered = bytes;
    self->size = size;
    self->to = to;
    pthread_cond_broadcast(&self->exchange->changed);
    while (self->offered)
        await_change(self);
    pthread_mutex_unlock(&self->exchange->lock);
}

static void receive_bytes(void *user, int from, void *bytes, size_t size) {
    const member *self = user;
    member *sender = &self->exchange->members[from];
    pthread_mutex_lock(&self->exchange->lock);
    while (!offers(sender, self))
        await_change(self);
    if (sender->size != size)
        give_up(self, "expects a message of another size");
    memcpy(bytes, sender->offered, size);
    sender->offered = NULL;
    pthread_cond_broadcast(&self->exchange->changed);
    pthread_mutex_unlock(&self->exchange->lock);
}

static int await_sender(void *user) {
    const member *self = user;
    pthread_mutex_lock(&self->exchange->lock);
    for (;; await_change(self)) {
        for (int rank = 0; rank < self->team.size; rank++) {
            if (offers(&self->exchange->members[rank], self)) {
                pthread_mutex_unlock(&self->exchange->lock);
                return rank;
            }
        }
    }
}

static void *run_member(void *argument) {
    const member *self = argument;
    exchange *shared = self->exchange;
    pthread_mutex_lock(&shared->lock); /* which is held until all threads have been started */
    pthread_mutex_unlock(&shared->lock);
    if (shared->complete)
        shared->work(shared->owner, &self->team);
    return NULL;
}

bool thread_team_run(int ranks, void (*work)(void *owner, const imform_team *team), void *owner) {
    exchange shared = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, work, owner};
    int started = 0;
    pthread_mutex_lock(&shared.lock);
    for (; started < ranks; started++) {
        member *next = &shared.members[started];
        *next = (member){&shared,
                         {sizeof(imform_team), started, ranks, started, ranks, ranks, send_bytes,
                          receive_bytes, await_sender, next}};
        if (pthread_create(&next->thread, NULL, run_member, next) != 0)
            break;
    }
    shared.complete = started == ranks;
    pthread_mutex_unlock(&shared.lock);
    for (int rank = 0; rank < started; rank++)
        pthread_join(shared.members[rank].thread, NULL);
    return shared.complete;
}
