#include "pipeline/verify/shadow.h"

#include <string.h>

static bool real_run_goes_on(void *real, double fraction) {
    (void)fraction;
    imf_error unused;
    return imf_run_poll(real, &unused) == IMF_OK;
}

imf_status imf_shadow_begin(imf_shadow *shadow, imf_run *real, const imf_placement *chosen,
                            imf_path path, imf_error *error) {
    *shadow = (imf_shadow){.context = {.on_progress = real_run_goes_on, .progress_user = real},
                           .placement = *chosen};
    if (path != IMF_PATH_CHOSEN)
        IMF_TRY(imf_placement_parse(&shadow->placement, chosen->job, "cpu", error));
    shadow->run = (imf_run){.context = &shadow->context,
                            .options = real->options,
                            .threads = real->threads,
                            .isa = path == IMF_PATH_BASELINE ? IMF_ISA_BASELINE : real->isa,
                            .fuse = real->fuse,
                            .memory = real->memory,
                            .placement = shadow->placement,
                            .start_ms = real->start_ms,
                            .store = real->store,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .gpu_start.lock = PTHREAD_MUTEX_INITIALIZER};
    if (imf_placement_uses(&shadow->placement, IMF_GPU)) { /* so the real run has started it */
        imf_gpu_start *start = &shadow->run.gpu_start;
        shadow->context.gpu = real->context->gpu;
        start->begun = start->recorded = true;
        start->finished = true;
    }
    return imf_task_add(&shadow->task, &shadow->run, "", NULL, error);
}

void imf_shadow_end(imf_shadow *shadow) {
    imf_context_clear(&shadow->context);
}

imf_path imf_best_cpu_path(const imf_run *real, const imf_placement *chosen) {
    if (!imf_placement_uses(chosen, IMF_GPU))
        return IMF_PATH_CHOSEN;
    return real->isa == IMF_ISA_BASELINE ? IMF_PATH_BASELINE : IMF_PATH_BEST_CPU;
}

double imf_task_ms(const imf_task *task, const char *name) {
    const imf_rows *rows = &task->report->rows;
    double ms = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (name ? strcmp(rows->items[i].name, name) == 0
                 : strcmp(rows->items[i].name, "gpu-start") != 0)
            ms += rows->items[i].ms;
    return ms;
}
