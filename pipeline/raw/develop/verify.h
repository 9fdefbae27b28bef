/* --verify for the camera stages; see verify/verify.h. */
#ifndef IMF_PIPELINE_RAW_DEVELOP_VERIFY_H
#define IMF_PIPELINE_RAW_DEVELOP_VERIFY_H

#include "pipeline/raw/execute/developer.h"
#include "pipeline/raw/sources/decode.h"

/* Does nothing without the option. */
imf_status imf_verify_raw(imf_task *task, const imf_decoder *decoder, const imf_raw_frame *frame,
                          const imf_develop_settings *settings, imf_error *error);

#endif
