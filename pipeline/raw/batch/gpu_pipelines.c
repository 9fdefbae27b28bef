#include "pipeline/raw/batch/gpu_pipelines.h"

#include <stdlib.h>

void imf_gpu_pipelines_begin(imf_gpu_pipelines *shared) {
    *shared = (imf_gpu_pipelines){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
}

/* Frees the idle pipelines from number `first` on. Returns whether that was all of them. */
static bool free_from(imf_gpu_pipelines *shared, int first) {
    bool all = true;
    for (int i = first; i < IMF_MOST_GPU_PIPELINES; i++) {
        all &= !shared->taken[i];
        if (shared->taken[i] || !shared->made[i])
            continue;
        imf_raw_pipeline_free(shared->made[i]);
        free(shared->made[i]);
        shared->made[i] = NULL;
    }
    return all;
}

void imf_gpu_pipelines_end(imf_gpu_pipelines *shared) {
    free_from(shared, 0);
    pthread_cond_destroy(&shared->given_back);
    pthread_mutex_destroy(&shared->lock);
}

/* Returns `count` if all of the first `count` are taken. */
static int first_idle(const imf_gpu_pipelines *shared, int count) {
    int index = 0;
    while (index < count && shared->taken[index])
        index++;
    return index;
}

imf_raw_pipeline *imf_gpu_pipelines_take(imf_gpu_pipelines *shared, int count) {
    pthread_mutex_lock(&shared->lock);
    while (!free_from(shared, count) || first_idle(shared, count) == count)
        pthread_cond_wait(&shared->given_back, &shared->lock);
    const int index = first_idle(shared, count);
    if (!shared->made[index])
        shared->made[index] = calloc(1, sizeof(imf_raw_pipeline));
    imf_raw_pipeline *pipeline = shared->made[index];
    shared->taken[index] = pipeline != NULL;
    pthread_mutex_unlock(&shared->lock);
    return pipeline;
}

void imf_gpu_pipelines_give_back(imf_gpu_pipelines *shared, const imf_raw_pipeline *pipeline) {
    pthread_mutex_lock(&shared->lock);
    for (int i = 0; i < IMF_MOST_GPU_PIPELINES; i++)
        shared->taken[i] &= shared->made[i] != pipeline;
    pthread_cond_broadcast(&shared->given_back);
    pthread_mutex_unlock(&shared->lock);
}
