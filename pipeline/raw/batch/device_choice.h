/* Where each file of a batch is developed. Under `auto` the GPU is started once the work that is
 * left would repay it, and the CPU takes the files that come up while it starts. */
#ifndef IMF_PIPELINE_RAW_BATCH_DEVICE_CHOICE_H
#define IMF_PIPELINE_RAW_BATCH_DEVICE_CHOICE_H

#include "pipeline/raw/sinks/encode.h"

/* Between its begin and its end, any runner may use it. */
typedef struct {
    imf_run *run;
    double overhead_ms; /* of starting and releasing the GPU */
    _Atomic bool weighed, gpu_wanted, gpu_used;
    const imf_gpu_encoder *encoder; /* NULL, or one that `starter` is starting */
    pthread_t starter;
} imf_device_choice;

/* A file, and the batch as seen from it. */
typedef struct {
    double core_ms, gpu_ms; /* its kernels on one core, and on the GPU with their copies */
    double files_left;      /* the remaining work, in files like this one */
    int files_at_once, threads;
} imf_workload;

/* The wall-clock time that a started GPU would save on all that is left. */
double imf_gpu_saving_ms(const imf_workload *work);

/* Begins the start of a GPU that is asked for by name. */
imf_device_choice imf_device_choice_begin(imf_run *run);
/* Before any file is opened: begins the start of the GPU and of its encoder, if that is asked for
 * or files of so many bytes will surely repay it. Opening a camera's first file can take as long.
 */
void imf_device_choice_foresee(imf_device_choice *choice, const imf_output_kind *output,
                               double bytes);
/* Waits for that start. It must follow, whatever the outcome of the files. */
void imf_device_choice_join(imf_device_choice *choice);
/* Before a file is decoded: begins the GPU's start, if that is worth it. */
void imf_device_choice_weigh(imf_device_choice *choice, const imf_workload *work);
/* After it is decoded. `*gpu` is NULL unless the placement uses one, and is then selected for this
 * thread. Fails only if a GPU that was asked for by name is not usable. */
imf_status imf_device_choice_place(imf_device_choice *choice, const imf_task *task,
                                   const imf_workload *work, imf_placement *placement,
                                   const imf_gpu **gpu, imf_error *error);
/* Notes why `auto` chose the CPU, if it did. A GPU that was asked for by name and is not usable is
 * an error even if no file needed it. */
imf_status imf_device_choice_end(imf_device_choice *choice, imf_error *error);

#endif
