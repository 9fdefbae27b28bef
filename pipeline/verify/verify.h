/* --verify: repeats a job's stages on the CPU's baseline path, and compares after each. The table
 * goes to the run's result and to the report. A stage beyond its tolerance is an IMF_ERROR_INPUT
 * that names it. Without the option these do nothing. */
#ifndef IMF_PIPELINE_VERIFY_VERIFY_H
#define IMF_PIPELINE_VERIFY_VERIFY_H

#include "pipeline/raw/developer.h"
#include "pipeline/sar/autofocus/correction.h"
#include "pipeline/sar/form.h"
#include "pipeline/sar/scene/scene.h"

extern const imf_param_group imf_params_verify;

imf_status imf_verify_raw(imf_task *task, const imf_raw_frame *frame,
                          const imf_develop_settings *settings, imf_error *error);
/* Straight after `image` has been formed, and perhaps focused, for `task`. */
imf_status imf_verify_sar(imf_task *task, const imf_placement *placement,
                          const imf_radar_scene *scene, const imf_correction *correction,
                          const imf_radar_image *image, bool detects, imf_error *error);

#endif
