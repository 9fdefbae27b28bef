/* LibRaw for one file: in a worker process if there is a pool, and otherwise in this one. */
#ifndef IMF_IO_CAMERA_UNPACKER_H
#define IMF_IO_CAMERA_UNPACKER_H

#include "io/camera/worker.h"

/* Starts with the first three fields set and the rest zeroed. */
typedef struct {
    imf_worker_pool *pool; /* may be NULL */
    imf_patience patience; /* for each step of a worker */
    bool trust_size;       /* see imf_libraw_open */

    imf_libraw_facts facts;
    imf_libraw *local;
    imf_worker *worker;
    char path[PATH_MAX];
} imf_unpacker;

/* Sets the facts. */
imf_status imf_unpacker_open(imf_unpacker *unpacker, const char *path, const imf_warnings *warnings,
                             imf_error *error);
/* Fills `samples`, and brings the facts up to date. */
imf_status imf_unpacker_read(imf_unpacker *unpacker, int threads, const imf_picture *samples,
                             imf_error *error);
/* Accepts a zeroed or closed one. The facts remain. */
void imf_unpacker_close(imf_unpacker *unpacker);

#endif
