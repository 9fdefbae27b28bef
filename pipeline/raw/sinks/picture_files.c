/* The sinks for PNG, TIFF and JPEG files. */
#include <stdlib.h>
#include <unistd.h>

#include "pipeline/raw/sinks/sink.h"

typedef struct {
    imf_picture_writer *writer;
    int held; /* the file in memory that a stream will take, or -1 */
} picture_file;

/* Beside an encoder on the GPU, the host only writes. */
static const char *host_work(const imf_sink_target *target) {
    return target->queue ? "write" : "encode";
}

static void record(const imf_sink_target *target, double pixels, double start_ms) {
    imf_task_record_cpu(target->task, (imf_work){host_work(target), pixels, "pixel"}, start_ms);
}

static imf_status begin(const imf_sink_target *target, void **state, imf_error *error) {
    IMF_RANGE(host_work(target));
    const double start_ms = imf_now_ms();
    picture_file *file = *state = malloc(sizeof *file);
    if (!file)
        return IMF_FAIL_MEMORY(error);
    *file = (picture_file){NULL, -1};
    if (target->stream)
        IMF_TRY(imf_stream_hold_picture(&file->held, error));
    imf_encoding encoding = target->encoding;
    encoding.descriptor = file->held;
    const imf_status status = imf_picture_writer_open(
        &file->writer, target->stream ? NULL : target->path, &target->format, &encoding, error);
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
    imf_picture_writer *writer = ((picture_file *)state)->writer;
    imf_compressed_strip compressed;
    if (target->queue)
        IMF_TRY(compress_on_gpu(target, first_row, band, &compressed, error));
    imf_take_core(target->cores);
    const double start_ms = imf_now_ms();
    const imf_status status = target->queue
                                  ? imf_picture_writer_add_compressed(writer, compressed, error)
                                  : imf_picture_writer_add(writer, band, error);
    imf_leave_core(target->cores);
    record(target, (double)band->width * band->height, start_ms);
    return imf_about(target->path, status, error);
}

static imf_status finish(const imf_sink_target *target, void *state, imf_status status,
                         imf_error *error) {
    IMF_RANGE(host_work(target));
    const double start_ms = imf_now_ms();
    const picture_file file = state ? *(picture_file *)state : (picture_file){NULL, -1};
    free(state);
    imf_status finished = imf_picture_writer_finish(file.writer, status, error);
    if (finished == IMF_OK && file.held >= 0)
        finished = imf_stream_send(target->stream, target->turn, file.held, error);
    if (file.held >= 0)
        close(file.held);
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
