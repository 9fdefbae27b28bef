/* Direct backprojection: every pulse is added to every point. */
#include "pipeline/sar/methods/method.h"

static imf_status plan(imf_pass *pass, const imf_pass_request *request, const imf_echoes *echoes,
                       const imf_grid *grid, imf_error *error) {
    const double start_ms = imf_now_ms();
    IMF_TRY(imf_design_create(pass->detail, &request->design, echoes, grid, error));
    pass->design = pass->detail;
    pass->blocking = imf_blocking_for(pass->design, request->host_memory, request->gpu_memory);
    pass->slice_memory = IMF_MIN(request->gpu_memory / 2, IMF_USEFUL_SLICE_MEMORY);
    imf_task_record_cpu(request->task, (imf_work){.name = "plan"}, start_ms);
    return IMF_OK;
}

static void release(void *design) {
    imf_design_free(design);
}

static void describe(const imf_pass *pass, imf_text *text) {
    imf_design_describe(pass->design, text);
}

static imf_status begin(imf_pass_state *state, imf_error *error) {
    const imf_pass *pass = state->pass;
    return imf_projector_init(&state->projector, pass->design, state->queue,
                              pass->blocking.block_pulses, pass->slice_memory, error);
}

static imf_status add(imf_pass_state *state, const imf_pulse_block *block, size_t first,
                      imf_error *error) {
    (void)first;
    IMF_TRY(imf_queue_begin(state->queue, error));
    IMF_TRY(imf_projector_add(&state->projector, block, state->queue->threads, error));
    return imf_queue_end(state->queue, imf_pass_work(state->pass, block->count), error);
}

const imf_method imf_method_direct = {"direct", plan, release,           describe,
                                      begin,    add,  sizeof(imf_design)};
