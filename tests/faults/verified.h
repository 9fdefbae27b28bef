/* Runs a job with --verify through the public interface, and checks what it blames. */
#ifndef IMF_TESTS_FAULTS_VERIFIED_H
#define IMF_TESTS_FAULTS_VERIFIED_H

#include "imform/imform.h"
#include "tests/support/testing.h"

/* `settings` are names and values in turn, and then NULL. With a NULL `culprit` the job must pass.
 * Skips the test on a processor that has only the baseline path. */
void require_verify_blames(imform_job job, const char *input, const char *const *settings,
                           const char *culprit);

#endif
