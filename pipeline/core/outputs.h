/* Checks on the names of outputs, beside imf_run_check_output. Their failures are usage errors. */
#ifndef IMF_PIPELINE_CORE_OUTPUTS_H
#define IMF_PIPELINE_CORE_OUTPUTS_H

#include "pipeline/core/run.h"

/* Refuses two names that lead to one file, however they are spelled, and warns of options that none
 * of the outputs uses. */
imf_status imf_run_check_output_list(imf_run *run, imform_paths outputs, imf_error *error);
/* Refuses a name that leads where an option such as --report writes. `path` may be that option's
 * own text, as imf_option_text gives it. */
imf_status imf_check_written_once(const imform_options *options, const char *path,
                                  imf_error *error);
/* A report replaces an earlier report without --overwrite, and nothing else even with it. */
imf_status imf_run_check_report(const imf_run *run, const char *path, imf_error *error);

#endif
