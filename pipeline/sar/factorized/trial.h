/* Measures a merge against the exact phase and range, at the probes. */
#ifndef IMF_PIPELINE_SAR_FACTORIZED_TRIAL_H
#define IMF_PIPELINE_SAR_FACTORIZED_TRIAL_H

#include "pipeline/sar/factorized/probes.h"

/* A merge of sources into nodes. */
typedef struct {
    const imf_merge_taps *taps;
    const imf_pulse_run *sources;
    const imf_guide *guides;
    const imf_node_run *run;
    const imf_node_profile *shape;
} imf_merge_trial;

/* Its relative error along the track, at the worst corner of a tile, as the root mean square over a
 * sample of pulses and the two ends of the band. */
double imf_merge_error(const imf_probes *probes, const imf_tile *box, const imf_merge_trial *trial,
                       int threads);

#endif
