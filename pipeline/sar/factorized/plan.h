/* Plans factorized backprojection from the geometry alone: the levels, their nodes, and whether it
 * keeps the accuracy and beats the direct method. The plan does not depend on the thread count. */
#ifndef IMF_PIPELINE_SAR_FACTORIZED_PLAN_H
#define IMF_PIPELINE_SAR_FACTORIZED_PLAN_H

#include "pipeline/sar/factorized/track.h"
#include "pipeline/sar/factorized/tree.h"
#include "pipeline/sar/form/executor.h"

typedef struct {
    imf_design_request direct;
    size_t host_memory, gpu_memory; /* for blocks of pulses and the nodes' profiles */
    bool even_if_slower;
} imf_factor_request;

typedef struct {
    imf_node_run run;
    imf_node_profile shape;
    double error;   /* of the merge into it, along the track */
    size_t batch;   /* tiles whose profiles are held at once */
    int refinement; /* of the leaves on the CPU, see imf_merge_and_project_cpu; else 0 */
} imf_level;

/* The levels of a plan, from the leaves up like the tree's layers. Pulses enter at the last. */
typedef struct {
    int count;
    imf_level levels[IMF_MOST_LEVELS];
    imf_merge_taps *taps;
    double error;      /* of all steps together, as a relative amplitude */
    size_t work_bytes; /* of the nodes' profiles */
    imf_blocking blocking;
    double ns; /* predicted, for one core or a GPU */
} imf_ladder;

typedef struct imf_factor_plan {
    const char *refusal; /* NULL, or why the image is to be formed directly */
    imf_design design;   /* for compression and for the leaves */
    imf_tile_tree tree;
    imf_ladder ladder;
    double accuracy_db, direct_ns;
} imf_factor_plan;

/* A refusal is no failure. imf_factor_plan_free must follow in every case. */
imf_status imf_factor_plan_create(imf_factor_plan *plan, const imf_factor_request *request,
                                  const imf_echoes *echoes, const imf_grid *grid, imf_error *error);
/* Accepts a zeroed plan. */
void imf_factor_plan_free(imf_factor_plan *plan);

/* Completes `execution` from a plan with no refusal, and runs it. The time since `start_ms`, when
 * planning began, counts as backprojection. */
imf_status imf_factor_plan_execute(const imf_factor_plan *plan, imf_execution execution,
                                   double start_ms, imf_error *error);

/* For --explain, of a plan with no refusal. */
void imf_factor_plan_describe(const imf_factor_plan *plan, imf_text *text);

static inline size_t imf_level_tile_bytes(const imf_level *level) {
    return (size_t)level->run.count * (size_t)level->shape.length *
           (size_t)(1 + level->refinement) * sizeof(imf_complex);
}

#endif
