/* What passes between a program and one of its decoding workers.
 *
 * They share one imf_worker_page and take turns at it, handing over with a byte on a socket. The
 * worker's first byte says that it has started. Samples cross in bands that stay in the cache. */
#ifndef IMF_IO_CAMERA_WORKER_PROTOCOL_H
#define IMF_IO_CAMERA_WORKER_PROTOCOL_H

#include <limits.h>

#include "io/camera/libraw_reader.h"
#include "io/file_reader.h"

#define IMF_WORKER_ARGUMENT "--decoding-worker-" IMF_VERSION

/* The worker's descriptors. */
enum { IMF_WORKER_SOCKET = 0, IMF_WORKER_MEMORY = 3 };

/* Closing gets no answer. */
typedef enum { IMF_ASK_OPEN = 1, IMF_ASK_UNPACK, IMF_ASK_BAND, IMF_ASK_CLOSE } imf_worker_request;

typedef struct {
    char path[PATH_MAX];  /* open */
    imf_file_stamp stamp; /* open: of the file as the program has it */
    bool trust_size;      /* open */
    int threads;          /* unpack */
    int first_row, rows;  /* band */

    imf_status status;
    imf_error error;
    imf_libraw_facts facts;
    _Alignas(64) uint8_t band[2 << 20];
} imf_worker_page;

#endif
