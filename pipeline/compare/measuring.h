/* The measure stage, on the device that it is placed on. */
#ifndef IMF_PIPELINE_COMPARE_MEASURING_H
#define IMF_PIPELINE_COMPARE_MEASURING_H

#include "kernels/compare/measure.h"
#include "pipeline/core/run.h"

/* Roughly what a pair costs on one core, and on a GPU with its copies, for `auto`. */
void imf_measuring_estimate(const imf_pair *pair, double *core_ms, double *gpu_ms);

/* Measures a pair in host memory, fills one entry of `tiles` a tile, and records the times. */
imf_status imf_measuring_run(const imf_task *task, const imf_pair *pair, imf_device device,
                             int threads, imf_measures *tiles, imf_error *error);

#endif
