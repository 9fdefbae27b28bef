/* Runs a group on the CPU: each thread takes a tile through all its steps, in buffers that stay in
 * its cache. */
#ifndef IMF_PIPELINE_RAW_EXECUTE_CPU_H
#define IMF_PIPELINE_RAW_EXECUTE_CPU_H

#include "pipeline/raw/execute/chain.h"

typedef struct {
    imf_isa isa;
    int threads;
    size_t memory; /* for all the threads' buffers together */
} imf_cpu_limits;

/* How a group's output is cut up, and what a thread needs for it. */
typedef struct {
    imf_rect whole;
    int width, height; /* of a tile */
    int columns, count;
    int threads;
    size_t planes_bytes, scratch_bytes;
} imf_cpu_tiles;

imf_cpu_tiles imf_cpu_tiles_for(const imf_chain *chain, const imf_group *group, imf_rect whole,
                                const imf_cpu_limits *limits);

static inline size_t imf_cpu_tiles_bytes(const imf_cpu_tiles *tiles) {
    return tiles->threads * (2 * tiles->planes_bytes + tiles->scratch_bytes);
}

/* Fills the destination, whose rectangle was tiled. `in` is the output of the group before, if
 * there is one, and `workspace` has imf_tiling_bytes. */
void imf_cpu_run(const imf_chain *chain, const imf_group *group, const imf_cpu_tiles *tiles,
                 imf_isa isa, const imf_planes *in, const imf_destination *destination,
                 void *workspace);

#endif
