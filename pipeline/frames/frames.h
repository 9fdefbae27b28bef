/* The inside of an imform_plan: what it keeps from frame to frame, and the steps that both jobs'
 * frames share. */
#ifndef IMF_PIPELINE_FRAMES_FRAMES_H
#define IMF_PIPELINE_FRAMES_FRAMES_H

#include "kernels/intake/intake.h"
#include "pipeline/core/run_gpu.h"
#include "pipeline/core/view.h"
#include "pipeline/raw/batch/host_buffer.h"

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
    imf_host_buffer staged_input, staged_output; /* for arrays that cannot be used where they lie */
    uint32_t *gpu_peak;
    double frames;
    bool gpu_given_up;
};

imf_status imf_camera_frame_run(imform_plan *plan, imf_error *error);
void imf_camera_frames_drop(imform_plan *plan);
imf_status imf_radar_frame_run(imform_plan *plan, imf_error *error);
void imf_radar_frames_drop(imform_plan *plan);

/* Places the stages. `auto` starts a GPU once the frames so far would have repaid it. */
imf_status imf_frame_place(imform_plan *plan, double cpu_ms, double gpu_ms,
                           imf_placement *placement, imf_error *error);
bool imf_same_placement(const imf_placement *a, const imf_placement *b);

/* Copies the input array to the host, packed. */
imf_status imf_frame_stage_input(imform_plan *plan, imform_array *staged, imf_error *error);
/* Of numbers that lie in `view`; see IMF_PEAK_NOT_FINITE. */
imf_status imf_frame_peak(imform_plan *plan, const imform_array *view, imf_number_rows numbers,
                          uint32_t *peak, imf_error *error);
/* Makes the output array ready for a result of this type and shape. */
imf_status imf_frame_open_output(imform_plan *plan, const imform_array *result, imf_error *error);
/* Copies a packed result from the host to the output array. */
imf_status imf_frame_deliver(imform_plan *plan, const void *result, imf_error *error);

#endif
