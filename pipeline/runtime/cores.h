/* A batch may have more runners than --threads, since some of them sleep while the GPU works. They
 * take one of that many cores for whatever keeps the CPU busy. NULL stands for no limit. */
#ifndef IMF_PIPELINE_RUNTIME_CORES_H
#define IMF_PIPELINE_RUNTIME_CORES_H

#include <semaphore.h>

static inline void imf_take_core(sem_t *cores) {
    while (cores && sem_wait(cores) != 0)
        continue; /* A signal ended the wait. */
}

static inline void imf_leave_core(sem_t *cores) {
    if (cores)
        sem_post(cores);
}

#endif
