/* The descriptor of a radar stage after `read`; see docs/stages.md. */
#ifndef IMF_PIPELINE_SAR_FORM_STAGE_H
#define IMF_PIPELINE_SAR_FORM_STAGE_H

#include "pipeline/sar/design/step.h"

struct imf_radar_job;

typedef imf_status imf_radar_stage_fn(struct imf_radar_job *job, imf_error *error);

/* Any entry may be NULL. */
typedef struct {
    imf_stage stage;
    /* Checks its options once the geometry is known, before any samples are read. */
    imf_radar_stage_fn *prepare;
    /* Whether it has work to do. NULL means that it has if its `samples` kernel is wanted, or if it
     * has none. */
    bool (*has_work)(const struct imf_radar_job *job);
    /* Adds its lines to --explain. */
    imf_radar_stage_fn *explain;
    /* The work of a stage that changes samples, inside every pass over the pulses. */
    const imf_pulse_kernel *samples;
    /* The work of a stage that makes the image, or changes it. One that changes it sets the job's
     * `holds_image` when it is prepared. */
    imf_radar_stage_fn *run;
} imf_radar_stage;

/* Stage number `index` of the radar job, from 1 on. */
static inline const imf_radar_stage *imf_radar_stage_at(const imf_job *job, int index) {
    return (const imf_radar_stage *)job->stages[index];
}

#endif
