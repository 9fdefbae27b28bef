/* The sinks for PNG, TIFF and JPEG files. */
#include "pipeline/raw/sinks/sink.h"

static void record(const imf_sink_target *target, double pixels, double start_ms) {
    imf_task_record_cpu(target->task, (imf_work){"encode", pixels, "pixel"}, start_ms);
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

static imf_status add(const imf_sink_target *target, void *state, int first_row,
                      const imf_picture *band, imf_error *error) {
    (void)first_row;
    IMF_RANGE("encode");
    const double start_ms = imf_now_ms();
    const imf_status status = imf_picture_writer_add(state, band, error);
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

const imf_raw_sink imf_sink_png = {
    .begin = begin,
    .add = add,
    .finish = finish,
    .format = {"PNG", "png", "png", IMF_FORMAT_PNG, IMF_U8, IMF_U16, IMF_COMPRESS_FAST}};

const imf_raw_sink imf_sink_tiff = {
    .begin = begin,
    .add = add,
    .finish = finish,
    .format = {"TIFF", "tif", "tif|tiff", IMF_FORMAT_TIFF, IMF_U16, IMF_F32, IMF_COMPRESS_NONE}};

const imf_raw_sink imf_sink_jpeg = {
    .begin = begin,
    .add = add,
    .finish = finish,
    .format = {"JPEG", "jpg", "jpg|jpeg", IMF_FORMAT_JPEG, IMF_U8, IMF_U8, IMF_COMPRESS_NONE}};
