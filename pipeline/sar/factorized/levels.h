/* Lays out the levels of a factorization so that they keep its accuracy. */
#ifndef IMF_PIPELINE_SAR_FACTORIZED_LEVELS_H
#define IMF_PIPELINE_SAR_FACTORIZED_LEVELS_H

#include "pipeline/sar/factorized/factorization.h"
#include "pipeline/sar/factorized/probes.h"
#include "pipeline/sar/factorized/spans.h"

enum { IMF_MOST_MERGED_PULSES = 1 << 26 };
/* The leaves' look-up is this much finer than --accuracy, which also upsamples the profiles enough
 * for the merges' four taps. */
#define IMF_LEAF_MARGIN_DB 16.0

/* What is known of the geometry before the number of levels is chosen. */
typedef struct {
    imf_factorization *factors;
    const imf_factor_request *request;
    imf_device device;
    imf_track track;
    imf_probes probes;
    double fastest[IMF_MOST_LEVELS]; /* see imf_fastest_phase */
    imf_layer_load loads[IMF_MOST_LEVELS];
    double unambiguous_ratio;
} imf_planner;

/* How fine a level is: metres from node to node, and the bins of each. */
typedef struct {
    double spacing, bins;
} imf_level_size;

/* The sizes that so many levels would have if the widest spacing held. It lays no nodes. Returns
 * false if they cannot keep the accuracy even so. */
bool imf_hope_for_levels(const imf_planner *planner, int levels, imf_level_size *sizes);
/* Lays out stack->count levels. If they cannot keep the accuracy, its error is infinite. */
imf_status imf_lay_levels(const imf_planner *planner, imf_level_stack *stack, imf_error *error);
/* Accepts a zeroed stack. */
void imf_level_stack_free(imf_level_stack *stack);

#endif
