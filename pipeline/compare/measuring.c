#include "pipeline/compare/measuring.h"

#include "pipeline/core/gpu_timer.h"
#include "pipeline/core/run_gpu.h"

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

enum { A_SAMPLES, B_SAMPLES, A_TABLE, B_TABLE, TILES, BUFFER_COUNT };

typedef struct {
    imf_gpu_stream stream;
    imf_gpu_timer timer;
    void *buffers[BUFFER_COUNT];
    size_t bytes[BUFFER_COUNT];
    imf_pair pair; /* with the device's pointers */
} gpu_measuring;

static imf_status prepare(gpu_measuring *on, const imf_task *task, imf_error *error) {
    const imf_gpu *gpu;
    IMF_TRY(imf_run_gpu(task->run, task, &gpu, error));
    const double start_ms = imf_now_ms();
    IMF_TRY(imf_gpu_stream_create(&on->stream, gpu, error));
    for (int i = 0; i < BUFFER_COUNT; i++)
        if (on->bytes[i])
            IMF_TRY(imf_gpu_alloc(&on->buffers[i], on->bytes[i], error));
    on->pair.a.data = on->buffers[A_SAMPLES];
    on->pair.b.data = on->buffers[B_SAMPLES];
    on->pair.a.colour.linear = on->buffers[A_TABLE];
    on->pair.b.colour.linear = on->buffers[B_TABLE];
    on->stream.rehearsing = true;
    IMF_TRY(imf_gpu_timer_begin(&on->timer, &on->stream, error));
    IMF_TRY(imf_measure_gpu(&on->stream, &on->pair, on->buffers[TILES], error));
    on->stream.rehearsing = false;
    imf_task_record_gpu_start(task, start_ms);
    return IMF_OK;
}

static imf_status copy_and_measure(gpu_measuring *on, const imf_task *task, const imf_pair *pair,
                                   imf_measures *tiles, imf_error *error) {
    const imf_gpu_stream *stream = &on->stream;
    const void *sources[TILES] = {pair->a.data, pair->b.data, pair->a.colour.linear,
                                  pair->b.colour.linear};
    imf_work upload = {"upload", 0, "B"};
    IMF_TRY(imf_gpu_timer_begin(&on->timer, stream, error));
    for (int i = 0; i < TILES; i++) {
        if (on->bytes[i])
            IMF_TRY(imf_gpu_copy(stream, on->buffers[i], sources[i], on->bytes[i], error));
        upload.amount += (double)on->bytes[i];
    }
    IMF_TRY(imf_gpu_timer_end(&on->timer, stream, task, upload, error));

    IMF_TRY(imf_gpu_timer_begin(&on->timer, stream, error));
    IMF_TRY(imf_measure_gpu(stream, &on->pair, on->buffers[TILES], error));
    IMF_TRY(imf_gpu_timer_end(&on->timer, stream, task, measuring_work(pair), error));

    const imf_work download = {"download", (double)on->bytes[TILES], "B"};
    IMF_TRY(imf_gpu_timer_begin(&on->timer, stream, error));
    IMF_TRY(imf_gpu_copy(stream, tiles, on->buffers[TILES], on->bytes[TILES], error));
    IMF_TRY(imf_gpu_timer_end(&on->timer, stream, task, download, error));
    return imf_gpu_timer_collect(&on->timer, error);
}

static imf_status measure_on_gpu(const imf_task *task, const imf_pair *pair, imf_measures *tiles,
                                 imf_error *error) {
    gpu_measuring on = {.pair = *pair,
                        .bytes = {side_bytes(pair, &pair->a), side_bytes(pair, &pair->b),
                                  table_bytes(pair, &pair->a), table_bytes(pair, &pair->b),
                                  imf_measure_tile_count(pair) * sizeof *tiles}};
    imf_status status = prepare(&on, task, error);
    if (status == IMF_OK)
        status = copy_and_measure(&on, task, pair, tiles, error);
    imf_gpu_stream_destroy(&on.stream);
    imf_gpu_timer_free(&on.timer);
    for (int i = 0; i < BUFFER_COUNT; i++)
        imf_gpu_free(on.buffers[i]);
    return status;
}

imf_status imf_measuring_run(const imf_task *task, const imf_pair *pair, imf_device device,
                             int threads, imf_measures *tiles, imf_error *error) {
    IMF_RANGE("measure");
    if (device == IMF_GPU)
        return measure_on_gpu(task, pair, tiles, error);
    const double start_ms = imf_now_ms();
    imf_measure_cpu(pair, task->run->isa, threads, tiles);
    imf_task_record_cpu(task, measuring_work(pair), start_ms);
    return IMF_OK;
}
