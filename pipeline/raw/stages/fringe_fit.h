/* Measures lateral chromatic aberration in a frame's own samples. */
#ifndef IMF_PIPELINE_RAW_STAGES_FRINGE_FIT_H
#define IMF_PIPELINE_RAW_STAGES_FRINGE_FIT_H

#include "base/raw_frame.h"

/* Let p be an offset from the middle of the default crop, in distances to its corners. What green
 * shows at p, a colour shows (radial[0] + radial[1] |p|^2) p + offset pixels from there. */
typedef struct {
    double radial[2];
    double offset[2]; /* only in a Bayer mosaic; a stabilised lens or binned sites cause it */
} imf_colour_shift;

typedef struct {
    bool found;                  /* either colour has a shift */
    imf_colour_shift colours[2]; /* red and blue */
} imf_fringes;

/* For a frame of red, green and blue. A colour gets zeros unless its fringes are beyond doubt, and
 * wide enough to see. */
imf_status imf_measure_fringes(const imf_raw_frame *frame, int threads, imf_fringes *fringes,
                               imf_error *error);

#endif
