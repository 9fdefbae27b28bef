/* A user's tone curve, from a table of points. */
#ifndef IMF_IO_LOOK_CURVE_H
#define IMF_IO_LOOK_CURVE_H

#include "io/look/cube.h"
#include "io/look/numbers.h"

enum { IMF_CURVE_SAMPLES = 16384 + 1 };

/* Each row is an input and then one output, or one for each colour. Without the input, the rows are
 * evenly spaced. Gives the smooth curves through the points, sampled from 0 to 1, as a table with
 * no 3-D part. The caller frees it. */
imf_status imf_curve_from(const imf_numbers *points, imf_cube **curves, imf_error *error);

#endif
