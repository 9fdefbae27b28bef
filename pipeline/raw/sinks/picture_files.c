/* The sinks for PNG, TIFF and JPEG files. */
#include "pipeline/raw/sinks/sink.h"

/* Beside an encoder on the GPU, the host only writes. */
static void record(const imf_sink_target *target, double pixels, double start_ms) {
    imf_task_record_cpu(target->task,
                        (imf_work){target->queue ? "write" : "encode", pixels, "pixel"}, start_ms);
}

static imf_status begin(const imf_sink_target *target, void **state, imf_error *error) {
    IMF_RANGE("encode");
    const double start_ms = imf_now_ms();
    imf_picture_writer *writer;
    const imf_status status =
        imf_picture_writer_open(&writer, target->path, &target->format, &target->encoding, error);
    *state = writer;
    record(target, 0, start_ms);
    return imf_about(target->path, status, error);
}

static imf_status upload(const imf_sink_target *target, imf_picture *band, imf_error *error) {
    const size_t stride = imf_format_row_bytes(&target->format), rows = (size_t)band->height;
    IMF_TRY(imf_buffer_fit(&target->kept->band, IMF_ON_GPU, stride * rows, error));
    const imf_copy transfer = {
        target->kept->band.data, stride, band->data, band->stride, stride, rows};
    band->data = transfer.target;
    band->stride = stride;
    return imf_queue_upload(target->queue, transfer, error);
}

static imf_status compress_on_gpu(const imf_sink_target *target, int first_row,
                                  const imf_picture *band, imf_compressed_strip *compressed,
                                  imf_error *error) {
    const int height = target->format.height;
    imf_gpu_strip strip = {target->queue,
                           target->kept,
                           &target->encoding,
                           *band,
                           .last = first_row + band->height == height,
                           .gpu_copies = target->gpu_frames * height / band->height};
    if (target->bands_on == IMF_CPU)
        IMF_TRY(upload(target, &strip.band, error));
    return target->file_sink->format.gpu->compress(&strip, compressed, error);
}

static imf_status add(const imf_sink_target *target, void *state, int first_row,
                      const imf_picture *band, imf_error *error) {
    IMF_RANGE("encode");
    imf_compressed_strip compressed;
    if (target->queue)
        IMF_TRY(compress_on_gpu(target, first_row, band, &compressed, error));
    const double start_ms = imf_now_ms();
    const imf_status status = target->queue
                                  ? imf_picture_writer_add_compressed(state, compressed, error)
                                  : imf_picture_writer_add(state, band, error);
    record(target, (double)band->width * band->height, start_ms);
    return imf_about(target->path, status, error);
}

static imf_status finish(const imf_sink_target *target, void *state, imf_status status,
                         imf_error *error) {
    IMF_RANGE("encode");
    const double start_ms = imf_now_ms();
    const imf_status finished = imf_picture_writer_finish(state, status, error);
    if (status != IMF_OK)
        return status;
    record(target, 0, start_ms);
    return imf_about(target->path, finished, error);
}

const imf_raw_sink imf_sink_png = {.begin = begin,
                                   .add = add,
                                   .finish = finish,
                                   .format = {"PNG", "png", "png", IMF_FORMAT_PNG, IMF_U8, IMF_U16,
                                              IMF_COMPRESS_FAST, &imf_gpu_encoder_png}};

const imf_raw_sink imf_sink_tiff = {
    .begin = begin,
    .add = add,
    .finish = finish,
    .format = {"TIFF", "tif", "tif|tiff", IMF_FORMAT_TIFF, IMF_U16, IMF_F32, IMF_COMPRESS_NONE}};

const imf_raw_sink imf_sink_jpeg = {.begin = begin,
                                    .add = add,
                                    .finish = finish,
                                    .format = {"JPEG", "jpg", "jpg|jpeg", IMF_FORMAT_JPEG, IMF_U8,
                                               IMF_U8, IMF_COMPRESS_NONE, &imf_gpu_encoder_jpeg}};
