/* The geometry of a radar job: pulses, and the points to form an image at. Metres and hertz. */
#ifndef IMF_BASE_RADAR_H
#define IMF_BASE_RADAR_H

#include "base/polynomial.h"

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

/* With beams, each point has its own aperture. A pulse's place in it runs from -1 to 1, and beyond
 * that the pulse adds nothing to the point.
 *
 * The place follows the cosine, from `low` to `high`, of the angle between `axis` and the direction
 * from the middle of tx and rx to the point. With the flight direction as the axis this is the fan
 * beam of a stripmap radar; with the boresight and high = 1, a cone. Under a dwell it follows the
 * time instead. */
typedef struct {
    double axis[3]; /* a unit vector */
    double low, high;
    double time; /* seconds */
} imf_beam;

/* When a point is seen, as polynomials in its x and y in the pulses' frame. A pulse's place is
 * 2 (time - centre) / duration. A point whose duration is not positive is never seen. */
typedef struct {
    imf_polynomial centre, duration;
} imf_dwell;

enum { IMF_MOST_TAPER_TERMS = 16 };

/* A window over each point's own aperture: at place u, the sum of terms[m] cos(pi m u). It is
 * positive, and terms[0] is 1. A count of 0 means that there is none. */
typedef struct {
    int count;
    double terms[IMF_MOST_TAPER_TERMS];
} imf_taper;

/* A grid's x, y and z stand for the point surface(x, y) + z up(x, y) of the pulses' frame. */
typedef struct {
    imf_polynomial surface[3], up[3];
} imf_scene_warp;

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
    const imf_scene_warp
        *warp; /* NULL if the axes are those of the pulses' frame, and for a list */
} imf_grid;

/* Takes a point from the grid's coordinates to the pulses' frame. */
IMF_INLINE void imf_grid_warp(const imf_grid *grid, double at[3]) {
    const double x = at[0], y = at[1], z = at[2];
    for (int axis = 0; grid->warp && axis < 3; axis++)
        at[axis] = imf_polynomial_at(&grid->warp->surface[axis], x, y) +
                   z * imf_polynomial_at(&grid->warp->up[axis], x, y);
}

static inline size_t imf_grid_points(const imf_grid *grid) {
    return imf_size_mul(imf_size_mul(grid->x.count, grid->y.count), grid->z.count);
}

#endif
