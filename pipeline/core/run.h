/* One job in progress: its settings, its devices and its record. Every public job function is
 * imf_run_begin, the work, and imf_run_end. All else here may be called from any thread. */
#ifndef IMF_PIPELINE_CORE_RUN_H
#define IMF_PIPELINE_CORE_RUN_H

#include <pthread.h>

#include "kernels/cpu/isa.h"
#include "kernels/cuda/range.h"
#include "pipeline/core/context.h"
#include "pipeline/core/host.h"
#include "pipeline/core/options.h"

/* The GPU's start, which runs on a thread of its own; see runtime/device.h. */
typedef struct {
    pthread_mutex_t lock;
    pthread_t thread;
    bool begun, joinable, recorded;
    /* In a team: whether the GPU's index is a local rank, which wraps around this machine's GPUs;
     * and the ranks that share the GPU, which until it has started are all on this machine. */
    bool by_local_rank;
    int sharers;
    _Atomic bool finished;
    double start_ms, end_ms;
    imf_status status;
    imf_error error;
} imf_gpu_start;

/* The first two items are the camera's dark and flat frames. */
enum {
    IMF_STORED_TRUST = 2,
    IMF_STORED_CURVE,
    IMF_STORED_LUT,
    IMF_STORED_FILTER,
    IMF_STORED_COUNT
};

/* What a job's stages make once and then share among its files. The run's end frees the items. */
typedef struct {
    pthread_mutex_t lock;
    void *items[IMF_STORED_COUNT];
} imf_run_store;

typedef struct {
    imform_context *context;
    const imform_options *options;
    imform_paths inputs;
    const imform_array *input_array; /* NULL, or what the one input's name stands for */
    imf_error error;                 /* for the thread that began the run */

    int threads;
    imf_isa isa;
    bool fuse;
    size_t memory;           /* the budget in bytes: --memory, else most of the machine's */
    imf_placement placement; /* as asked for, `auto` included */

    /* These are set from above, by cluster/, if other processes share the run. */
    int ranks, local_ranks; /* in all, and on this machine */
    struct imf_team *team;
    const struct imf_piece_delegate *piece_delegate; /* see sar/form/form.h */

    double start_ms;
    pthread_mutex_t lock; /* guards the report and the callbacks */
    double fraction;      /* the progress last reported */
    _Atomic bool cancelled;
    bool needs_gpu; /* an array of the caller's lies there, so nothing returns to the CPU */
    _Atomic bool gpu_given_up; /* by `auto`, after a failure */
    imf_gpu_start gpu_start;
    imf_run_store own_store, *store; /* the second may be that of a run which this one checks */
} imf_run;

/* imf_run_end must follow, even if this fails. `options` must have been created for `job`. */
imf_status imf_run_begin(imf_run *run, imform_context *context, const imf_job *job,
                         const imform_options *options, imform_paths inputs);
/* The same for a run that has ended and whose options have not changed. It keeps the limits. */
imf_status imf_run_begin_again(imf_run *run, imform_paths inputs);
/* Waits for the thread that starts the GPU, if there is one. */
void imf_run_join_gpu_start(imf_run *run);
/* Writes the reports. Returns `status`, or IMFORM_ERROR_INPUT if it is IMF_OK but a file failed. */
imform_status imf_run_end(imf_run *run, imf_status status);

/* Where a job writes its answer: a plan, a description, a comparison. */
static inline imf_text *imf_run_result(imf_run *run) {
    return &run->context->result;
}

/* Refuses an output named outright that is an input, or is there without --overwrite. Clears
 * what killed runs left beside it. */
imf_status imf_run_check_output(const imf_run *run, const char *path, imf_error *error);
/* Returns IMF_CANCELLED once the caller has asked to stop. */
imf_status imf_run_progress(imf_run *run, double fraction, imf_error *error);
/* The same, without moving the progress. */
imf_status imf_run_poll(imf_run *run, imf_error *error);
/* A line under the timing table. */
void imf_run_note(imf_run *run, const char *format, ...) IMF_PRINTF(2, 3);
/* Tells the caller at once what the run is about to do. The text must be the library's own. */
void imf_run_announce(imf_run *run, const char *text);
/* A warning about the whole run, which --quiet does not hide. */
void imf_run_warn(imf_run *run, const char *format, ...) IMF_PRINTF(2, 3);

/* One file of a run; a radar job is one. */
typedef struct {
    imf_run *run;
    imf_file_report *report;
} imf_task;

/* Adds the file's entry to the report, so call it in sorted input order. `output` may be NULL. */
imf_status imf_task_add(imf_task *task, imf_run *run, const char *input, const char *output,
                        imf_error *error);
/* Records the outcome, and tells the caller of a failure. The input's name is put before the
 * message unless the message starts with it. */
void imf_task_finish(const imf_task *task, imf_status status, const imf_error *error);
void imf_task_skip(const imf_task *task);
/* For imf_warn. It points to `task`. A warning given twice is kept once. */
imf_warnings imf_task_warnings(imf_task *task);
/* Adds a field to the file's entry in the JSON report, and takes over `value`. */
void imf_task_detail(const imf_task *task, const char *key, json_t *value);

/* A piece of work to be added to a row of the report. */
typedef struct {
    const char *name;
    double amount;
    const char *unit; /* see imf_row */
} imf_work;

/* Records work that ran for `ms` from `start_ms`, a reading of imf_now_ms. */
void imf_task_record(const imf_task *task, imf_work work, imf_device device, double start_ms,
                     double ms);

/* Records CPU work that began at `start_ms` and has just ended. */
static inline void imf_task_record_cpu(const imf_task *task, imf_work work, double start_ms) {
    imf_task_record(task, work, IMF_CPU, start_ms, imf_now_ms() - start_ms);
}

#endif
