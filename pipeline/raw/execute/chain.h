/* The stages that one frame passes through, prepared and planned, and the windows that they need.
 */
#ifndef IMF_PIPELINE_RAW_EXECUTE_CHAIN_H
#define IMF_PIPELINE_RAW_EXECUTE_CHAIN_H

#include "pipeline/raw/execute/developer.h"
#include "pipeline/raw/stages/stage.h"

/* Starts zeroed. */
typedef struct {
    imf_task *task;
    const imf_raw_frame *frame;
    imf_raw_step steps[IMF_MAX_STAGES]; /* those of plan.stages */
    imf_schedule schedule;
    imf_rect area; /* the picture, in the last step's coordinates */
    int turn;      /* the EXIF orientation that storing undoes */
    imf_picture_format format;
    bool samples_on_gpu;
    void *kept[IMF_MAX_STAGES]; /* in the order of the job's stages */
} imf_chain;

imf_status imf_chain_prepare(imf_chain *chain, imf_task *task, const imf_raw_frame *frame,
                             const imf_develop_settings *settings, imf_error *error);
void imf_chain_free(imf_chain *chain);

static inline int imf_group_last(const imf_group *group) {
    return group->first + group->count - 1;
}

static inline bool imf_group_ends_chain(const imf_chain *chain, const imf_group *group) {
    return group->first + group->count == chain->schedule.stage_count;
}

typedef struct {
    imf_rect in[IMF_MAX_STAGES], out[IMF_MAX_STAGES];
} imf_windows;

/* Fills in the windows of the steps from `first` to `last`, so that the last covers `wanted`. */
void imf_chain_windows(const imf_chain *chain, int first, int last, imf_rect wanted,
                       imf_windows *windows);

/* The samples that the first step reads for its input window, where they lie on the host. */
imf_raw_samples imf_chain_samples(const imf_chain *chain, imf_rect window);

/* A kernel's scratch for an input window. `data` may be NULL. */
static inline imf_planes imf_scratch_over(void *data, imf_scratch scratch, imf_rect window) {
    window.height = scratch.rows ? scratch.rows : window.height;
    return imf_planes_over(data, window, scratch.planes);
}

static inline size_t imf_window_bytes(imf_rect window, int planes) {
    const imf_planes sized = imf_planes_over(NULL, window, planes);
    return imf_planes_bytes(&sized);
}

static inline size_t imf_scratch_bytes(imf_scratch scratch, imf_rect window) {
    const imf_planes sized = imf_scratch_over(NULL, scratch, window);
    return imf_planes_bytes(&sized);
}

/* Where a part of the upright picture lies among the last step's pixels, and the reverse. */
imf_rect imf_chain_unturned(const imf_chain *chain, imf_rect part);
imf_rect imf_chain_turned(const imf_chain *chain, imf_rect window);
/* Stores `window` turned upright, in rows that start at `data`. */
imf_destination imf_chain_destination(const imf_chain *chain, imf_rect window, void *data,
                                      size_t stride);

static inline size_t imf_chain_pixel_size(const imf_chain *chain) {
    return chain->format.channels * imf_sample_size(chain->format.type);
}

#endif
