/* One frame of a camera plan. */
#include <stdlib.h>

#include "io/file_writer.h"
#include "pipeline/core/thumbnail.h"
#include "pipeline/frames/mosaic.h"
#include "pipeline/raw/develop/saved_stages.h"
#include "pipeline/raw/develop/verify.h"
#include "pipeline/raw/sinks/encode.h"
#include "pipeline/raw/stages/analysis.h"
#include "pipeline/raw/stages/stage.h"

/* Between two reports of progress. Fewer would leave threads waiting for each other. */
enum { BAND_PIXELS_A_THREAD = 2 << 20 };

typedef struct imf_camera_frames {
    imf_mosaic mosaic;
    imf_output_kind kind;
    imf_developer *developer;
    /* What the developer was prepared for. */
    bool prepared;
    imf_raw_info info;
    imf_develop_settings settings;
    imf_picture_format format;
} camera_frames;

void imf_camera_frames_drop(imform_plan *plan) {
    if (!plan->camera)
        return;
    imf_developer_destroy(plan->camera->developer);
    imf_mosaic_free(&plan->camera->mosaic);
    free(plan->camera);
    plan->camera = NULL;
}

static const char *output_file(const imform_plan *plan) {
    return plan->output.files.count > 0 ? plan->output.files.items[0] : NULL;
}

/* Without --depth or a file, an array that is there decides the type. */
static imf_status choose_output(imform_plan *plan, imf_output_kind *kind, imf_error *error) {
    const imform_array *array = plan->output.array;
    const char *file = output_file(plan);
    if (plan->run.inputs.count > 1 || plan->output.files.count > 1)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "a plan develops one file into one picture; run it for each");
    IMF_TRY(imf_output_kind_read(&plan->run, file, kind, error));
    if (file)
        return imf_run_check_output(&plan->run, file, error);
    if (imf_option_given(plan->options, "save-stage"))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--save-stage writes beside an output file; name one, or leave it out");
    if (array && array->data && !imf_option_given(plan->options, "depth"))
        kind->type = array->type == IMFORM_FLOAT32  ? IMF_F32
                     : array->type == IMFORM_UINT16 ? IMF_U16
                                                    : IMF_U8;
    return IMF_OK;
}

static bool host_reads_samples(const imform_plan *plan) {
    return imf_placement_of(&plan->run.placement, &imf_stage_linearize.stage) != IMF_GPU ||
           imf_options_analyse_frames(plan->options) || imf_option_flag(plan->options, "verify") ||
           imf_option_given(plan->options, "save-stage");
}

static bool is_prepared_for(const camera_frames *self, const imf_develop_settings *settings) {
    const imf_raw_frame *frame = &self->mosaic.frame;
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a false difference only costs time
    const bool same_info = memcmp(&self->info, &frame->info, sizeof self->info) == 0;
    return self->prepared && same_info && !frame->opcodes &&
           settings->output == self->settings.output &&
           imf_same_placement(&settings->placement, &self->settings.placement);
}

static imf_status prepare(imform_plan *plan, imf_error *error) {
    camera_frames *self = plan->camera;
    imf_run *run = &plan->run;
    const imf_raw_frame *frame = &self->mosaic.frame;
    imf_develop_settings settings = {
        .threads = run->threads, .memory = run->memory / 2, .output = self->kind.type};
    double core_ms, gpu_ms;
    imf_develop_estimate(run, &frame->info, settings.output, &core_ms, &gpu_ms);
    IMF_TRY(imf_run_place(run, &plan->task, core_ms / run->threads * plan->frames,
                          gpu_ms * plan->frames, &settings.placement, error));
    if (!imf_option_flag(plan->options, "explain")) {
        IMF_TRY(imf_verify_raw(&plan->task, frame, &settings, error));
        IMF_TRY(imf_save_stages(&plan->task, frame, &settings, error));
    }
    if (is_prepared_for(self, &settings)) {
        imf_developer_begin_again(self->developer);
        return IMF_OK;
    }
    const double start_ms = imf_now_ms();
    if (!self->developer)
        IMF_TRY(imf_developer_create(&self->developer, run, error));
    IMF_TRY(
        imf_developer_begin(self->developer, &plan->task, frame, &settings, &self->format, error));
    imf_task_record_cpu(&plan->task, (imf_work){.name = "plan"}, start_ms);
    self->prepared = !frame->opcodes && !imf_options_analyse_frames(plan->options);
    memcpy(&self->info, &frame->info, sizeof self->info);
    self->settings = settings;
    return IMF_OK;
}

static bool ends_on_gpu(const camera_frames *self) {
    const imf_schedule *stages = imf_developer_schedule(self->developer);
    return stages->groups[stages->group_count - 1].device == IMF_GPU;
}

static imf_status develop(imform_plan *plan, const imf_picture *picture, imf_error *error) {
    const size_t usual = (size_t)BAND_PIXELS_A_THREAD * (size_t)plan->run.threads;
    const int bands =
        ends_on_gpu(plan->camera)
            ? 1
            : (int)IMF_DIV_UP((size_t)picture->width * (size_t)picture->height, usual);
    const int rows = IMF_DIV_UP(picture->height, bands);
    for (int row = 0; row < picture->height; row += rows) {
        IMF_TRY(imf_run_progress(&plan->run, (double)row / picture->height, error));
        imf_picture band = *picture;
        band.data = imf_picture_row(picture, row);
        band.height = IMF_MIN(rows, picture->height - row);
        IMF_TRY(imf_developer_rows(plan->camera->developer, row, &band, error));
    }
    return imf_run_progress(&plan->run, 1, error);
}

static imform_array array_for(const imf_picture_format *format) {
    static const imform_type types[] = {IMFORM_UINT8, IMFORM_UINT16, IMFORM_FLOAT32};
    const bool colour = format->channels > 1;
    return (imform_array){.type = types[format->type],
                          .rank = 2 + colour,
                          .shape = {format->height, format->width, colour ? format->channels : 0}};
}

/* `picture` is on the host. */
static imf_status write_file(imform_plan *plan, const imf_picture *picture,
                             const imf_picture_format *format, imf_error *error) {
    const char *file = output_file(plan);
    imf_capture capture = plan->camera->mosaic.frame.info.capture;
    imf_encoding encoding = imf_output_encoding(&plan->camera->kind, &capture);
    encoding.threads = plan->run.threads;
    const double start_ms = imf_now_ms();
    IMF_TRY(imf_about(file, imf_picture_write(file, picture, format, &encoding, error), error));
    const imf_work work = {"encode", (double)picture->width * picture->height, "pixel"};
    imf_task_record_cpu(&plan->task, work, start_ms);
    return IMF_OK;
}

static void keep_thumbnail(const imform_plan *plan, const imf_picture *picture) {
    imf_thumbnail thumbnail;
    imf_thumbnail_begin(&thumbnail, &plan->task, &plan->camera->format);
    imf_thumbnail_add(&thumbnail, picture);
    imf_thumbnail_free(&thumbnail);
}

static imf_status make_picture(imform_plan *plan, imf_error *error) {
    const imf_picture_format *format = &plan->camera->format;
    const imform_array *array = plan->output.array;
    imform_array target = array_for(format);
    if (array)
        IMF_TRY(imf_frame_open_output(plan, &target, error));
    const bool direct =
        array && (!imf_view_on_gpu(array) || (ends_on_gpu(plan->camera) && !output_file(plan)));
    if (!direct)
        IMF_TRY(imf_buffer_fit(&plan->staged_output, IMF_ON_HOST, imf_view_bytes(&target), error));
    target = direct ? *array : imf_view_packed_at(&target, plan->staged_output.data);
    const imf_picture picture = imf_view_picture(&target);
    IMF_TRY(develop(plan, &picture, error));
    if (!imf_view_on_gpu(&target))
        keep_thumbnail(plan, &picture);
    if (array && !direct)
        IMF_TRY(imf_frame_deliver(plan, picture.data, error));
    return output_file(plan) ? write_file(plan, &picture, format, error) : IMF_OK;
}

imf_status imf_camera_frame_run(imform_plan *plan, imf_error *error) {
    camera_frames *self = plan->camera = plan->camera ? plan->camera : calloc(1, sizeof *self);
    if (!self)
        return IMF_FAIL_MEMORY(error);
    const bool explains = imf_option_flag(plan->options, "explain");
    IMF_TRY(choose_output(plan, &self->kind, error));
    if (imf_placement_uses(&plan->run.placement, IMF_GPU))
        imf_run_start_gpu(&plan->run);
    IMF_TRY(imf_mosaic_take(&self->mosaic, plan, host_reads_samples(plan), error));
    IMF_TRY(prepare(plan, error));
    if (!explains)
        return make_picture(plan, error);
    imf_developer_describe(self->developer, imf_run_result(&plan->run));
    return IMF_OK;
}
