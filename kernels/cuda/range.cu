#include "kernels/cuda/range.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else /* some distributions package it apart from nvcc */
#define nvtxRangePushA(name) (void)(name)
#define nvtxRangePop() (void)0
#endif

void imf_range_push(const char *name) {
    nvtxRangePushA(name);
}

void imf_range_pop(const char *const *) {
    nvtxRangePop();
}
