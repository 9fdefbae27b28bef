#include "pipeline/raw/execute/gpu.h"

#include "pipeline/core/run_gpu.h"
#include "pipeline/raw/execute/fusion.h"

typedef struct {
    void *target;
    size_t target_stride;
    const void *source;
    size_t source_stride;
    size_t row_bytes, rows;
} transfer;

static imf_status copy(imf_gpu_executor *executor, const char *name, transfer what,
                       imf_error *error) {
    IMF_RANGE(name);
    const imf_gpu_stream *stream = &executor->stream;
    IMF_TRY(imf_gpu_timer_begin(&executor->timer, stream, error));
    if (what.rows == 1)
        IMF_TRY(imf_gpu_copy(stream, what.target, what.source, what.row_bytes, error));
    else
        IMF_TRY(imf_gpu_copy_rows(stream, what.target, what.target_stride, what.source,
                                  what.source_stride, what.row_bytes, what.rows, error));
    const imf_work work = {name, (double)what.row_bytes * (double)what.rows, "B"};
    return imf_gpu_timer_end(&executor->timer, stream, executor->chain->task, work, error);
}

/* Copies the output of group number `group` to `device`. */
static imf_status move_planes(imf_gpu_executor *executor, const imf_piece *piece, int group,
                              imf_device device, imf_error *error) {
    const imf_device other = device == IMF_GPU ? IMF_CPU : IMF_GPU;
    const imf_planes to =
        imf_buffers_planes(executor->buffers, executor->chain, piece, group, device);
    const imf_planes from =
        imf_buffers_planes(executor->buffers, executor->chain, piece, group, other);
    const transfer what = {to.data, 0, from.data, 0, imf_planes_bytes(&to), 1};
    return copy(executor, device == IMF_GPU ? "upload" : "download", what, error);
}

static imf_status upload_samples(imf_gpu_executor *executor, const imf_piece *piece,
                                 imf_raw_samples *samples, imf_error *error) {
    const imf_chain *chain = executor->chain;
    const imf_raw_samples host = imf_chain_samples(chain, piece->windows.in[0]);
    const size_t pixel = host.channels * imf_sample_size(host.type);
    const imf_rect blocks =
        imf_rect_align(host.rect, imf_bayer_cell(&chain->frame->info, IMF_FUSED_BLOCK));
    char *first =
        (char *)executor->buffers->data[IMF_GPU_SAMPLES] + (host.rect.x - blocks.x) * pixel;
    *samples = host;
    samples->data = first;
    samples->stride = imf_gpu_samples_stride(&host);
    const transfer what = {first,       samples->stride,         host.data,
                           host.stride, host.rect.width * pixel, host.rect.height};
    return copy(executor, "upload", what, error);
}

static imf_sink picture_sink(const imf_gpu_executor *executor, const imf_piece *piece) {
    return imf_chain_sink(executor->chain, piece->window, executor->buffers->data[IMF_GPU_PICTURE],
                          imf_gpu_picture_stride(executor->chain, piece->window));
}

static imf_planes scratch_of(const imf_gpu_executor *executor, const imf_piece *piece, int step) {
    return imf_scratch_over(executor->buffers->data[IMF_GPU_SCRATCH],
                            executor->chain->steps[step].kernel->gpu_scratch,
                            piece->windows.in[step]);
}

/* `call` comes with the group's input and output. */
static imf_status launch_alone(const imf_gpu_executor *executor, const imf_piece *piece,
                               const imf_group *group, imf_raw_call *call, imf_error *error) {
    IMF_RANGE(group->name);
    const imf_raw_step *step = &executor->chain->steps[group->first];
    call->scratch = scratch_of(executor, piece, group->first);
    call->constants = step->constants;
    memcpy((void *)call->tables, (const void *)executor->tables[group->first], sizeof call->tables);
    IMF_TRY(step->kernel->gpu(&executor->stream, call, error));
    if (!imf_group_ends_chain(executor->chain, group))
        return IMF_OK;
    const imf_sink sink = picture_sink(executor, piece);
    return imf_store_gpu(&executor->stream, &call->out, &sink, error);
}

static imf_status launch_fused(const imf_gpu_executor *executor, const imf_piece *piece,
                               const imf_group *group, const imf_raw_call *ends, imf_error *error) {
    IMF_RANGE(group->name);
    const imf_chain *chain = executor->chain;
    const imf_rect red = imf_bayer_cell(&chain->frame->info, 2);
    imf_fused_call call = {.samples = {.samples = ends->samples, .sites = executor->tables[0][0]},
                           .scratch = scratch_of(executor, piece, group->first + 1),
                           .planes = ends->in,
                           .finish = {.sink = imf_group_ends_chain(chain, group)
                                                  ? picture_sink(executor, piece)
                                                  : imf_sink_of_planes(&ends->out),
                                      .red_x = red.x,
                                      .red_y = red.y}};
    imf_fusion_fill(chain->steps + group->first, group->count, &call);
    return imf_fused_gpu(&executor->stream, &call, error);
}

static imf_status find_input(imf_gpu_executor *executor, const imf_piece *piece, int index,
                             imf_raw_call *call, imf_error *error) {
    const imf_group *group = &executor->chain->plan.groups[index];
    call->in.rect = piece->windows.in[group->first];
    if (index == 0)
        return upload_samples(executor, piece, &call->samples, error);
    const imf_planes before =
        imf_buffers_planes(executor->buffers, executor->chain, piece, index - 1, IMF_GPU);
    call->in = imf_planes_view(&before, call->in.rect);
    return group[-1].device == IMF_CPU ? move_planes(executor, piece, index - 1, IMF_GPU, error)
                                       : IMF_OK;
}

imf_status imf_gpu_executor_run(imf_gpu_executor *executor, const imf_piece *piece, int index,
                                imf_error *error) {
    const imf_chain *chain = executor->chain;
    const imf_group *group = &chain->plan.groups[index];
    imf_raw_call call = {.out =
                             imf_buffers_planes(executor->buffers, chain, piece, index, IMF_GPU)};
    IMF_TRY(find_input(executor, piece, index, &call, error));
    IMF_TRY(imf_gpu_timer_begin(&executor->timer, &executor->stream, error));
    IMF_TRY(group->count > 1 ? launch_fused(executor, piece, group, &call, error)
                             : launch_alone(executor, piece, group, &call, error));
    const imf_work work = {group->name, (double)call.out.rect.width * call.out.rect.height,
                           "pixel"};
    IMF_TRY(imf_gpu_timer_end(&executor->timer, &executor->stream, chain->task, work, error));
    if (imf_group_ends_chain(chain, group) || group[1].device == IMF_GPU)
        return IMF_OK;
    IMF_TRY(move_planes(executor, piece, index, IMF_CPU, error));
    return imf_gpu_timer_collect(&executor->timer, error);
}

imf_status imf_gpu_executor_fetch(imf_gpu_executor *executor, imf_rect window, imf_rect part,
                                  void *target, size_t stride, imf_error *error) {
    const imf_rect held = imf_chain_turned(executor->chain, window);
    const size_t pixel = imf_chain_pixel_size(executor->chain);
    const size_t held_stride = imf_gpu_picture_stride(executor->chain, window);
    const char *first = (const char *)executor->buffers->data[IMF_GPU_PICTURE] +
                        (part.y - held.y) * held_stride + (part.x - held.x) * pixel;
    const transfer what = {target, stride, first, held_stride, part.width * pixel, part.height};
    return copy(executor, "download", what, error);
}

static imf_status upload_tables(imf_gpu_executor *executor, const imf_group *group, size_t *used,
                                imf_error *error) {
    char *memory = executor->buffers->data[IMF_GPU_TABLES];
    for (int i = group->first; i <= imf_group_last(group); i++) {
        for (int slot = 0; slot < IMF_MAX_TABLES; slot++) {
            const imf_raw_table *table = &executor->chain->steps[i].tables[slot];
            executor->tables[i][slot] = NULL;
            if (table->size == 0)
                continue;
            if (!memory || *used + table->size > executor->buffers->bytes[IMF_GPU_TABLES])
                return IMF_FAIL_MEMORY(error);
            const transfer what = {memory + *used, 0, table->data, 0, table->size, 1};
            executor->tables[i][slot] = what.target;
            *used += IMF_ROUND_UP(table->size, IMF_GPU_ALIGNMENT);
            IMF_TRY(copy(executor, "upload", what, error));
        }
    }
    return IMF_OK;
}

static imf_status rehearse(imf_gpu_executor *executor, const imf_piece *piece, imf_error *error) {
    const imf_plan *plan = &executor->chain->plan;
    imf_status status = IMF_OK;
    executor->stream.rehearsing = true;
    for (int i = 0; i < plan->group_count && status == IMF_OK; i++)
        if (plan->groups[i].device == IMF_GPU)
            status = imf_gpu_executor_run(executor, piece, i, error);
    executor->stream.rehearsing = false;
    return status;
}

imf_status imf_gpu_executor_begin(imf_gpu_executor *executor, const imf_gpu *gpu,
                                  const imf_piece *piece, imf_error *error) {
    const double start_ms = imf_now_ms();
    if (!executor->stream.handle)
        IMF_TRY(imf_gpu_stream_create(&executor->stream, gpu, error));
    IMF_TRY(imf_buffers_reserve(executor->buffers, piece, IMF_GPU, error));
    IMF_TRY(rehearse(executor, piece, error));
    imf_task_record_gpu_start(executor->chain->task, start_ms);
    const imf_plan *plan = &executor->chain->plan;
    size_t used = 0;
    for (int i = 0; i < plan->group_count; i++)
        if (plan->groups[i].device == IMF_GPU)
            IMF_TRY(upload_tables(executor, &plan->groups[i], &used, error));
    return IMF_OK;
}

imf_status imf_gpu_executor_reserve(imf_gpu_executor *executor, const imf_piece *piece,
                                    imf_error *error) {
    if (imf_buffers_suffice(executor->buffers, piece, IMF_GPU))
        return IMF_OK;
    const double start_ms = imf_now_ms();
    IMF_TRY(imf_buffers_reserve(executor->buffers, piece, IMF_GPU, error));
    imf_task_record_gpu_start(executor->chain->task, start_ms);
    return IMF_OK;
}

void imf_gpu_executor_free(imf_gpu_executor *executor) {
    imf_gpu_stream_destroy(&executor->stream);
    imf_gpu_timer_free(&executor->timer);
}
