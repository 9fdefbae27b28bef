/* --range-gain: brightens a picture with the distance from the antennas' path. */
#ifndef IMF_PIPELINE_SAR_SINKS_RANGE_GAIN_H
#define IMF_PIPELINE_SAR_SINKS_RANGE_GAIN_H

#include "pipeline/sar/sinks/sink.h"

imf_status imf_check_range_gain(const char *text, imf_error *error);
/* Changes one row of an output's levels. The gain is 0 dB at the grid's centre. */
void imf_apply_range_gain(const imf_radar_output *output, size_t row, uint16_t *levels);

#endif
