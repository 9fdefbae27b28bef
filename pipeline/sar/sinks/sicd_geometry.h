/* What SICD has to say about an image: how it lies, its spectrum, and the track that formed it. */
#ifndef IMF_PIPELINE_SAR_SINKS_SICD_GEOMETRY_H
#define IMF_PIPELINE_SAR_SINKS_SICD_GEOMETRY_H

#include "io/radar/sicd.h"
#include "pipeline/sar/setup/setup.h"

/* SICD's rows lead away from the radar, so they and its columns may each be either of the grid's
 * axes, in either direction. */
typedef struct {
    int axis[2]; /* 0 for x and 1 for y; for the rows and for the columns */
    bool reversed[2];
} imf_sicd_turn;

/* Refuses an image that SICD cannot describe, and warns of one that its checkers will not pass. */
imf_status imf_sicd_of(const imf_radar_setup *setup, const imf_task *task, imf_sicd *sicd,
                       imf_sicd_turn *turn, imf_error *error);

#endif
