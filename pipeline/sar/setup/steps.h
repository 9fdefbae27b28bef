/* The steps of imf_radar_setup_open, in their order. */
#ifndef IMF_PIPELINE_SAR_SETUP_STEPS_H
#define IMF_PIPELINE_SAR_SETUP_STEPS_H

#include "pipeline/sar/setup/setup.h"

/* An axis as far as the user has given it. */
typedef struct {
    int given; /* how many numbers: none, a value, both ends, or those and a step */
    double low, high, step;
} imf_axis_request;

typedef struct {
    imf_vector low, high;
} imf_box;

#define IMF_EMPTY_BOX                                                                              \
    ((imf_box){{{INFINITY, INFINITY, INFINITY}}, {{-INFINITY, -INFINITY, -INFINITY}}})

static inline void imf_box_include(imf_box *box, imf_vector point) {
    for (int axis = 0; axis < 3; axis++) {
        box->low.at[axis] = fmin(box->low.at[axis], point.at[axis]);
        box->high.at[axis] = fmax(box->high.at[axis], point.at[axis]);
    }
}

imf_status imf_choose_beam(imf_radar_setup *setup, imf_task *task, imf_error *error);
/* Fills in the ends that the user left out. */
void imf_choose_extents(const imf_radar_setup *setup, const imform_options *options,
                        imf_axis_request axes[3]);
/* `box` holds the image's points, in its own coordinates. */
imf_status imf_set_beams(imf_radar_setup *setup, imf_task *task, imf_box box, imf_error *error);
/* Sets the layout's axes, with the steps that the user left out. */
void imf_choose_steps(imf_radar_setup *setup, const imform_options *options,
                      const imf_axis_request axes[3]);
imf_status imf_set_heights(imf_radar_setup *setup, imf_task *task, imf_error *error);
/* Sets setup->warp for a regular layout, and returns whether it keeps the accuracy. */
bool imf_fit_warp(imf_radar_setup *setup, double accuracy_db);
void imf_check_grid(const imf_radar_setup *setup, imf_task *task);
imf_status imf_set_windows(imf_radar_setup *setup, const imform_options *options, imf_error *error);

/* Leaves the beams NULL if the file's dwell holds every pulse throughout the box. */
imf_status imf_set_dwell(imf_radar_setup *setup, imf_task *task, imf_box box, imf_error *error);
/* In radians, from the echoes. */
imf_status imf_find_squint(const imf_radar_setup *setup, imf_task *task, double *squint,
                           imf_error *error);
/* The edges of a beam that nothing else describes, from the spacing of the pulses. */
void imf_usual_beam(const imf_aperture *aperture, double squint, double sines[2]);
imf_vector imf_heading_at(const imf_radar_setup *setup, size_t pulse);
/* The ground at height z that the beam sweeps between two ranges from the antenna. */
imf_box imf_footprint(const imf_radar_setup *setup, imf_look_side side, const double ranges[2],
                      double z);

/* The largest of 1, 1.25, 2, 2.5, 4, 5 and 8 times a power of ten that is at most `length`. */
double imf_round_length(double length);

#endif
