/* The planner: places a straight list of stages, and then fuses neighbours on one device. Fusion
 * never moves a stage. Data is copied wherever two neighbouring groups differ in device. */
#ifndef IMF_PIPELINE_CORE_SCHEDULE_H
#define IMF_PIPELINE_CORE_SCHEDULE_H

#include "pipeline/core/placement.h"
#include "pipeline/core/text.h"

enum { IMF_ROW_NAME_SIZE = 96 };

typedef struct {
    int first, count; /* positions in the plan's stages */
    imf_device device;
    bool ends_on_host;            /* Its output is copied to the host, whatever follows it. */
    char name[IMF_ROW_NAME_SIZE]; /* its stages' names, joined by + */
} imf_group;

typedef struct {
    const imf_stage *stages[IMF_MAX_STAGES]; /* those with work to do */
    int stage_count;
    imf_group groups[IMF_MAX_STAGES];
    int group_count;
} imf_schedule;

/* Whether an executor can run `count` stages from position `first` as one pass on `device`. */
typedef bool imf_can_fuse_fn(const imf_schedule *schedule, int first, int count, imf_device device,
                             const void *executor);

/* Fills in the groups of a plan whose stages are set. `placement` must have no `auto` left. With a
 * NULL `can_fuse`, every stage is a group of its own. */
void imf_schedule_group(imf_schedule *schedule, const imf_placement *placement,
                        imf_can_fuse_fn *can_fuse, const void *executor);
/* These extend a schedule by a stage that is a group of its own, or by another schedule. */
void imf_schedule_add(imf_schedule *schedule, const imf_stage *stage, imf_device device);
void imf_schedule_append(imf_schedule *schedule, const imf_schedule *more);
bool imf_schedule_uses_gpu(const imf_schedule *schedule);
/* One line for each group and each copy, for --explain. */
void imf_schedule_describe(const imf_schedule *schedule, imf_text *text);

#endif
