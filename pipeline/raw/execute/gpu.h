/* Runs groups on the GPU, with the copies that they need, and times each. */
#ifndef IMF_PIPELINE_RAW_EXECUTE_GPU_H
#define IMF_PIPELINE_RAW_EXECUTE_GPU_H

#include "pipeline/raw/execute/buffers.h"
#include "pipeline/runtime/queue.h"

typedef struct {
    const imf_chain *chain;
    imf_piece_buffers *buffers;
    imf_queue queue; /* is opened for the first frame; the owner closes it */
    const void *tables[IMF_MAX_STAGES][IMF_MAX_TABLES];
} imf_gpu_executor;

/* Once a frame: allocates for pieces like this one, loads the kernels and sends the tables. The
 * run's GPU must be selected. */
imf_status imf_gpu_executor_begin(imf_gpu_executor *executor, const imf_piece *piece,
                                  imf_error *error);
/* Allocates, if the piece needs more than those before it. */
imf_status imf_gpu_executor_reserve(imf_gpu_executor *executor, const imf_piece *piece,
                                    imf_error *error);
/* Runs group number `index`. If a CPU group follows, its input is on the host on return. The last
 * group leaves the piece's picture on the GPU. */
imf_status imf_gpu_executor_run(imf_gpu_executor *executor, const imf_piece *piece, int index,
                                imf_error *error);
/* Where `part` of the upright picture lies, in the piece at `window` that was run last. */
imf_picture imf_gpu_executor_part(const imf_gpu_executor *executor, imf_rect window, imf_rect part);

#endif
