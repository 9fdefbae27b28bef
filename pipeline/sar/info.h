/* Radar files for `imform info`. */
#ifndef IMF_PIPELINE_SAR_INFO_H
#define IMF_PIPELINE_SAR_INFO_H

#include "pipeline/core/run.h"

/* What a file or a directory holds, and how it would be formed. */
imf_status imf_radar_describe(imf_task *task, const char *name, imf_text *text, imf_error *error);

#endif
