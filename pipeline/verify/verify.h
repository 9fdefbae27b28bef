/* --verify: repeats a job's stages on the CPU's baseline path, and compares after each. The table
 * goes to the run's result and to the report. A stage beyond its tolerance is an IMF_ERROR_INPUT
 * that names it. Each job's part lies beside its stages. */
#ifndef IMF_PIPELINE_VERIFY_VERIFY_H
#define IMF_PIPELINE_VERIFY_VERIFY_H

#include "pipeline/core/stage.h"

extern const imf_param_group imf_params_verify;

#endif
