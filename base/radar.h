/* The geometry of a radar job: pulses, and the points to form an image at. Metres and hertz. */
#ifndef IMF_BASE_RADAR_H
#define IMF_BASE_RADAR_H

#include "base/types.h"

#define IMF_LIGHT_SPEED 299792458.0

/* A point x lies at d = (|tx - x| + |rx - x|) / 2 - ref for this pulse. */
typedef struct {
    double tx[3], rx[3];
    double ref;
    double f0, df; /* sample k is at frequency f0 + k df; unused for ready range profiles */
    double weight; /* window across pulses times the user's weight; 0 for an invalid pulse */
} imf_pulse;

/* Range-Doppler coupling of a pulse: the echo's envelope, but not its phase, lies at
 * d + dot(slope, u) - offset, where u is the unit vector from x to the middle of tx and rx. The
 * phase stays as it is at sample sample_count / 2. */
typedef struct {
    double slope[3], offset;
} imf_coupling;

/* A pulse adds to a point only if the direction from the middle of tx and rx to the point makes an
 * angle with `axis` whose cosine lies in [low, high]. With the flight direction as the axis this is
 * the fan beam of a stripmap radar; with the boresight and high = 1, a cone. */
typedef struct {
    double axis[3]; /* a unit vector */
    double low, high;
} imf_beam;

typedef struct {
    double first, step;
    size_t count;
} imf_axis;

IMF_INLINE double imf_axis_at(imf_axis axis, size_t index) {
    return axis.first + axis.step * (double)index;
}

/* Images are stored [z][y][x]. A list of voxels is one row: x.count points, and y.count and
 * z.count are 1. */
typedef struct {
    imf_axis x, y, z;
    const double *heights; /* NULL, or [y][x]: added to z */
    const double *voxels;  /* NULL, or [x.count][3]: the points, in place of the axes' values */
} imf_grid;

static inline size_t imf_grid_points(const imf_grid *grid) {
    return imf_size_mul(imf_size_mul(grid->x.count, grid->y.count), grid->z.count);
}

#endif
