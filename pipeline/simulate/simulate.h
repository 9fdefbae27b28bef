/* The scenes behind imform_simulate. Each reports into run->error. */
#ifndef IMF_PIPELINE_SIMULATE_SIMULATE_H
#define IMF_PIPELINE_SIMULATE_SIMULATE_H

#include "pipeline/core/run.h"

imf_status imf_simulate_raw(imf_run *run, const char *output);
imf_status imf_simulate_sar(imf_run *run, const char *output);

#endif
