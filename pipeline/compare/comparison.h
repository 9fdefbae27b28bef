/* The stages of `imform compare`, run for one pair of files. */
#ifndef IMF_PIPELINE_COMPARE_COMPARISON_H
#define IMF_PIPELINE_COMPARE_COMPARISON_H

#include "pipeline/compare/figures.h"
#include "pipeline/core/run.h"

extern const imf_stage imf_stage_measure;

typedef struct {
    int threads;
    size_t pair_count;    /* of the whole run, for `auto` */
    const char *map_path; /* NULL for no difference map */
    bool map_if_identical;
} imf_comparison_settings;

/* `figures` come unmeasured, with both paths. `*bytes` gets the memory that the pair took. */
imf_status imf_comparison_run(imf_task *task, const imf_comparison_settings *settings,
                              imf_figures *figures, size_t *bytes, imf_error *error);

#endif
