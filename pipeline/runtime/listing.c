/* `imform devices` */
#include "kernels/cpu/isa.h"
#include "pipeline/core/context.h"
#include "pipeline/core/host.h"

#ifdef __aarch64__
#define BASELINE_IS " (NEON)"
#else
#define BASELINE_IS ""
#endif

static void describe_cpu(imf_text *text) {
    char name[128];
    imf_host_processor_name(name, sizeof name);
    imf_text_add(text, "cpu    %s: %d threads, vector level %s" BASELINE_IS ", %s of memory\n",
                 name, imf_host_threads(), imf_isa_name(imf_isa_best()),
                 imf_phrase_bytes((double)imf_host_memory()).text);
}

static void describe_gpu(int index, imf_text *text) {
    imf_gpu gpu = {0};
    imf_error error;
    if (imf_gpu_open(index, &gpu, &error) != IMF_OK) {
        imf_text_add(text, "gpu:%d  %s: not usable: %s\n", index, gpu.name, error.message);
        return;
    }
    imf_text_add(text, "gpu:%d  %s: compute capability %d.%d, %d multiprocessors, %s free of %s\n",
                 index, gpu.name, gpu.major, gpu.minor, gpu.multiprocessors,
                 imf_phrase_bytes((double)gpu.free_memory).text,
                 imf_phrase_bytes((double)gpu.total_memory).text);
}

imform_status imform_devices(imform_context *context) {
    imf_context_clear(context);
    describe_cpu(&context->result);
    int count = 0;
    imf_error error;
    if (imf_gpu_count(&count, &error) != IMF_OK)
        imf_text_add(&context->result, "gpu    none usable: %s\n", error.message);
    for (int index = 0; index < count; index++)
        describe_gpu(index, &context->result);
    context->error.failed = context->result.failed;
    return context->result.failed ? IMFORM_ERROR_MEMORY : IMFORM_OK;
}
