/* Streams all pulses through one design, with reading, copies and kernels overlapped. */
#ifndef IMF_PIPELINE_SAR_FORM_EXECUTOR_H
#define IMF_PIPELINE_SAR_FORM_EXECUTOR_H

#include "pipeline/core/run.h"
#include "pipeline/sar/form/design.h"

typedef struct {
    size_t block_pulses;
    size_t host_bytes, gpu_bytes; /* of the buffers for those blocks */
} imf_blocking;

/* The largest useful blocks whose buffers fit, but never less than one pulse. */
imf_blocking imf_blocking_for(const imf_design *design, size_t host_memory, size_t gpu_memory);
/* The same for the factorized method, which gains from long blocks. */
imf_blocking imf_long_blocking_for(const imf_design *design, size_t host_memory, size_t gpu_memory);

/* Takes the profiles in place of backprojection, on its device and in its row of the report.
 * `stream` is NULL on the CPU, where `fetch` is not called. */
typedef struct {
    imf_status (*take)(void *owner, const imf_pulse_block *block, const imf_gpu_stream *stream,
                       imf_error *error);
    /* Queues the copy to the host of what the last block gave, `bytes_a_pulse` for each pulse. */
    imf_status (*fetch)(void *owner, const imf_gpu_stream *stream, imf_error *error);
    size_t bytes_a_pulse;
    void *owner;
} imf_profile_sink;

typedef struct imf_executor imf_executor;

typedef struct {
    const imf_task *task;
    const imf_design *design;
    const imf_gpu *gpu; /* NULL if both stages are on the CPU */
    size_t block_pulses;
    size_t slice_memory;                   /* bytes of the GPU's that the running sums may take */
    double progress_from, progress_to;     /* this execution's part of the job */
    imf_complex *image;                    /* on the host, or on the GPU that backprojects */
    imf_complex **gpu_image;               /* if not NULL, takes over the image on the GPU too */
    const imf_profile_sink *sink;          /* if not NULL, no image is formed */
    const struct imf_factor_plan *factors; /* NULL, or the plan that `design` belongs to */
    /* NULL, or all the samples on the GPU, in place of echoes->read. The first stage runs there. */
    const imf_complex *gpu_samples;
    imf_executor **kept; /* if not NULL, takes over the buffers and streams after a success */

    struct imf_crew *crew; /* NULL, or the ranks that share the work; see crew/crew.h */
    /* For one rank's share: */
    size_t unformed_points; /* of the design's grid, which lie in none of its tiles */
    size_t pulses_before;   /* the pulses of `factors` that come before the design's first */
    double *coverage;       /* if not NULL, takes the weights under a beam limit, which then do not
                               divide the image */
} imf_execution;

imf_status imf_execute(const imf_execution *execution, imf_error *error);
/* Repeats a kept execution with other samples, which come the same way as before. All else that it
 * pointed to must still be there. After a failure it can only be destroyed. */
imf_status imf_execute_again(imf_executor *executor, const imf_complex *gpu_samples,
                             imf_complex *image, imf_error *error);
/* Accepts NULL. */
void imf_executor_destroy(imf_executor *executor);

#endif
