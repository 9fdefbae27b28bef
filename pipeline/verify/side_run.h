/* A run beside the real one, with its options and its GPU but a record of its own, so that repeated
 * work neither reaches the report nor warns twice. */
#ifndef IMF_PIPELINE_VERIFY_SIDE_RUN_H
#define IMF_PIPELINE_VERIFY_SIDE_RUN_H

#include "pipeline/core/run.h"

/* Must stay where it is. */
typedef struct {
    imform_context context;
    imf_run run;
    imf_task task;
    imf_placement placement;
} imf_side_run;

/* The ways in which stages are run. */
typedef enum { IMF_PATH_CHOSEN, IMF_PATH_BASELINE, IMF_PATH_BEST_CPU, IMF_PATH_COUNT } imf_path;

/* `chosen` has no `auto` left. imf_side_run_end must follow, even if this fails. */
imf_status imf_side_run_begin(imf_side_run *side, imf_run *real, const imf_placement *chosen,
                              imf_path path, imf_error *error);
/* Accepts a zeroed one. */
void imf_side_run_end(imf_side_run *side);

/* The path whose times are also the best CPU path's; IMF_PATH_BEST_CPU if it must be run itself. */
imf_path imf_best_cpu_path(const imf_run *real, const imf_placement *chosen);

/* The time on a task's rows of one name; for NULL, on all but the GPU's start. */
double imf_task_ms(const imf_task *task, const char *name);

#endif
