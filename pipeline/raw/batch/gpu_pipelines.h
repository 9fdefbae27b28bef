/* A batch's runners share a few pipelines on the GPU, so that its memory there does not grow with
 * the threads. A runner takes one only once its file has been read. */
#ifndef IMF_PIPELINE_RAW_BATCH_GPU_PIPELINES_H
#define IMF_PIPELINE_RAW_BATCH_GPU_PIPELINES_H

#include "pipeline/raw/develop/pipeline.h"

enum { IMF_MOST_GPU_PIPELINES = 32 };

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t given_back;
    imf_raw_pipeline *made[IMF_MOST_GPU_PIPELINES];
    bool taken[IMF_MOST_GPU_PIPELINES];
} imf_gpu_pipelines;

void imf_gpu_pipelines_begin(imf_gpu_pipelines *shared);
void imf_gpu_pipelines_end(imf_gpu_pipelines *shared);
/* Waits for one of the first `count`. Any others are freed first, to make room. Returns NULL if
 * memory runs out. */
imf_raw_pipeline *imf_gpu_pipelines_take(imf_gpu_pipelines *shared, int count);
void imf_gpu_pipelines_give_back(imf_gpu_pipelines *shared, const imf_raw_pipeline *pipeline);

#endif
