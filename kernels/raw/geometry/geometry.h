/* Resampling in linear light with a cubic filter: a lens's warp, a crop and a change of size, all
 * in one step. Positions count pixel centres. */
#ifndef IMF_KERNELS_RAW_GEOMETRY_GEOMETRY_H
#define IMF_KERNELS_RAW_GEOMETRY_GEOMETRY_H

#include "kernels/raw/color/color.h"

typedef struct {
    /* Before any warp, output pixel i lies at start + i * step in the input. Outside 0..last it
     * repeats the nearest pixel inside. */
    float start, step, last;
    float low, high; /* likewise, the first and last input pixels that are read */
    float reach;     /* of the filter: 2 * step, and at least 2 */
    float unit;      /* 2 / reach */
    int taps;        /* 2 * reach, rounded up */
} imf_axis;

/* As imf_warp in base/raw_frame.h, but in pixels. */
typedef struct {
    float centre_x, centre_y;
    float radius_x, radius_y, reciprocal_x, reciprocal_y; /* they differ unless pixels are square */
    float radial[4][4];                                   /* with 1 taken from the first term */
    float tangential[4][2], odd[4][2];
} imf_warp_constants;

typedef struct {
    imf_axis x, y;
    /* At a distance t below 1 the filter is near[0] + near[1] t^2 + near[2] t^3. With u = 2 - t it
     * goes on as far[0] u^2 + far[1] u^3. */
    float near[3], far[2];
    bool separable; /* it shrinks the picture, adds no rows, and does not warp it */
    bool warped;
    imf_warp_constants warp;
    /* Clipped colours are rebuilt first, as they cannot be told once they are mixed with others. */
    imf_highlights highlights;
} imf_geometry_constants;

IMF_BEGIN_C
/* The input window for an output window. */
imf_rect imf_geometry_source(const void *constants, imf_rect window);

/* Scratch holds a plane for each colour if highlights are pending. After those, a separable filter
 * needs one more on the CPU, and one for each colour on the GPU. */
IMF_SIMD_DECLARE(imf_raw_cpu_fn, imf_geometry);
IMF_RAW_GPU_KERNEL(imf_geometry_gpu);
IMF_END_C

#endif
