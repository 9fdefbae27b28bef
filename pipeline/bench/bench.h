/* `imform bench`: what its suites share. A suite is a function in the list in bench.c. */
#ifndef IMF_PIPELINE_BENCH_BENCH_H
#define IMF_PIPELINE_BENCH_BENCH_H

#include "pipeline/core/run.h"

typedef struct {
    const char *name; /* such as "sar/far/look-45" */
    imf_device device;
    int threads;   /* on the CPU */
    double ms;     /* the median */
    double amount; /* of work in that time, in `unit`s as in imf_row */
    const char *unit;
    double error;           /* against an independent or a more exact result */
    const char *error_unit; /* such as "dB" or "levels"; NULL if there is no error to state */
    double ratio;           /* this rate over that of `versus`, unless that names a time */
    const char *versus;     /* NULL if there is no baseline */
} imf_bench_result;

typedef struct {
    imf_run *run;
    imf_task task;
    bool uses_cpu;
    const imf_gpu_stream *stream; /* NULL if no GPU is to be measured */
    bool quick;                   /* small sizes, which show only that the cases work */
    int repeats;
    bool matched; /* some case was wanted */
    json_t *results;
} imf_bench;

/* Whether to run a case: --case chooses, and --list prints the name instead. */
bool imf_bench_wants(imf_bench *bench, const char *name);

enum { IMF_BENCH_MOST_REPEATS = 1000 };

/* Sorts the times. */
double imf_bench_median(double *times, int count);

typedef imf_status imf_bench_fn(void *argument, imf_error *error);

/* The median time of `work`, after one run to warm up. With a `stream`, it is the time of what
 * `work` queues there, by CUDA events. */
imf_status imf_bench_time(imf_bench *bench, const imf_gpu_stream *stream, imf_bench_fn *work,
                          void *argument, double *ms, imf_error *error);
void imf_bench_add(imf_bench *bench, const imf_bench_result *result);

/* Measures a job on the run's inputs, in place of the suites. */
imf_status imf_bench_files(imf_bench *bench, imform_job job, imf_error *error);

/* The suites. */
imf_status imf_bench_decoding(imf_bench *bench, imf_error *error);
imf_status imf_bench_camera(imf_bench *bench, imf_error *error);
imf_status imf_bench_radar(imf_bench *bench, imf_error *error);
imf_status imf_bench_factorized(imf_bench *bench, imf_error *error);
imf_status imf_bench_autofocus(imf_bench *bench, imf_error *error);

#endif
