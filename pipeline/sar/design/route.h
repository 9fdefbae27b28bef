/* The way of a block of pulses from the source to the method, and the size of the blocks. */
#ifndef IMF_PIPELINE_SAR_DESIGN_ROUTE_H
#define IMF_PIPELINE_SAR_DESIGN_ROUTE_H

#include "pipeline/sar/design/design.h"

enum {
    IMF_FEED_SLOTS = 2,   /* One block is read while the one before is worked on. */
    IMF_UPLOAD_SLOTS = 2, /* One block is copied while the one before is worked on. */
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

typedef struct {
    size_t block_pulses;
    size_t host_bytes, gpu_bytes; /* of the buffers for those blocks */
} imf_blocking;

/* The largest useful blocks whose buffers fit, but never less than one pulse. */
imf_blocking imf_blocking_for(const imf_design *design, size_t host_memory, size_t gpu_memory);
/* The same for the factorized method, which gains from long blocks. */
imf_blocking imf_long_blocking_for(const imf_design *design, size_t host_memory, size_t gpu_memory);

#endif
