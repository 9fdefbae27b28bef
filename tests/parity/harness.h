/* The parity harness: runs each case on every instruction set and on the GPU, and gives it buffers
 * with guard bands. A case checks a stage against float64 code that shares nothing with it.
 *
 * A variant that the machine lacks is reported as skipped, or fails if the environment variable
 * IMFORM_REQUIRE names it ("gpu,avx512"). */
#ifndef IMF_TESTS_PARITY_HARNESS_H
#define IMF_TESTS_PARITY_HARNESS_H

#include "pipeline/core/run.h"
#include "tests/support/testing.h"

typedef struct {
    const char *name; /* "baseline", "avx2", "avx512" or "gpu" */
    imf_device device;
    imf_isa isa;                  /* the machine's best for the GPU variant */
    const imf_gpu_stream *stream; /* NULL for the CPU */
} parity_variant;

typedef void parity_fn(const parity_variant *variant);
void register_parity_case(const char *name, const char *stages, parity_fn *function);

/* `stages` lists those that the case checks, as in "demosaic|color". A stage that no case lists
 * fails the suite. */
#define PARITY_CASE(name, stages)                                                                  \
    static parity_fn name;                                                                         \
    __attribute__((constructor)) static void register_##name(void) {                               \
        register_parity_case(#name, stages, name);                                                 \
    }                                                                                              \
    static void name(const parity_variant *variant)

/* A buffer between two guard bands. All of it starts as 0xFF bytes, which are NaN as floats, so a
 * stray read or a missing write shows in the result. */
typedef struct {
    void *host;
    void *data; /* what a kernel gets: `host`, or its twin on the variant's GPU */
    size_t size;
    const imf_gpu_stream *stream;
} guarded_buffer;

/* `stream` is NULL for a buffer on the host alone. */
guarded_buffer guarded_create(const imf_gpu_stream *stream, size_t size);
/* Makes `data` hold what was written to `host`. */
void guarded_send(const guarded_buffer *buffer);
/* Makes `host` hold what was written to `data`, and fails the test if a guard band changed. */
void guarded_fetch(const guarded_buffer *buffer);
void guarded_free(guarded_buffer *buffer);

/* A run of one file, for cases that go through a job's planner and executor. */
typedef struct {
    imform_context *context;
    imform_options *options;
    imf_run run;
    imf_task task;
} parity_run;

/* Runs on the variant's device and instruction set, unless `options` ("name=value flag ...") say
 * otherwise. */
void parity_run_begin(parity_run *run, const parity_variant *variant, imform_job job,
                      const char *options);
void parity_run_end(parity_run *run);

#endif
