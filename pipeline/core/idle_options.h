/* Warnings about options that were given but can have no effect. Those from presets get none, since
 * a preset serves many kinds of run. */
#ifndef IMF_PIPELINE_CORE_IDLE_OPTIONS_H
#define IMF_PIPELINE_CORE_IDLE_OPTIONS_H

#include "pipeline/core/run.h"

/* Those that lack, or are cancelled by, another option. */
void imf_warn_of_idle_options(imf_run *run);
/* Those that none of a radar job's output files uses. */
void imf_warn_of_options_idle_for(imf_run *run, imform_paths outputs);

#endif
