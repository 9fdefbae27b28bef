#include "pipeline/raw/execute/gpu.h"

#include "pipeline/raw/execute/fusion.h"

/* Copies the output of group number `group` to `device`. */
static imf_status move_planes(imf_gpu_executor *executor, const imf_piece *piece, int group,
                              imf_device device, imf_error *error) {
    const imf_device other = device == IMF_GPU ? IMF_CPU : IMF_GPU;
    const imf_planes to =
        imf_piece_buffers_planes(executor->buffers, executor->chain, piece, group, device);
    const imf_planes from =
        imf_piece_buffers_planes(executor->buffers, executor->chain, piece, group, other);
    const imf_copy what = imf_copy_of(to.data, from.data, imf_planes_bytes(&to));
    return (device == IMF_GPU ? imf_queue_upload : imf_queue_download)(&executor->queue, what,
                                                                       error);
}

imf_picture imf_gpu_samples_at(const imf_raw_info *info, void *data) {
    imf_picture samples = imf_raw_samples_at(info, data);
    const size_t pixel = samples.stride / (size_t)samples.width;
    const imf_rect blocks =
        imf_rect_align((imf_rect){0, 0, 1, 1}, imf_bayer_cell(info, IMF_FUSED_BLOCK));
    samples.data = data ? (char *)data + -blocks.x * pixel : NULL;
    samples.stride = IMF_ROUND_UP(samples.stride + IMF_FUSED_BLOCK * pixel, IMF_GPU_ALIGNMENT);
    return samples;
}

static imf_status upload_samples(imf_gpu_executor *executor, const imf_piece *piece,
                                 imf_raw_samples *samples, imf_error *error) {
    const imf_chain *chain = executor->chain;
    const imf_raw_samples host = imf_chain_samples(chain, piece->windows.in[0]);
    *samples = host;
    if (chain->samples_on_gpu)
        return IMF_OK;
    const size_t pixel = host.channels * imf_sample_size(host.type);
    const imf_rect blocks =
        imf_rect_align(host.rect, imf_bayer_cell(&chain->frame->info, IMF_FUSED_BLOCK));
    char *first =
        (char *)executor->buffers->of[IMF_GPU_SAMPLES].data + (host.rect.x - blocks.x) * pixel;
    samples->data = first;
    samples->stride = imf_gpu_samples_stride(&host);
    const imf_copy what = {first,       samples->stride,         host.data,
                           host.stride, host.rect.width * pixel, host.rect.height};
    return imf_queue_upload(&executor->queue, what, error);
}

static imf_destination picture_destination(const imf_gpu_executor *executor,
                                           const imf_piece *piece) {
    return imf_chain_destination(executor->chain, piece->window,
                                 executor->buffers->of[IMF_GPU_PICTURE].data,
                                 imf_gpu_picture_stride(executor->chain, piece->window));
}

static imf_planes scratch_of(const imf_gpu_executor *executor, const imf_piece *piece, int step) {
    return imf_scratch_over(executor->buffers->of[IMF_GPU_SCRATCH].data,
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
    IMF_TRY(step->kernel->gpu(&executor->queue.stream, call, error));
    if (!imf_group_ends_chain(executor->chain, group))
        return IMF_OK;
    const imf_destination destination = picture_destination(executor, piece);
    return imf_store_gpu(&executor->queue.stream, &call->out, &destination, error);
}

static imf_status launch_fused(const imf_gpu_executor *executor, const imf_piece *piece,
                               const imf_group *group, const imf_raw_call *ends, imf_error *error) {
    IMF_RANGE(group->name);
    const imf_chain *chain = executor->chain;
    const imf_rect red = imf_bayer_cell(&chain->frame->info, 2);
    imf_fused_call call = {.samples = {.samples = ends->samples, .sites = executor->tables[0][0]},
                           .scratch = scratch_of(executor, piece, group->first + 1),
                           .planes = ends->in,
                           .finish = {.destination = imf_group_ends_chain(chain, group)
                                                         ? picture_destination(executor, piece)
                                                         : imf_destination_of_planes(&ends->out),
                                      .red_x = red.x,
                                      .red_y = red.y}};
    imf_fusion_fill(chain->steps + group->first, group->count, &call);
    return imf_fused_gpu(&executor->queue.stream, &call, error);
}

static imf_status find_input(imf_gpu_executor *executor, const imf_piece *piece, int index,
                             imf_raw_call *call, imf_error *error) {
    const imf_group *group = &executor->chain->schedule.groups[index];
    call->in.rect = piece->windows.in[group->first];
    if (index == 0)
        return upload_samples(executor, piece, &call->samples, error);
    const imf_planes before =
        imf_piece_buffers_planes(executor->buffers, executor->chain, piece, index - 1, IMF_GPU);
    call->in = imf_planes_view(&before, call->in.rect);
    return group[-1].device == IMF_CPU ? move_planes(executor, piece, index - 1, IMF_GPU, error)
                                       : IMF_OK;
}

imf_status imf_gpu_executor_run(imf_gpu_executor *executor, const imf_piece *piece, int index,
                                imf_error *error) {
    const imf_chain *chain = executor->chain;
    const imf_group *group = &chain->schedule.groups[index];
    imf_raw_call call = {
        .out = imf_piece_buffers_planes(executor->buffers, chain, piece, index, IMF_GPU)};
    IMF_TRY(find_input(executor, piece, index, &call, error));
    IMF_TRY(imf_queue_begin(&executor->queue, error));
    IMF_TRY(group->count > 1 ? launch_fused(executor, piece, group, &call, error)
                             : launch_alone(executor, piece, group, &call, error));
    const imf_work work = {group->name, (double)call.out.rect.width * call.out.rect.height,
                           "pixel"};
    IMF_TRY(imf_queue_end(&executor->queue, work, error));
    if (imf_group_ends_chain(chain, group) || group[1].device == IMF_GPU)
        return IMF_OK;
    IMF_TRY(move_planes(executor, piece, index, IMF_CPU, error));
    return imf_queue_finish(&executor->queue, error);
}

imf_picture imf_gpu_executor_part(const imf_gpu_executor *executor, imf_rect window,
                                  imf_rect part) {
    const imf_chain *chain = executor->chain;
    const imf_rect held = imf_chain_turned(chain, window);
    const size_t stride = imf_gpu_picture_stride(chain, window);
    char *first = (char *)executor->buffers->of[IMF_GPU_PICTURE].data + (part.y - held.y) * stride +
                  (part.x - held.x) * imf_chain_pixel_size(chain);
    return (imf_picture){first, part.width, part.height, chain->format.channels, chain->format.type,
                         stride};
}

static imf_status upload_tables(imf_gpu_executor *executor, const imf_group *group, size_t *used,
                                imf_error *error) {
    char *memory = executor->buffers->of[IMF_GPU_TABLES].data;
    for (int i = group->first; i <= imf_group_last(group); i++) {
        for (int slot = 0; slot < IMF_MAX_TABLES; slot++) {
            const imf_raw_table *table = &executor->chain->steps[i].tables[slot];
            executor->tables[i][slot] = NULL;
            if (table->size == 0)
                continue;
            if (!memory || *used + table->size > executor->buffers->of[IMF_GPU_TABLES].bytes)
                return IMF_FAIL_MEMORY(error);
            const imf_copy what = imf_copy_of(memory + *used, table->data, table->size);
            executor->tables[i][slot] = what.target;
            *used += IMF_ROUND_UP(table->size, IMF_GPU_ALIGNMENT);
            IMF_TRY(imf_queue_upload(&executor->queue, what, error));
        }
    }
    return IMF_OK;
}

typedef struct {
    imf_gpu_executor *executor;
    const imf_piece *piece;
} rehearsal;

static imf_status queue_groups(void *work, imf_error *error) {
    const rehearsal *it = work;
    const imf_schedule *schedule = &it->executor->chain->schedule;
    for (int i = 0; i < schedule->group_count; i++)
        if (schedule->groups[i].device == IMF_GPU)
            IMF_TRY(imf_gpu_executor_run(it->executor, it->piece, i, error));
    return IMF_OK;
}

imf_status imf_gpu_executor_begin(imf_gpu_executor *executor, const imf_piece *piece,
                                  imf_error *error) {
    const double start_ms = imf_now_ms();
    if (executor->queue.device != IMF_GPU)
        IMF_TRY(imf_queue_open(&executor->queue, executor->chain->task, IMF_GPU, error));
    executor->queue.task = executor->chain->task;
    IMF_TRY(imf_piece_buffers_reserve(executor->buffers, piece, IMF_GPU, error));
    IMF_TRY(
        imf_queue_rehearse(&executor->queue, queue_groups, &(rehearsal){executor, piece}, error));
    imf_task_record_gpu_start(executor->chain->task, start_ms);
    const imf_schedule *schedule = &executor->chain->schedule;
    size_t used = 0;
    for (int i = 0; i < schedule->group_count; i++)
        if (schedule->groups[i].device == IMF_GPU)
            IMF_TRY(upload_tables(executor, &schedule->groups[i], &used, error));
    return IMF_OK;
}

imf_status imf_gpu_executor_reserve(imf_gpu_executor *executor, const imf_piece *piece,
                                    imf_error *error) {
    if (imf_piece_buffers_suffice(executor->buffers, piece, IMF_GPU))
        return IMF_OK;
    const double start_ms = imf_now_ms();
    IMF_TRY(imf_piece_buffers_reserve(executor->buffers, piece, IMF_GPU, error));
    imf_task_record_gpu_start(executor->chain->task, start_ms);
    return IMF_OK;
}
