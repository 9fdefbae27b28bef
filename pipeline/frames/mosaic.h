/* A plan's input as a raw frame. A mosaic is used where it lies, if the stages can read it there.
 */
#ifndef IMF_PIPELINE_FRAMES_MOSAIC_H
#define IMF_PIPELINE_FRAMES_MOSAIC_H

#include "pipeline/frames/frames.h"
#include "pipeline/raw/develop/pipeline.h"

/* Starts zeroed, and keeps its buffers. */
typedef struct {
    imf_raw_pipeline pipeline;
    imf_frame_input input;
    imf_frame_job job;
    imf_warnings warnings;
    imf_buffer widened; /* on the GPU */
    bool range_checked;
} imf_mosaic;

/* Opens the job's input, or fills in its frame. With `on_host`, its samples are never left on a
 * GPU. */
imf_status imf_mosaic_take(imf_mosaic *mosaic, imform_plan *plan, bool on_host, imf_error *error);
void imf_mosaic_free(imf_mosaic *mosaic);

#endif
