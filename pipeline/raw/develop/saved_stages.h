/* --save-stage: the output of stages as float TIFF files beside a picture. */
#ifndef IMF_PIPELINE_RAW_DEVELOP_SAVED_STAGES_H
#define IMF_PIPELINE_RAW_DEVELOP_SAVED_STAGES_H

#include "pipeline/raw/execute/developer.h"

extern const imf_param_group imf_params_inspection;

/* Does nothing without the option. The stages run as `settings` place them. */
imf_status imf_save_stages(imf_task *task, const imf_raw_frame *frame,
                           const imf_develop_settings *settings, imf_error *error);

#endif
