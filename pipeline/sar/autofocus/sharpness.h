/* How sharp an image is, and where its bright points are. */
#ifndef IMF_PIPELINE_SAR_AUTOFOCUS_SHARPNESS_H
#define IMF_PIPELINE_SAR_AUTOFOCUS_SHARPNESS_H

#include "kernels/sar/autofocus/chips.h"
#include "pipeline/core/run.h"

typedef struct {
    double entropy; /* -sum q ln q, where q is each pixel's share of the energy; NaN if blank */
    double power_squared, peak; /* the sum of the squared powers, and the largest magnitude */
    /* Bright pixels that lie apart, the brightest first. */
    double points[IMF_MOST_CHIP_POINTS][3];
    int point_count;
} imf_sharpness;

imf_status imf_measure_sharpness(const imf_run *run, const imf_grid *grid, const imf_complex *image,
                                 imf_sharpness *sharpness, imf_error *error);

#endif
