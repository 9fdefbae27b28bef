/* Presets, and through them the syntax of every option, for each job that takes one. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "imform/imform.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const int file = memfd_create("preset", 0);
    if (file < 0 || write(file, data, size) != (ssize_t)size)
        abort();
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    for (imform_job job = IMFORM_JOB_RAW; job <= IMFORM_JOB_SAR; job++) {
        imform_options *options = imform_options_create(job);
        if (options && imform_options_load(options, path) != IMFORM_OK &&
            !imform_options_error(options)[0])
            abort();
        imform_options_destroy(options);
    }
    close(file);
    return 0;
}
