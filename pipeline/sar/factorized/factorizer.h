/* A plan for factorized backprojection, set up on a device. */
#ifndef IMF_PIPELINE_SAR_FACTORIZED_FACTORIZER_H
#define IMF_PIPELINE_SAR_FACTORIZED_FACTORIZER_H

#include "pipeline/sar/factorized/plan.h"
#include "pipeline/sar/form/engines.h"

typedef struct {
    const imf_factor_plan *plan;
    const imf_projector *projector; /* of the plan's design, with one slice; it has the sums */
    imf_run *run;
    imf_holdings holdings;
    imf_merge merges[IMF_MOST_LEVELS]; /* each for all of its level's tiles and nodes */
} imf_factorizer;

/* imf_factorizer_free must follow, even if this fails. */
imf_status imf_factorizer_init(imf_factorizer *factorizer, const imf_factor_plan *plan,
                               const imf_projector *projector, imf_run *run, imf_error *error);
/* Accepts a zeroed factorizer. The device must be done with it. */
void imf_factorizer_free(imf_factorizer *factorizer);

/* In place of imf_projector_add. The block starts at the collection's pulse `first`. */
imf_status imf_factorizer_add(const imf_factorizer *factorizer, const imf_pulse_block *block,
                              size_t first, imf_error *error);

#endif
