/* Collections whose antennas are given in Earth coordinates. */
#ifndef IMF_PIPELINE_SAR_SOURCES_ORBIT_H
#define IMF_PIPELINE_SAR_SOURCES_ORBIT_H

#include "pipeline/sar/sources/collection.h"
#include "pipeline/sar/sources/points.h"

/* From the antenna to the middle of the recorded swath, for samples in time. */
static inline double imf_middle_range(const imf_collection *collection) {
    return collection->first_range + (collection->swath[0] + collection->swath[1]) / 2;
}

/* Lays the image on the ellipsoid at `height`, with x along the track and its origin in the middle
 * of the swath, abeam of an antenna with this position and heading. It needs collection->side. */
imf_status imf_lay_beside_orbit(imf_collection *collection, imf_vector position, imf_vector heading,
                                double height, imf_error *error);

/* Whether the user's positions are Earth coordinates, by --position-frame or by their looks. */
bool imf_are_earth_fixed(const imf_points *points, imf_task *task);
/* Before a track is interpolated: brings its velocities to m/s, or drops them with a warning if
 * they do not suit the positions. */
void imf_check_velocities(imf_points *track, const imf_warnings *warnings);
/* Takes Earth-fixed positions, one for each pulse, to the image's frame. Without --origin, they
 * choose it. */
imf_status imf_leave_earth(imf_collection *collection, const imform_options *options,
                           imf_points *points, imf_error *error);

#endif
