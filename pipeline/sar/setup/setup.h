/* From options and inputs to all that image formation needs: weighted echoes and a grid. */
#ifndef IMF_PIPELINE_SAR_SETUP_SETUP_H
#define IMF_PIPELINE_SAR_SETUP_SETUP_H

#include "pipeline/sar/setup/aperture.h"

extern const imf_param_group imf_params_grid, imf_params_weighting;

/* The beam of a radar on a track, along that track. */
typedef struct {
    bool limited;
    bool measured;   /* the squint was found from the samples */
    double squint;   /* radians ahead of square to the track */
    double sines[2]; /* of the same angle, for the edges */
} imf_fan;

/* Must stay where it is. Form `collection.echoes` on `grid`. */
typedef struct {
    imf_collection collection;
    imf_aperture aperture;
    imf_fan beam;
    imf_dwell dwell; /* what echoes.dwell points to */
    bool tight_plane;
    /* The image as the user sees it: its axes, and its heights or voxels. */
    imf_grid layout;
    bool volume;         /* z is a range */
    bool automatic[3];   /* the extent along each axis followed from the data */
    bool automatic_step; /* and so did the step along x and y */
    /* The same points in the same order, in the pulses' frame. It differs from `layout` only if the
     * image is warped, as one that follows the ellipsoid is: then it has `warp`, or if that is too
     * coarse for the accuracy, lists every point. */
    imf_grid grid;
    imf_scene_warp warp;
    imf_vector centre; /* of the points, in the pulses' frame */
    bool pulses_tapered;
    double *heights, *voxels, *warped; /* what the grids point to */
} imf_radar_setup;

/* Reads samples only to find a squint, and warns of a grid that will not give a true picture.
 * imf_radar_setup_close must follow, even after a failure. With `tight_plane` the image is a rigid
 * plane, and its automatic steps are 1.5 pixels to a resolution cell along each axis. */
imf_status imf_radar_setup_open(imf_radar_setup *setup, imf_task *task, imform_paths inputs,
                                bool tight_plane, imf_error *error);
/* Refuses an image that is to be held whole, and that this machine has no room for. */
imf_status imf_check_image_fits(const imf_radar_setup *setup, imf_error *error);
/* Accepts a zeroed scene. */
void imf_radar_setup_close(imf_radar_setup *setup);

/* The point with this index in the image's own coordinates. */
imf_vector imf_grid_point(const imf_grid *grid, size_t index);
/* For `imform info` and --explain: band, resolution, aperture, extent and grid. */
void imf_radar_setup_describe(const imf_radar_setup *setup, const imform_options *options,
                              imf_text *text);

#endif
