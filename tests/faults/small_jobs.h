/* Small jobs on generated files, run again and again while something in them is made to fail. */
#ifndef IMF_TESTS_FAULTS_SMALL_JOBS_H
#define IMF_TESTS_FAULTS_SMALL_JOBS_H

#include "imform/imform.h"
#include "tests/support/testing.h"

/* Names are relative to the test's directory, which holds in/chart.dng, other.dng, chart.png,
 * chart.tif, chart.jpg, echoes.cphd, and echoes.npy with echoes-positions.csv. Lists end in NULL.
 */
typedef struct {
    imform_job job;
    const char *inputs[3];
    const char *outputs[4];   /* under out/ */
    const char *settings[17]; /* names and values in turn */
    int ranks;                /* of a team of threads that shares the job; 0 for none */
} small_job;

typedef struct {
    imform_status status;
    imf_error error, warning; /* the last of each */
    imf_error note;           /* the last under the timing table */
    imf_error result;         /* its beginning */
} job_outcome;

/* Enters the test's directory, writes the inputs, and keeps a sound run's outputs. */
job_outcome small_job_prepare(const small_job *job);
/* All that a caller does, from creating the context to destroying it. Asserts nothing. */
job_outcome small_job_run(const small_job *job, const char *device);
/* Requires that whatever is in out/ is a sound run's, all of it if `complete`, and empties it.
 * out/report.json may differ, as it holds times, but must be whole. */
void small_job_check_outputs(bool complete, const char *occasion);
void small_job_discard_outputs(void);

#endif
