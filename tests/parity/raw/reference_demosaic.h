/* More of reference.h: --demosaic best and half, and the methods for any pattern. */
#ifndef IMF_TESTS_PARITY_RAW_REFERENCE_DEMOSAIC_H
#define IMF_TESTS_PARITY_RAW_REFERENCE_DEMOSAIC_H

#include "tests/parity/raw/reference.h"

reference_demosaic_fn reference_best;
reference_demosaic_fn reference_separate, reference_linear, reference_directional;
/* At full size: each pixel holds the mean of the 2 x 2 that start at it. */
reference_demosaic_fn reference_half;

#endif
