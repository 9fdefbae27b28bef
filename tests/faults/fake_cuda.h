/* Stands in for the CUDA runtime: a GPU that runs no kernels, and fails on demand. */
#ifndef IMF_TESTS_FAULTS_FAKE_CUDA_H
#define IMF_TESTS_FAULTS_FAKE_CUDA_H

#include "base/types.h"

typedef enum { GPU_FULL, GPU_BUSY, GPU_TOO_OLD, GPU_CRASHED, GPU_TROUBLE_COUNT } gpu_trouble;

IMF_BEGIN_C

/* Lets `count` calls pass, and fails the next. A crash also fails all that follow; after the other
 * troubles only a check of that very call can notice. Releases and pinning are not counted. */
void fake_cuda_fail_after(long count, gpu_trouble trouble);
/* Names the call that failed; NULL if there were too few. */
const char *fake_cuda_failed_call(void);
/* Buffers, streams and events that have not been released. */
long fake_cuda_held(void);

IMF_END_C

#endif
