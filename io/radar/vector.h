/* Points and directions in space. */
#ifndef IMF_IO_RADAR_VECTOR_H
#define IMF_IO_RADAR_VECTOR_H

#include <math.h>

#include "base/types.h"

#define IMF_DEGREE (IMF_PI / 180)

typedef struct {
    double at[3];
} imf_vector;

static inline imf_vector imf_vector_of(const double *xyz) {
    return (imf_vector){{xyz[0], xyz[1], xyz[2]}};
}

static inline void imf_vector_store(double *xyz, imf_vector v) {
    for (int axis = 0; axis < 3; axis++)
        xyz[axis] = v.at[axis];
}

static inline imf_vector imf_scaled(imf_vector v, double factor) {
    return (imf_vector){{v.at[0] * factor, v.at[1] * factor, v.at[2] * factor}};
}

/* from + distance * direction */
static inline imf_vector imf_moved(imf_vector from, imf_vector direction, double distance) {
    for (int axis = 0; axis < 3; axis++)
        from.at[axis] += distance * direction.at[axis];
    return from;
}

static inline imf_vector imf_minus(imf_vector a, imf_vector b) {
    return imf_moved(a, b, -1);
}

static inline imf_vector imf_midway(imf_vector a, imf_vector b) {
    return imf_scaled(imf_moved(a, b, 1), 0.5);
}

static inline double imf_dot(imf_vector a, imf_vector b) {
    return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

static inline imf_vector imf_cross(imf_vector a, imf_vector b) {
    return (imf_vector){{a.at[1] * b.at[2] - a.at[2] * b.at[1],
                         a.at[2] * b.at[0] - a.at[0] * b.at[2],
                         a.at[0] * b.at[1] - a.at[1] * b.at[0]}};
}

static inline double imf_length(imf_vector v) {
    return sqrt(imf_dot(v, v));
}

static inline double imf_distance(imf_vector a, imf_vector b) {
    return imf_length(imf_minus(a, b));
}

/* The zero vector stays zero. */
static inline imf_vector imf_unit(imf_vector v) {
    const double length = imf_length(v);
    return length > 0 ? imf_scaled(v, 1 / length) : v;
}

#endif
