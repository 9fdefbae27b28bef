/* What other stages need to know of the gain stage. */
#ifndef IMF_PIPELINE_RAW_STAGES_GAIN_H
#define IMF_PIPELINE_RAW_STAGES_GAIN_H

#include "kernels/raw/gain/gain.h"
#include "pipeline/raw/stages/stage.h"

/* The gain that the file's gain table gives a grey of this level, averaged over the frame; 1 if no
 * table is applied. The level is that of balanced light, before any exposure. */
double imf_mean_table_gain(const imf_raw_setup *setup, double level);

/* For an active area that starts at `first` and is `length` pixels long. The nodes' origin and
 * spacing are fractions of that length. */
imf_node_axis imf_node_axis_of(double first, double length, double origin, double spacing,
                               int nodes);

#endif
