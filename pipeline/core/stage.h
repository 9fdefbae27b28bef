/* What the planner, the options and the reports know about a stage and a job.
 *
 * Each job's own descriptor starts with an imf_stage and adds `prepare` and the CPU and GPU
 * entries, whose types differ between pictures and radar data. */
#ifndef IMF_PIPELINE_CORE_STAGE_H
#define IMF_PIPELINE_CORE_STAGE_H

#include "pipeline/core/param.h"

enum { IMF_MAX_STAGES = 16 };

typedef struct {
    const char *name;
    const char *input, *output; /* the kinds of data, as --explain names them */
    const imf_param *params;    /* may be NULL */
    bool host_only;             /* it reads or writes files, and so has no GPU version */
    bool by_format; /* it reads or writes files, and has GPU versions for some formats */
    /* The largest difference between devices, as a fraction of full scale for pictures and of the
     * root-mean-square value for complex data. */
    double tolerance;
} imf_stage;

/* Options that belong to no stage. */
typedef struct {
    const char *name;
    const imf_param *params;
} imf_param_group;

typedef struct {
    const char *name;
    const imf_stage *stages[IMF_MAX_STAGES + 1]; /* in the order that they run, then NULL */
    const imf_param_group *groups[16];           /* then NULL */
} imf_job;

#endif
