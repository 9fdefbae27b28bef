/* Runs the camera stages from linearize to sharpen, on the devices that they are placed on. A
 * developer belongs to one thread, and keeps its buffers and streams from frame to frame. */
#ifndef IMF_PIPELINE_RAW_EXECUTE_DEVELOPER_H
#define IMF_PIPELINE_RAW_EXECUTE_DEVELOPER_H

#include "base/raw_frame.h"
#include "io/colour_space.h"
#include "pipeline/core/run.h"
#include "pipeline/runtime/buffer.h"

typedef struct imf_developer imf_developer;

typedef struct {
    imf_placement placement; /* with no `auto` left */
    int threads;
    size_t memory;          /* bytes for its own buffers, on each device */
    imf_sample_type output; /* the type of the picture's samples */
    /* A tap: NULL, or the stage of the job whose output is to be the picture, with a channel for
     * each of its planes. Linear values in float samples are not clamped. */
    const imf_stage *last_stage;
    bool baseline; /* the CPU uses no instruction set above the baseline, whatever the run's is */
    /* The samples lie on the GPU as imf_gpu_samples_at lays them out, and so need no copy. */
    bool samples_on_gpu;
} imf_develop_settings;

imf_status imf_developer_create(imf_developer **developer, imf_run *run, imf_error *error);
/* Accepts NULL. */
void imf_developer_destroy(imf_developer *developer);

/* Prepares and plans the stages for a frame, and tells what picture will come of it. The frame and
 * the task must last until its rows are made. */
imf_status imf_developer_begin(imf_developer *developer, imf_task *task, const imf_raw_frame *frame,
                               const imf_develop_settings *settings, imf_picture_format *format,
                               imf_error *error);
/* Goes on with other samples in the same frame, and keeps all that was prepared for it. Not if
 * imf_options_analyse_frames. */
void imf_developer_begin_again(imf_developer *developer);
/* Fills `band` with the picture's rows from `first_row` on, and records the times. The pixels do
 * not depend on how the picture is cut into bands. The band may be on the GPU if the last stage is,
 * and the frame's samples if the first is and nothing analyses them. */
imf_status imf_developer_rows(imf_developer *developer, int first_row, const imf_picture *band,
                              imf_error *error);
/* The same for a band that stays on the GPU, where the last stage must be. This sets the band's
 * data and stride: to rows that the developer holds, or else to a copy in `room`. */
imf_status imf_developer_rows_on_gpu(imf_developer *developer, int first_row, imf_picture *band,
                                     imf_buffer *room, imf_error *error);
/* The stages of the frame last begun that have work to do, and their groups. */
const imf_schedule *imf_developer_schedule(const imf_developer *developer);
/* For --explain: the memory that the frame last begun needs. */
void imf_developer_describe(const imf_developer *developer, imf_text *text);

/* Lays a frame's samples out for the GPU's kernels, in `stride * height` bytes from `data` on. */
imf_picture imf_gpu_samples_at(const imf_raw_info *info, void *data);

/* Roughly what a frame's kernels cost, for `auto`: on one CPU core, and on a GPU with its copies.
 */
void imf_develop_estimate(const imf_run *run, const imf_raw_info *info, imf_sample_type output,
                          double *core_ms, double *gpu_ms);

#endif
