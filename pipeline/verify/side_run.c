#include "pipeline/verify/side_run.h"

#include <string.h>

static bool real_run_goes_on(void *real, double fraction) {
    (void)fraction;
    imf_error unused;
    return imf_run_poll(real, &unused) == IMF_OK;
}

imf_status imf_side_run_begin(imf_side_run *side, imf_run *real, const imf_placement *chosen,
                              imf_path path, imf_error *error) {
    *side = (imf_side_run){.context = {.on_progress = real_run_goes_on, .progress_user = real},
                           .placement = *chosen};
    if (path != IMF_PATH_CHOSEN)
        IMF_TRY(imf_placement_parse(&side->placement, chosen->job, "cpu", error));
    side->run = (imf_run){.context = &side->context,
                          .options = real->options,
                          .threads = real->threads,
                          .ranks = 1,
                          .local_ranks = 1,
                          .isa = path == IMF_PATH_BASELINE ? IMF_ISA_BASELINE : real->isa,
                          .fuse = real->fuse,
                          .memory = real->memory,
                          .placement = side->placement,
                          .start_ms = real->start_ms,
                          .store = real->store,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .gpu_start.lock = PTHREAD_MUTEX_INITIALIZER};
    if (imf_placement_uses(&side->placement, IMF_GPU)) { /* so the real run has started it */
        imf_gpu_start *start = &side->run.gpu_start;
        side->context.gpu = real->context->gpu;
        start->begun = start->recorded = true;
        start->finished = true;
    }
    return imf_task_add(&side->task, &side->run, "", NULL, error);
}

void imf_side_run_end(imf_side_run *side) {
    imf_context_clear(&side->context);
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
