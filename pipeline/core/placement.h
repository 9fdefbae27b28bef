/* The user's --device value: where each stage of a job is asked to run. */
#ifndef IMF_PIPELINE_CORE_PLACEMENT_H
#define IMF_PIPELINE_CORE_PLACEMENT_H

#include "pipeline/core/stage.h"

enum { IMF_MOST_GPUS = 1024 };

typedef enum { IMF_CPU, IMF_GPU, IMF_AUTO } imf_device;

static inline const char *imf_device_name(imf_device device) {
    return device == IMF_GPU ? "gpu" : device == IMF_CPU ? "cpu" : "auto";
}

typedef struct {
    const imf_job *job;
    imf_device general;                /* for the stages that are not named */
    imf_device stages[IMF_MAX_STAGES]; /* in the order of job->stages */
    bool named[IMF_MAX_STAGES];        /* whether --device names the stage */
    int gpu_index;                     /* a run uses one GPU */
} imf_placement;

imf_status imf_placement_parse(imf_placement *placement, const imf_job *job, const char *spec,
                               imf_error *error);
/* Whether any stage is asked to run on `device`. */
bool imf_placement_uses(const imf_placement *placement, imf_device device);
/* Whether --device holds STAGE=gpu. */
bool imf_placement_demands_gpu(const imf_placement *placement, const imf_stage *stage);
bool imf_same_placement(const imf_placement *a, const imf_placement *b);
/* Moves every stage that is left to `auto`. */
void imf_placement_resolve(imf_placement *placement, imf_device device);
/* A name that is no stage of the job gives the general device. */
imf_device imf_placement_named(const imf_placement *placement, const char *name);

static inline imf_device imf_placement_of(const imf_placement *placement, const imf_stage *stage) {
    return imf_placement_named(placement, stage->name);
}

/* Fails with a message that lists the job's stages, and suggests the nearest to `name`. */
imf_status imf_fail_unknown_stage(const imf_job *job, const char *name, imf_error *error);

#endif
