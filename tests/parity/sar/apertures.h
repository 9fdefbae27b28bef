/* Each point's own aperture, and warped grids, as the tests' defining sums see them. */
#ifndef IMF_TESTS_PARITY_SAR_APERTURES_H
#define IMF_TESTS_PARITY_SAR_APERTURES_H

#include "pipeline/sar/sources/echoes.h"

typedef enum { TAPER_NONE, TAPER_TAYLOR, TAPER_HANN, TAPER_KIND_COUNT } taper_kind;

imf_taper taper_for(taper_kind kind);
/* Skewed axes on a ball of this radius, to the second order. */
imf_scene_warp warp_for(double radius);

void point_of(const imf_grid *grid, size_t index, double at[3]);
/* What a point's aperture multiplies a pulse's weight by. */
double aperture_weight(const imf_echoes *echoes, size_t pulse, const double at[3]);

#endif
