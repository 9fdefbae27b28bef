/* Plans factorized backprojection from the geometry alone: the levels, their nodes, and whether it
 * keeps the accuracy and beats the direct method. The plan does not depend on the thread count. */
#ifndef IMF_PIPELINE_SAR_FACTORIZED_FACTORIZATION_H
#define IMF_PIPELINE_SAR_FACTORIZED_FACTORIZATION_H

#include "pipeline/sar/design/route.h"
#include "pipeline/sar/factorized/track.h"
#include "pipeline/sar/factorized/tree.h"

typedef struct {
    imf_design_request direct;
    size_t host_memory, gpu_memory; /* for blocks of pulses and the nodes' profiles */
    bool even_if_slower;
} imf_factor_request;

typedef struct {
    imf_node_run run;
    imf_node_profile shape;
    imf_guide *node_guides;  /* for the nodes of the level before; NULL on the first */
    imf_guide *pulse_guides; /* for the collection's pulses; NULL if none enter here */
    imf_interval *reaches;   /* as in imf_merged */
    int most_nodes;          /* that a tile has */
    double error;            /* of the merge into it, along the track */
    size_t batch;            /* tiles whose profiles are held at once */
} imf_level;

/* The levels of a plan, from the leaves up like the tree's layers. Pulses enter at the last, and
 * with spans at each. */
typedef struct {
    int count;
    imf_level levels[IMF_MOST_LEVELS];
    imf_merge_taps *taps;
    double error;      /* of all steps together, as a relative amplitude */
    size_t work_bytes; /* of the nodes' profiles */
    imf_blocking blocking;
    double ns; /* predicted, for one core or a GPU */
} imf_level_stack;

typedef struct imf_factorization {
    const char *refusal; /* NULL, or why the image is to be formed directly */
    imf_design design;   /* for compression, and for the leaves, which are its tiles */
    imf_tile_tree tree;
    imf_level_stack stack;
    bool bistatic_nodes;
    imf_range_model node_model; /* with which the CPU backprojects the leaves' nodes */
    double accuracy_db, direct_ns;
} imf_factorization;

/* A refusal is no failure. imf_factorization_free must follow in every case. */
imf_status imf_factorization_create(imf_factorization *factors, const imf_factor_request *request,
                                    const imf_echoes *echoes, const imf_grid *grid,
                                    imf_error *error);
/* Accepts a zeroed plan. */
void imf_factorization_free(imf_factorization *factors);

/* For --explain, of a plan with no refusal. */
void imf_factorization_describe(const imf_factorization *factors, imf_text *text);

static inline size_t imf_level_tile_bytes(const imf_level *level) {
    return (size_t)level->most_nodes * (size_t)level->shape.length * sizeof(imf_complex);
}

#endif
