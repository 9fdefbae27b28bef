/* The picture of a detected image: the image with +y up, or a volume's three maximum projections,
 * through a colour map and perhaps with axes and a colour bar. */
#ifndef IMF_PIPELINE_SAR_SINKS_FIGURE_H
#define IMF_PIPELINE_SAR_SINKS_FIGURE_H

#include "pipeline/sar/detect/detect.h"

#define IMF_COLOUR_MAP_NAMES "gray|viridis|inferno|jet"

/* The caller frees figure->data, even after a failure. */
imf_status imf_draw_figure(const imf_run *run, const imf_detected *detected, imf_picture *figure,
                           imf_display *display, imf_error *error);

#endif
