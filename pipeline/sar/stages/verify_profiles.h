/* Compresses every pulse on the chosen device and on the baseline path, with one design. */
#ifndef IMF_PIPELINE_SAR_STAGES_VERIFY_PROFILES_H
#define IMF_PIPELINE_SAR_STAGES_VERIFY_PROFILES_H

#include "kernels/compare/measure.h"
#include "pipeline/sar/form/form.h"

/* Adds how the range profiles differ to `found`. */
imf_status imf_compare_profiles(const imf_task *task, const imf_placement *placement,
                                const imf_echoes *echoes, const imf_grid *grid, imf_measures *found,
                                imf_error *error);

#endif
