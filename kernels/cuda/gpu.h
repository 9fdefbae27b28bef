/* The CUDA runtime behind a C interface in which every call is checked. */
#ifndef IMF_KERNELS_CUDA_GPU_H
#define IMF_KERNELS_CUDA_GPU_H

#include "base/error.h"
#include "base/types.h"

/* Every function that a .cu file defines is declared through one of these. A build without CUDA
 * gets a stand-in from the same declaration: a function fails through its parameter `error`, and a
 * procedure does nothing. So no other code needs to know which build it is in. */
#ifdef IMF_WITH_CUDA
#define IMF_CUDA_FUNCTION(declaration) declaration
#define IMF_CUDA_PROCEDURE(declaration) declaration
#else
#define IMF_CUDA_STAND_IN(declaration, body)                                                       \
    _Pragma("GCC diagnostic push")                                                                 \
        _Pragma("GCC diagnostic ignored \"-Wunused-parameter\"") static inline declaration {       \
        body;                                                                                      \
    }                                                                                              \
    _Pragma("GCC diagnostic pop") struct imf_gpu_event
#define IMF_CUDA_FUNCTION(declaration)                                                             \
    IMF_CUDA_STAND_IN(                                                                             \
        declaration,                                                                               \
        return IMF_FAIL(                                                                           \
            error, IMF_ERROR_DEVICE,                                                               \
            "this imform was built without CUDA; install the CUDA toolkit and rebuild"))
#define IMF_CUDA_PROCEDURE(declaration) IMF_CUDA_STAND_IN(declaration, return)
#endif

typedef struct {
    int index;
    char name[256];
    int major, minor; /* compute capability */
    int multiprocessors;
    size_t total_memory, free_memory; /* bytes, when it was opened */
} imf_gpu;

/* A queue of work on one GPU. */
typedef struct {
    void *handle;
    const imf_gpu *gpu;
    /* While set, a launch only loads its kernel. The driver loads code on first use, so a rehearsal
     * keeps that time out of the kernel's row. */
    bool rehearsing;
} imf_gpu_stream;

typedef struct imf_gpu_event imf_gpu_event;

IMF_BEGIN_C

/* Fails, with the reason, when there is no driver or no GPU. */
IMF_CUDA_FUNCTION(imf_status imf_gpu_count(int *count, imf_error *error));
/* Starts a GPU, checks that this build has code for it, and selects it for the calling thread. */
IMF_CUDA_FUNCTION(imf_status imf_gpu_open(int index, imf_gpu *gpu, imf_error *error));
/* Any other thread calls this before it uses an open GPU. */
IMF_CUDA_FUNCTION(imf_status imf_gpu_select(const imf_gpu *gpu, imf_error *error));

/* The releasing functions accept what was never acquired, if it is zeroed. */
IMF_CUDA_FUNCTION(imf_status imf_gpu_alloc(void **memory, size_t bytes, imf_error *error));
IMF_CUDA_PROCEDURE(void imf_gpu_free(void *memory));
/* Host memory that copies at full speed and overlaps with kernels. */
IMF_CUDA_FUNCTION(imf_status imf_gpu_alloc_pinned(void **memory, size_t bytes, imf_error *error));
IMF_CUDA_PROCEDURE(void imf_gpu_free_pinned(void *memory));

IMF_CUDA_FUNCTION(imf_status imf_gpu_stream_create(imf_gpu_stream *stream, const imf_gpu *gpu,
                                                   imf_error *error));
/* Waits for the stream's work first. */
IMF_CUDA_PROCEDURE(void imf_gpu_stream_destroy(imf_gpu_stream *stream));
IMF_CUDA_FUNCTION(imf_status imf_gpu_finish(const imf_gpu_stream *stream, imf_error *error));

/* These queue their work, and do nothing in a rehearsal. Either side may be on the host. */
IMF_CUDA_FUNCTION(imf_status imf_gpu_copy(const imf_gpu_stream *stream, void *target,
                                          const void *source, size_t bytes, imf_error *error));
IMF_CUDA_FUNCTION(imf_status imf_gpu_copy_rows(const imf_gpu_stream *stream, void *target,
                                               size_t target_stride, const void *source,
                                               size_t source_stride, size_t row_bytes, size_t rows,
                                               imf_error *error));
IMF_CUDA_FUNCTION(imf_status imf_gpu_fill(const imf_gpu_stream *stream, void *target, int byte,
                                          size_t bytes, imf_error *error));

IMF_CUDA_FUNCTION(imf_status imf_gpu_event_create(imf_gpu_event **event, imf_error *error));
IMF_CUDA_PROCEDURE(void imf_gpu_event_destroy(imf_gpu_event *event));
IMF_CUDA_FUNCTION(imf_status imf_gpu_event_record(const imf_gpu_stream *stream,
                                                  imf_gpu_event *event, imf_error *error));
/* Makes the stream's later work wait for the event. */
IMF_CUDA_FUNCTION(imf_status imf_gpu_stream_await(const imf_gpu_stream *stream,
                                                  imf_gpu_event *event, imf_error *error));
/* Makes the calling thread wait for the event. */
IMF_CUDA_FUNCTION(imf_status imf_gpu_event_await(imf_gpu_event *event, imf_error *error));
/* Both events must have happened. */
IMF_CUDA_FUNCTION(imf_status imf_gpu_event_ms(imf_gpu_event *from, imf_gpu_event *to, double *ms,
                                              imf_error *error));

IMF_END_C

#endif
