/* The part of linearize that corrects shading: gain maps, vignettes, dark frames and flat fields.
 */
#ifndef IMF_PIPELINE_RAW_STAGES_SHADING_H
#define IMF_PIPELINE_RAW_STAGES_SHADING_H

#include "pipeline/raw/stages/stage.h"

/* If there is any shading, fills in the step's tables for it and marks the constants. */
imf_status imf_prepare_shading(const imf_raw_setup *setup, imf_linearize_constants *k,
                               imf_raw_step *step, imf_error *error);

/* The opcodes whose gains are to be applied, or NULL. A flat field corrects the same shading. */
static inline const imf_raw_opcodes *imf_shading_opcodes(const imf_raw_setup *setup) {
    return imf_option_text(setup->options, "flat-field") ? NULL : &setup->lens;
}

/* Roughly the gain that the gain maps and the vignettes give green near a sample. */
double imf_shading_gain_near(const imf_raw_setup *setup, int x, int y);

/* For pixels among which the frame's active area lies at `active`. */
imf_radial_gain imf_radial_gain_of(const imf_vignette *vignette, const imf_raw_info *info,
                                   imf_region active);
/* Warns that a gain map which skips demosaiced pixels is not applied. */
void imf_warn_of_skipping_map(const imf_raw_setup *setup);

typedef enum { IMF_DARK_FRAME, IMF_FLAT_FIELD } imf_calibration_kind;

/* The file that --dark-frame or --flat-field names, as kernels/raw/linearize/shading.h wants it. It
 * is decoded by the first frame that needs it, and lasts as long as the run. Without the option the
 * table stays empty. `*scale` is its range from black to white over that of the setup's frame. */
imf_status imf_calibration_table(const imf_raw_setup *setup, imf_calibration_kind kind,
                                 imf_raw_table *table, float *scale, imf_error *error);

#endif
