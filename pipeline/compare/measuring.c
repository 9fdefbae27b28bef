#include "pipeline/compare/measuring.h"

#include "pipeline/runtime/queue.h"

static size_t side_bytes(const imf_pair *pair, const imf_side *side) {
    return pair->height * side->row_step * imf_value_size(side->type);
}

static size_t table_bytes(const imf_pair *pair, const imf_side *side) {
    return pair->with_colour ? ((size_t)side->colour.steps + 1) * sizeof(float) : 0;
}

static imf_work measuring_work(const imf_pair *pair) {
    return (imf_work){"measure", (double)pair->width * (double)pair->height, "pixel"};
}

void imf_measuring_estimate(const imf_pair *pair, double *core_ms, double *gpu_ms) {
    const double ns_a_pixel =
        pair->channels * (pair->with_ssim ? 1.5 : 0.4) + 10 * pair->with_colour;
    const double pageable_bytes_a_ms = 8e6, allocation_ms = 2;
    *core_ms = measuring_work(pair).amount * ns_a_pixel / 1e6;
    *gpu_ms = allocation_ms + (double)(side_bytes(pair, &pair->a) + side_bytes(pair, &pair->b)) /
                                  pageable_bytes_a_ms;
}

typedef struct {
    imf_queue queue;
    imf_pair pair; /* with the GPU's pointers */
    imf_measures *tiles;
} gpu_measuring;

static imf_status launch(void *work, imf_error *error) {
    gpu_measuring *on = work;
    IMF_TRY(imf_queue_begin(&on->queue, error));
    IMF_TRY(imf_measure_gpu(&on->queue.stream, &on->pair, on->tiles, error));
    return imf_queue_end(&on->queue, measuring_work(&on->pair), error);
}

static imf_status measure_on_gpu(gpu_measuring *on, const imf_task *task, const imf_pair *pair,
                                 imf_measures *tiles, imf_error *error) {
    imf_queue *queue = &on->queue;
    imf_copy uploads[] = {imf_copy_of(NULL, pair->a.data, side_bytes(pair, &pair->a)),
                          imf_copy_of(NULL, pair->b.data, side_bytes(pair, &pair->b)),
                          imf_copy_of(NULL, pair->a.colour.linear, table_bytes(pair, &pair->a)),
                          imf_copy_of(NULL, pair->b.colour.linear, table_bytes(pair, &pair->b))};
    const size_t count = pair->with_colour ? 4 : 2;
    const size_t tile_bytes = imf_measure_tile_count(pair) * sizeof *tiles;
    IMF_TRY(imf_queue_open(queue, task, IMF_GPU, error));
    const double start_ms = imf_now_ms();
    for (size_t i = 0; i < count; i++)
        IMF_TRY(imf_queue_alloc(queue, (void *)&uploads[i].target, uploads[i].row_bytes, error));
    IMF_TRY(imf_queue_alloc(queue, (void *)&on->tiles, tile_bytes, error));
    on->pair.a.data = uploads[0].target;
    on->pair.b.data = uploads[1].target;
    on->pair.a.colour.linear = uploads[2].target;
    on->pair.b.colour.linear = uploads[3].target;
    IMF_TRY(imf_queue_rehearse(queue, launch, on, error));
    imf_task_record_gpu_start(task, start_ms);
    for (size_t i = 0; i < count; i++)
        IMF_TRY(imf_queue_upload(queue, uploads[i], error));
    IMF_TRY(launch(on, error));
    IMF_TRY(imf_queue_download(queue, imf_copy_of(tiles, on->tiles, tile_bytes), error));
    return imf_queue_finish(queue, error);
}

imf_status imf_measuring_run(const imf_task *task, const imf_pair *pair, imf_device device,
                             int threads, imf_measures *tiles, imf_error *error) {
    IMF_RANGE("measure");
    if (device == IMF_GPU) {
        gpu_measuring on = {.pair = *pair};
        const imf_status status = measure_on_gpu(&on, task, pair, tiles, error);
        imf_queue_close(&on.queue);
        return status;
    }
    const double start_ms = imf_now_ms();
    imf_measure_cpu(pair, task->run->isa, threads, tiles);
    imf_task_record_cpu(task, measuring_work(pair), start_ms);
    return IMF_OK;
}
