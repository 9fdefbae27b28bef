/* Takes every pulse through one step of its route, on the chosen device and on the baseline path,
 * with one design. Each step starts from the samples as they are read. */
#ifndef IMF_PIPELINE_SAR_STAGES_VERIFY_STEPS_H
#define IMF_PIPELINE_SAR_STAGES_VERIFY_STEPS_H

#include "pipeline/sar/form/form.h"
#include "pipeline/verify/findings.h"

/* Adds a row for each step before backprojection: those that change samples, and compression. */
imf_status imf_compare_steps(const imf_task *task, const imf_placement *placement,
                             const imf_echoes *echoes, const imf_grid *grid, imf_findings *findings,
                             imf_error *error);

#endif
