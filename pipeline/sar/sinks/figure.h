/* The picture of a detected image: the image with +y up, or a volume's three maximum projections,
 * through a colour map and perhaps with axes and a colour bar. */
#ifndef IMF_PIPELINE_SAR_SINKS_FIGURE_H
#define IMF_PIPELINE_SAR_SINKS_FIGURE_H

#include "pipeline/sar/detect/detect.h"

#define IMF_COLOUR_MAP_NAMES "gray|viridis|inferno|jet"

typedef struct imf_figure imf_figure;

/* The levels must last until the figure is freed. It tells what picture will come of them. */
imf_status imf_figure_create(imf_figure **figure, const imf_run *run, const imf_detected *detected,
                             imf_picture *shape, imf_display *display, imf_error *error);
/* Fills `band` with the picture's rows from `first_row` on. */
void imf_figure_paint(const imf_figure *figure, int first_row, const imf_picture *band);
/* Accepts NULL. */
void imf_figure_free(imf_figure *figure);

#endif
