/* What every output says about its image: the grid, the place on Earth and the main settings. */
#ifndef IMF_PIPELINE_SAR_SINKS_RECORD_H
#define IMF_PIPELINE_SAR_SINKS_RECORD_H

#include "pipeline/sar/setup/setup.h"

/* The complex image as an array: [y, x], [z, y, x] or [voxel]. */
imf_array imf_radar_image_layout(const imf_radar_setup *setup);
/* `axes` is NULL for the layout's. */
json_t *imf_grid_record(const imf_radar_setup *setup, const imform_options *options,
                        const imf_axis *axes);
/* Writes a record as text, and frees it. */
imf_status imf_grid_record_text(json_t *record, imf_text *text, imf_error *error);

#endif
