/* Chooses a frame's lens corrections, from its file, the database and the user's own terms. */
#ifndef IMF_PIPELINE_RAW_STAGES_LENS_H
#define IMF_PIPELINE_RAW_STAGES_LENS_H

#include "pipeline/raw/stages/stage.h"

extern const imf_param_group imf_params_lens;

/* Fills in the gain maps, the vignettes and the warp that the stages are to apply. The gain maps'
 * values stay the frame's. */
imf_status imf_lens_solve(const imf_raw_setup *setup, imf_raw_opcodes *lens, imf_error *error);

#endif
