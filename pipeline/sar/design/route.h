/* The way of a block of pulses from the source to the method, and the size of the blocks. */
#ifndef IMF_PIPELINE_SAR_DESIGN_ROUTE_H
#define IMF_PIPELINE_SAR_DESIGN_ROUTE_H

#include "pipeline/sar/design/design.h"

enum {
    IMF_FEED_SLOTS = 2, /* One block is read while the one before is worked on. */
    IMF_GPU_SLOTS = 2,  /* One block is filled on the GPU while the one before is worked on. */
    IMF_MOST_ROUTE_STEPS = IMF_MOST_SAMPLE_STEPS + 2
};

/* The last step stands for the method, and has no kernel. */
typedef struct {
    imf_pulse_step steps[IMF_MOST_ROUTE_STEPS];
    size_t input_bytes[IMF_MOST_ROUTE_STEPS]; /* of one pulse, as it reaches each step */
    int count;
} imf_route;

imf_route imf_route_of(const imf_design *design);

/* Whether blocks are copied to reach a step. They start on the host. */
static inline bool imf_route_crosses(const imf_route *route, int step) {
    return route->steps[step].device != (step > 0 ? route->steps[step - 1].device : IMF_CPU);
}

/* Whether a step writes straight into the method's block. Step -1 is the reading. */
static inline bool imf_route_fills_block(const imf_route *route, int step) {
    return step + 2 == route->count && !imf_route_crosses(route, step + 1);
}

/* Pulses are read, copied and compressed a few at a time, and collect into the method's blocks. */
typedef struct {
    size_t read_pulses, block_pulses; /* The second is a multiple of the first, or all pulses. */
    size_t host_bytes, gpu_bytes;     /* of the buffers for these, and of the steps' tables */
    int step_threads;                 /* for the steps on the CPU, which each need scratch */
} imf_blocking;

/* The largest useful blocks whose buffers fit, but never less than one pulse. */
imf_blocking imf_blocking_for(const imf_design *design, size_t host_memory, size_t gpu_memory);
/* The same for the factorized method, which gains from long blocks. */
imf_blocking imf_long_blocking_for(const imf_design *design, size_t host_memory, size_t gpu_memory);

#endif
