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
} imf_tiling;

imf_tiling imf_cpu_tiling(const imf_chain *chain, const imf_group *group, imf_rect whole,
                          const imf_cpu_limits *limits);

static inline size_t imf_tiling_bytes(const imf_tiling *tiling) {
    return tiling->threads * (2 * tiling->planes_bytes + tiling->scratch_bytes);
}

/* Fills the sink, whose rectangle was tiled. `in` is the output of the group before, if there is
 * one, and `workspace` has imf_tiling_bytes. */
void imf_cpu_run(const imf_chain *chain, const imf_group *group, const imf_tiling *tiling,
                 imf_isa isa, const imf_planes *in, const imf_sink *sink, void *workspace);

#endif
