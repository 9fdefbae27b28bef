/* What this process may use of the machine, and its clock. */
#ifndef IMF_PIPELINE_CORE_HOST_H
#define IMF_PIPELINE_CORE_HOST_H

#include "base/types.h"

/* Threads, within OMP_NUM_THREADS, the affinity mask and the cgroup's CPU quota. */
int imf_host_threads(void);
/* The same for one of `on_machine` processes, of which `on_processors` run within this one's
 * affinity mask. OMP_NUM_THREADS is each one's own. */
int imf_host_thread_share(int on_processors, int on_machine);
/* Bytes of memory, within the cgroup's limit. */
size_t imf_host_memory(void);
void imf_host_processor_name(char *name, size_t size);

/* Milliseconds on a clock that never goes back. */
double imf_now_ms(void);

#endif
