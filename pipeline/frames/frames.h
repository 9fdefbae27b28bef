/* The inside of an imform_plan: what it keeps from frame to frame, and the steps that both jobs'
 * frames share. */
#ifndef IMF_PIPELINE_FRAMES_FRAMES_H
#define IMF_PIPELINE_FRAMES_FRAMES_H

#include "pipeline/runtime/arrays.h"

struct imform_plan {
    imform_context *context;
    const imform_options *options;
    imform_allocate_fn *allocate;
    void *allocate_user;

    /* Of the frame in hand. Kept executors point to the run and the task. */
    imf_run run;
    imf_task task;
    imform_input input;
    imform_output output;
    bool allocated; /* the library made the output's memory */

    /* These last while the options and the GPU stay the same. */
    bool begun;
    uint64_t revision;
    int gpu_index;
    imf_run_store store;
    struct imf_camera_frames *camera;
    struct imf_radar_frames *radar;
    imf_buffer staged_input, staged_output; /* for arrays that cannot be used where they lie */
    imf_buffer peak_scratch;
    double frames; /* so far; `auto` starts a GPU once they would have repaid it */
    bool gpu_given_up;
};

imf_status imf_camera_frame_run(imform_plan *plan, imf_error *error);
void imf_camera_frames_drop(imform_plan *plan);
imf_status imf_radar_frame_run(imform_plan *plan, imf_error *error);
void imf_radar_frames_drop(imform_plan *plan);

/* Copies the input array to the host, packed. */
imf_status imf_frame_stage_input(imform_plan *plan, imform_array *staged, imf_error *error);
/* Makes the output array ready for a result of this type and shape. */
imf_status imf_frame_open_output(imform_plan *plan, const imform_array *result, imf_error *error);
/* Copies a packed result from the host to the output array. */
imf_status imf_frame_deliver(imform_plan *plan, const void *result, imf_error *error);

#endif
