/* Lists of points, from arrays and from tables: trajectories and voxels. */
#ifndef IMF_PIPELINE_SAR_SOURCES_POINTS_H
#define IMF_PIPELINE_SAR_SOURCES_POINTS_H

#include <math.h>

#include "base/radar.h"
#include "io/radar/track_table.h"
#include "pipeline/core/options.h"

/* From `first` towards `last`, which is included if a step lands on it. */
static inline imf_axis imf_axis_between(double first, double last, double step) {
    const double rounding = 0x1p-50 * fmax(fabs(first), fabs(last)) / fabs(step);
    const double steps = floor((last - first) / step + 1e-6 + fmin(rounding, 0.1));
    return (imf_axis){first, step, steps < 0x1p60 ? (size_t)steps + 1 : (size_t)1 << 60};
}

/* The metres in --position-unit. */
static inline double imf_position_unit(const imform_options *options) {
    return (const double[]){1, 1e-2, 1e-3}[imf_option_integer(options, "position-unit")];
}

/* Reads [n, 3], [rows, columns, 3], [3, n], a timed [n, 4] with the time first, the same with
 * velocities as [n, 7], the other shapes
 * that the request allows, or a table. Every
 * point is finite. imf_points_free must follow, even after a failure. */
imf_status imf_points_load(const imform_options *options, const char *name,
                           const imf_point_request *request, imf_points *points, imf_error *error);
/* Replaces a timed track by its positions at `times`, on cubics through four neighbours. With
 * velocities, or on an orbit, the polynomials are of order 7. */
imf_status imf_points_interpolate(imf_points *points, const double *times, size_t count,
                                  imf_error *error);

#endif
