/* Takes a batch's files, one at a time, from decoding to encoding. */
#ifndef IMF_PIPELINE_RAW_BATCH_RUNNER_H
#define IMF_PIPELINE_RAW_BATCH_RUNNER_H

#include "pipeline/raw/batch/device_choice.h"
#include "pipeline/raw/batch/frames.h"
#include "pipeline/raw/batch/gpu_pipelines.h"
#include "pipeline/raw/batch/worklist.h"

/* Stands between the runners and the worklist when other processes work on the same files, or when
 * the frames come from standard input. */
typedef struct {
    imf_listed_file *(*take)(void *owner); /* in place of imf_worklist_take */
    /* Hears how a file ended, after imf_worklist_retire. */
    void (*retire)(void *owner, const imf_listed_file *file, imf_status status,
                   const double *spent_ms);
    void *owner;
} imf_dispatcher;

/* What the runners share. */
typedef struct {
    imf_worklist worklist;
    imf_device_choice devices;
    imf_gpu_pipelines gpu_pipelines;
    sem_t cores;
    _Atomic bool wants_spare_runners;
    imf_output_kind output;
    imf_frame_range frames;
    imf_picture_stream *stream; /* NULL unless all the pictures go to `one_file` */
    bool resumes;  /* a picture that is there, or that another run makes meanwhile, is skipped */
    bool explains; /* the first file's plan is described, and nothing is written */
    const char *one_file;             /* the output, if it names a picture and not a directory */
    const imf_dispatcher *dispatcher; /* may be NULL */
} imf_batch;

/* Ends a file whose picture is there already. It is skipped and gives IMF_OK, unless that picture
 * is another file's. */
imf_status imf_batch_skip(imf_run *run, const imf_batch *batch, const imf_listed_file *file);
/* Runs the worklist's runners until it is empty or stopped. */
void imf_batch_run(imf_batch *batch);

#endif
