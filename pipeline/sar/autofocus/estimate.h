/* Estimates the pulses' errors from the chips of bright points. */
#ifndef IMF_PIPELINE_SAR_AUTOFOCUS_ESTIMATE_H
#define IMF_PIPELINE_SAR_AUTOFOCUS_ESTIMATE_H

#include "pipeline/sar/autofocus/correction.h"
#include "pipeline/sar/methods/gather.h"

/* In the order of --autofocus-model's choices. */
typedef enum { IMF_ERRORS_AUTO, IMF_ERRORS_PHASE, IMF_ERRORS_POSITION } imf_error_model;

/* The host memory that gathering and estimating take. */
enum { IMF_ESTIMATE_BYTES_A_PULSE = 352, IMF_ESTIMATE_BYTES_A_CHIP = sizeof(imf_chip) + 112 };

/* Why an image is left as it is. */
typedef enum {
    IMF_FOCUS_NOT_SHARPER,
    IMF_FOCUS_NO_EVIDENCE,
    IMF_FOCUS_BLURS_OTHERS,
    IMF_FOCUS_MOVES_SCENE
} imf_focus_doubt;

typedef struct {
    imf_error_model model; /* `auto` becomes the one that focuses the points better */
    bool refining;         /* an earlier estimate has been removed, and this is what is left */
    double noise_variance; /* of the last estimate, in radians squared; near 0.2 for pure noise */
    imf_focus_doubt doubt; /* of the last estimate, should it be dropped */
} imf_estimation;

/* Adds the estimate to `errors`, if there is evidence for it. */
imf_status imf_estimate_errors(const imf_run *run, const imf_gathering *gathering,
                               const imf_grid *grid, imf_estimation *estimation,
                               imf_pulse_error *errors, imf_error *error);

#endif
