/* Processes that run LibRaw, so that a crash or a hang in it fails one file and nothing else. They
 * are spawned, since forking is unsafe once OpenMP or CUDA has started, and are kept between files.
 */
#ifndef IMF_IO_CAMERA_WORKER_H
#define IMF_IO_CAMERA_WORKER_H

#include "io/camera/worker_protocol.h"

/* May be used from several threads. */
typedef struct imf_worker_pool imf_worker_pool;

/* `program` calls imf_worker_serve. Returns NULL if memory runs out. */
imf_worker_pool *imf_worker_pool_create(const char *program);
/* Ends the workers, which must all have been given back. Accepts NULL. */
void imf_worker_pool_destroy(imf_worker_pool *pool);

typedef struct imf_worker {
    imf_worker_page *page;
    bool used;    /* it has had an earlier file */
    bool crashed; /* it ended by itself */
    int process;  /* 0 once it has ended */
    int socket;
    struct imf_worker *next;
} imf_worker;

typedef struct {
    double seconds;
    const _Atomic bool *cancelled;
} imf_patience;

/* An idle worker, or a new one if there is none or `fresh` is set. */
imf_status imf_worker_take(imf_worker_pool *pool, bool fresh, imf_worker **worker,
                           imf_error *error);
/* Returns the worker's own outcome. One that does not answer is ended. */
imf_status imf_worker_ask(imf_worker *worker, imf_worker_request request, imf_patience patience,
                          imf_error *error);
/* Accepts NULL. */
void imf_worker_give_back(imf_worker_pool *pool, imf_worker *worker);

/* The worker's side. Returns false at once if the arguments are not a worker's, and otherwise true
 * when its parent has finished with it. */
bool imf_worker_serve(int argc, char *const *argv);

#endif
