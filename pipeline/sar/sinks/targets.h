/* --point-target: measures the response of point targets, beside that of an ideal one. */
#ifndef IMF_PIPELINE_SAR_SINKS_TARGETS_H
#define IMF_PIPELINE_SAR_SINKS_TARGETS_H

#include "pipeline/core/placement.h"
#include "pipeline/sar/setup/setup.h"

extern const imf_param_group imf_params_targets;

/* Forms fine cuts through each target, whatever the image's steps. Writes a table to the run's
 * result, and "point_targets" to the report. */
imf_status imf_measure_targets(imf_task *task, const imf_placement *placement,
                               const imf_radar_setup *setup, const imf_complex *image,
                               imf_error *error);

#endif
