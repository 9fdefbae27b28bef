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
    const imf_file *file;
    imf_libraw *local;
    imf_worker *worker;
    char path[PATH_MAX];
} imf_unpacker;

/* Sets the facts. `file` is open at `path`, or in memory, and must last until the close. */
imf_status imf_unpacker_open(imf_unpacker *unpacker, const imf_file *file, const char *path,
                             const imf_warnings *warnings, imf_error *error);
/* Fills `samples`, and brings the facts up to date. */
imf_status imf_unpacker_read(imf_unpacker *unpacker, int threads, const imf_picture *samples,
                             imf_error *error);
/* The same, but leaves `samples` as they are, and raises `difference` to their largest from
 * LibRaw's. */
imf_status imf_unpacker_compare(imf_unpacker *unpacker, int threads, const imf_picture *samples,
                                int *difference, imf_error *error);
/* Accepts a zeroed or closed one. The facts remain. */
void imf_unpacker_close(imf_unpacker *unpacker);

#endif
