/* What outlives a job. */
#ifndef IMF_PIPELINE_CORE_CONTEXT_H
#define IMF_PIPELINE_CORE_CONTEXT_H

#include "imform/imform.h"
#include "kernels/cuda/gpu.h"
#include "pipeline/core/report.h"

struct imform_context {
    imform_message_fn *on_message;
    void *message_user;
    imform_notice_fn *on_notice;
    void *notice_user;
    imform_progress_fn *on_progress;
    void *progress_user;

    _Atomic bool cancelled; /* by imform_context_cancel */

    bool gpu_started; /* so a later job's `auto` need not count the start again */
    imf_gpu gpu;
    struct imf_worker_pool *workers; /* NULL unless LibRaw is to run in other processes */
    const struct imform_team *team;  /* NULL unless jobs are shared with other processes */

    imf_report report;
    imf_text error, result;
    imf_text rendered; /* the table or report last asked for */
};

/* Drops the outcome of the last job. */
void imf_context_clear(imform_context *context);

#endif
