/* The list of jobs, and the options that several of them share. */
#ifndef IMF_PIPELINE_CORE_JOBS_H
#define IMF_PIPELINE_CORE_JOBS_H

#include "imform/imform.h"
#include "pipeline/core/stage.h"

extern const imf_job imf_job_raw, imf_job_sar, imf_job_compare, imf_job_info, imf_job_simulate_raw,
    imf_job_simulate_sar, imf_job_bench;

/* NULL for a value that is not in the enumeration. */
const imf_job *imf_job_of(imform_job job);

extern const imf_param_group imf_params_cpu;       /* --threads, --isa */
extern const imf_param_group imf_params_device;    /* --device */
extern const imf_param_group imf_params_plan;      /* --no-fuse, --explain, --memory */
extern const imf_param_group imf_params_overwrite; /* --overwrite */
extern const imf_param_group imf_params_report;    /* --report, --quiet */
extern const imf_param_group imf_params_presets;   /* --preset, --save-preset */

#endif
