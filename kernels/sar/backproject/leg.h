/* The way from an antenna to a point, in float64. */
#ifndef IMF_KERNELS_SAR_LEG_H
#define IMF_KERNELS_SAR_LEG_H

#include "kernels/sar/backproject/exact.h"

typedef struct {
    double length, inverse, unit[3];
} imf_leg;

IMF_INLINE double imf_dot3(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* On a GPU one reciprocal root takes a third of the float64 work of a root and a division. */
IMF_INLINE imf_leg imf_leg_to(const double antenna[3], const double point[3]) {
    const double way[3] = {point[0] - antenna[0], point[1] - antenna[1], point[2] - antenna[2]};
    const double squared = 1e-60 + way[0] * way[0] + way[1] * way[1] + way[2] * way[2];
    imf_leg leg;
#ifdef __CUDA_ARCH__
    leg.inverse = rsqrt(squared);
    leg.length = squared * leg.inverse;
#else
    leg.length = sqrt(squared);
    leg.inverse = 1 / leg.length;
#endif
    for (int axis = 0; axis < 3; axis++)
        leg.unit[axis] = way[axis] * leg.inverse;
    return leg;
}

/* From the middle of a pulse's antennas. */
IMF_INLINE imf_leg imf_middle_leg(const imf_pulse *pulse, const double point[3]) {
    const double middle[3] = {(pulse->tx[0] + pulse->rx[0]) / 2, (pulse->tx[1] + pulse->rx[1]) / 2,
                              (pulse->tx[2] + pulse->rx[2]) / 2};
    return imf_leg_to(middle, point);
}

#endif
