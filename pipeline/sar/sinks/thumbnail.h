/* The HTML report's picture of a radar image: what a .png output would show. */
#ifndef IMF_PIPELINE_SAR_SINKS_THUMBNAIL_H
#define IMF_PIPELINE_SAR_SINKS_THUMBNAIL_H

#include "pipeline/sar/detect/detect.h"

/* Fills `detected` if no output has needed it. A list of voxels has no picture. */
imf_status imf_radar_thumbnail(imf_task *task, const imf_grid *layout, const imf_radar_image *image,
                               imf_detected *detected, imf_error *error);

#endif
