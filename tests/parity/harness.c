#include "tests/parity/harness.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "pipeline/core/jobs.h"
#include "pipeline/core/words.h"

enum { VARIANT_COUNT = IMF_ISA_COUNT + 1, MOST_CASES = 256, GUARD_BYTES = 4096, POISON = 0xFF };

typedef struct {
    char name[128];
    const char *stages;
    parity_fn *function;
    int variant; /* an imf_isa, or IMF_ISA_COUNT for the GPU */
} parity_test;

static parity_test tests[MOST_CASES * VARIANT_COUNT];
static size_t test_count;

static const char *variant_name(int variant) {
    return variant == IMF_ISA_COUNT ? "gpu" : imf_isa_name((imf_isa)variant);
}

/* NULL if there is no usable GPU. */
static const imf_gpu_stream *shared_stream(void) {
    static imf_gpu gpu;
    static imf_gpu_stream stream;
    static bool tried;
    imf_error error;
    if (!tried && (imf_gpu_open(0, &gpu, &error) != IMF_OK ||
                   imf_gpu_stream_create(&stream, &gpu, &error) != IMF_OK))
        print_message("No GPU: %s\n", error.message);
    tried = true;
    return stream.handle ? &stream : NULL;
}

static void run_on_variant(void **state) {
    const parity_test *test = *state;
    const bool on_gpu = test->variant == IMF_ISA_COUNT;
    const parity_variant variant = {variant_name(test->variant), on_gpu ? IMF_GPU : IMF_CPU,
                                    on_gpu ? imf_isa_best() : (imf_isa)test->variant,
                                    on_gpu ? shared_stream() : NULL};
    if (on_gpu ? variant.stream != NULL : variant.isa <= imf_isa_best()) {
        test->function(&variant);
        return;
    }
    const char *required = getenv("IMFORM_REQUIRE");
    REQUIRE(!required || !strstr(required, variant.name), "this machine has no %s", variant.name);
    skip();
}

void register_parity_case(const char *name, const char *stages, parity_fn *function) {
    for (int variant = 0; variant < VARIANT_COUNT; variant++) {
        if (test_count == IMF_COUNT(tests))
            abort();
        parity_test *test = &tests[test_count++];
        *test = (parity_test){.stages = stages, .function = function, .variant = variant};
        snprintf(test->name, sizeof test->name, "%s/%s", name, variant_name(variant));
        register_test(test->name, run_on_variant, test);
    }
}

static bool has_case(const imf_stage *stage) {
    for (size_t i = 0; i < test_count; i++)
        if (imf_word_index(tests[i].stages, stage->name) >= 0)
            return true;
    return false;
}

TEST(every_kernel_stage_has_a_case) {
    for (imform_job which = IMFORM_JOB_RAW; which <= IMFORM_JOB_SAR; which++) {
        const imf_job *job = imf_job_of(which);
        for (size_t i = 0; job && job->stages[i]; i++)
            REQUIRE(job->stages[i]->host_only || job->stages[i]->by_format ||
                        has_case(job->stages[i]),
                    "no parity case checks %s", job->stages[i]->name);
    }
}

static size_t size_with_guards(const guarded_buffer *buffer) {
    return buffer->size + 2 * (size_t)GUARD_BYTES;
}

static void copy_with_guards(const guarded_buffer *buffer, void *target, const void *source) {
    imf_error error;
    if (!buffer->stream)
        return;
    REQUIRE_OK(imf_gpu_copy(buffer->stream, (char *)target - GUARD_BYTES,
                            (const char *)source - GUARD_BYTES, size_with_guards(buffer), &error));
    REQUIRE_OK(imf_gpu_finish(buffer->stream, &error));
}

guarded_buffer guarded_create(const imf_gpu_stream *stream, size_t size) {
    guarded_buffer buffer = {.size = size, .stream = stream};
    void *host = imf_host_alloc(size_with_guards(&buffer), 1), *data = host;
    REQUIRE(host, "out of memory");
    memset(host, POISON, size_with_guards(&buffer));
    imf_error error;
    if (stream)
        REQUIRE_OK(imf_gpu_alloc(&data, size_with_guards(&buffer), &error));
    buffer.host = (char *)host + GUARD_BYTES;
    buffer.data = (char *)data + GUARD_BYTES;
    guarded_send(&buffer);
    return buffer;
}

void guarded_send(const guarded_buffer *buffer) {
    copy_with_guards(buffer, buffer->data, buffer->host);
}

void guarded_fetch(const guarded_buffer *buffer) {
    copy_with_guards(buffer, buffer->host, buffer->data);
    const uint8_t *bytes = buffer->host;
    for (ptrdiff_t i = 0; i < GUARD_BYTES; i++) {
        REQUIRE(bytes[-1 - i] == POISON, "a write %td bytes before the buffer", i + 1);
        REQUIRE(bytes[buffer->size + i] == POISON, "a write %td bytes after the buffer", i + 1);
    }
}

void guarded_free(guarded_buffer *buffer) {
    if (buffer->stream)
        imf_gpu_free((char *)buffer->data - GUARD_BYTES);
    free((char *)buffer->host - GUARD_BYTES);
    *buffer = (guarded_buffer){0};
}

static void set_options(imform_options *options, const char *settings) {
    char copy[512], *rest = NULL;
    snprintf(copy, sizeof copy, "%s", settings);
    imf_error error;
    for (char *name = strtok_r(copy, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
        char *value = strchr(name, '=');
        if (value)
            *value++ = 0;
        REQUIRE_OK(imf_option_set(options, name, value, &error));
    }
}

void parity_run_begin(parity_run *run, const parity_variant *variant, imform_job job,
                      const char *options) {
    imf_error error;
    run->context = imform_context_create();
    run->options = imform_options_create(job);
    REQUIRE(run->context && run->options, "out of memory");
    REQUIRE_OK(imf_option_set(run->options, "device", imf_device_name(variant->device), &error));
    REQUIRE_OK(imf_option_set(run->options, "isa", imf_isa_name(variant->isa), &error));
    set_options(run->options, options);
    REQUIRE(imf_run_begin(&run->run, run->context, imf_job_of(job), run->options,
                          (imform_paths){0}) == IMF_OK,
            "%s", run->run.error.message);
    REQUIRE_OK(imf_task_add(&run->task, &run->run, "generated", NULL, &error));
}

void parity_run_end(parity_run *run) {
    imf_task_finish(&run->task, IMF_OK, NULL);
    REQUIRE(imf_run_end(&run->run, IMF_OK) == IMFORM_OK, "%s", run->run.error.message);
    imform_options_destroy(run->options);
    imform_context_destroy(run->context);
}
