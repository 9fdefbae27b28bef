/* Each point's own aperture, as the host sees it. base/radar.h has the definitions. */
#ifndef IMF_PIPELINE_SAR_DESIGN_APERTURES_H
#define IMF_PIPELINE_SAR_DESIGN_APERTURES_H

#include "kernels/sar/backproject/backproject.h"
#include "pipeline/sar/sources/echoes.h"

/* The first `harmonics` of an even window over places from -1 to 1. One that would reach 0 is put
 * on a pedestal of -80 dB, so that a point's weights never cancel. */
imf_taper imf_taper_of(double (*window)(double place, const void *context), const void *context,
                       int harmonics);

/* A pulse's place in the aperture of a point in the pulses' frame. It is 0 without beams. */
double imf_place_in_aperture(const imf_echoes *echoes, size_t pulse, const double at[3]);

/* The share of a point's tapered aperture, from 0 to 1, that lies within the track. The power of
 * the point's noise rises as its inverse. It is 1 without beams. */
double imf_recorded_share(const imf_echoes *echoes, const double at[3]);

/* For the kernels. */
imf_apertures imf_apertures_of(const imf_echoes *echoes, const imf_grid *grid);

#endif
