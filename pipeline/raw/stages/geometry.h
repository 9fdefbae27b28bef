/* What others need to know of the geometry stage. */
#ifndef IMF_PIPELINE_RAW_STAGES_GEOMETRY_H
#define IMF_PIPELINE_RAW_STAGES_GEOMETRY_H

#include "pipeline/raw/stages/stage.h"

/* Checks the syntax of an option that is X,Y,W,H. */
imf_status imf_check_rectangle(const char *text, imf_error *error);

/* The samples under the rectangle that an option gives in the full-size picture, before any warp.
 */
imf_status imf_samples_under(const imf_raw_setup *setup, const char *option, imf_rect *samples,
                             imf_error *error);

#endif
