/* Checks one stage against its float64 reference, in every way that it can be run. */
#ifndef IMF_TESTS_PARITY_RAW_STAGE_CHECK_H
#define IMF_TESTS_PARITY_RAW_STAGE_CHECK_H

#include "tests/parity/raw/reference.h"

/* Between guard bands, through the developer, and in whole pictures. Frees `expected`. */
void check_stage(const shot *made, const parity_variant *variant, const char *options,
                 const imf_raw_stage *stage, image expected, double tolerance);

/* Frees `old`. */
image replace(image old, image fresh);

/* With a border, and as these options ask. Gives the clipping levels too. */
#define CAMERA_OPTIONS "demosaic=fast hot-pixels=keep "
image camera_colours(const shot *made, const parity_variant *variant, double levels[4]);

#endif
