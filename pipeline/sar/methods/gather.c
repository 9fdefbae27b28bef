/* Autofocus's gathering: from each profile, the few bins around each of some points. */
#include "pipeline/sar/methods/gather.h"

#include "pipeline/sar/methods/method.h"

/* Low enough for the least upsampling, with which a chip spans the most resolution cells. */
static const double ACCURACY_DB = 20;

typedef struct {
    imf_design design;
    const imf_gathering *gathering;
} gather_plan;

static size_t bytes_a_pulse(const imf_gathering *gathering) {
    return (size_t)gathering->cutting.count * sizeof(imf_chip);
}

static imf_status plan(imf_pass *pass, const imf_pass_request *request, const imf_echoes *echoes,
                       const imf_grid *points, imf_error *error) {
    gather_plan *own = pass->detail;
    imf_gathering *gathering = request->argument;
    imf_design_request asked = request->design;
    asked.accuracy_db = ACCURACY_DB;
    asked.barred_models = ~(1u << IMF_MODEL_EXACT);
    asked.barred_lookups =
        ~(1u << (echoes->range_step != 0 ? IMF_LOOKUP_LINEAR : IMF_LOOKUP_CUBIC));
    IMF_TRY(imf_design_create(&own->design, &asked, echoes, points, error));
    own->gathering = gathering;
    gathering->constants = own->design.backprojection;
    pass->design = &own->design;
    pass->blocking = imf_blocking_for(pass->design, request->host_memory, request->gpu_memory);
    if (asked.backproject_device == IMF_GPU)
        pass->blocking.read_pulses = pass->blocking.block_pulses = IMF_CLAMP(
            request->gpu_memory / bytes_a_pulse(gathering), 1, pass->blocking.block_pulses);
    return IMF_OK;
}

static void release(void *detail) {
    imf_design_free(&((gather_plan *)detail)->design);
}

/* The state is the cutting of one block's chips on the GPU. */
static imf_status begin(imf_pass_state *state, imf_error *error) {
    const imf_gathering *gathering = ((const gather_plan *)state->pass->detail)->gathering;
    imf_chip_cutting *on_gpu = state->own;
    if (state->queue->device == IMF_CPU)
        return IMF_OK;
    *on_gpu = gathering->cutting;
    on_gpu->stride = state->pass->blocking.block_pulses;
    return imf_queue_alloc(state->queue, &on_gpu->chips, on_gpu->stride * bytes_a_pulse(gathering),
                           error);
}

static imf_status add(imf_pass_state *state, const imf_pulse_block *block, size_t first,
                      imf_error *error) {
    const imf_gathering *gathering = ((const gather_plan *)state->pass->detail)->gathering;
    const imf_chip_cutting *on_gpu = state->own;
    imf_queue *queue = state->queue;
    imf_chip_cutting host = gathering->cutting;
    host.chips += first;
    IMF_TRY(imf_queue_begin(queue, error));
    if (queue->device == IMF_GPU)
        IMF_TRY(imf_cut_chips_gpu(&gathering->constants, block, on_gpu, &queue->stream, error));
    else
        imf_cut_chips_cpu(&gathering->constants, block, &host, queue->threads);
    IMF_TRY(imf_queue_end(queue, imf_pass_work(state->pass, block->count), error));
    const size_t chip = sizeof(imf_chip);
    const imf_copy chips = {host.chips,          host.stride * chip,
                            on_gpu->chips,       on_gpu->stride * chip,
                            block->count * chip, (size_t)host.count};
    return queue->device == IMF_GPU ? imf_queue_download(queue, chips, error) : IMF_OK;
}

const imf_method imf_method_gather = {
    "gather", plan, release, NULL, begin, add, sizeof(gather_plan), sizeof(imf_chip_cutting)};
