#include "pipeline/raw/develop/saved_stages.h"

#include <limits.h>
#include <string.h>

#include "base/memory.h"
#include "io/encode/picture_writer.h"
#include "io/path.h"
#include "pipeline/core/words.h"
#include "pipeline/raw/sources/decode.h"
#include "pipeline/raw/stages/stage.h"

#define STAGE_NAMES "all|decode|linearize|demosaic|denoise|geometry|color|tone|sharpen"

enum { BAND_BYTES = 4 << 20 };

/* Sets the bit of each word of a list such as "demosaic,tone". */
static imf_status parse_stages(const char *text, unsigned *chosen, imf_error *error) {
    for (bool more = true; more;) {
        const size_t length = strcspn(text, ",");
        char word[32];
        snprintf(word, sizeof word, "%.*s", (int)IMF_MIN(length, sizeof word), text);
        const int index = imf_word_index(STAGE_NAMES, word);
        if (index < 0)
            return imf_fail_choice(STAGE_NAMES, word, error);
        *chosen |= 1U << index;
        more = text[length] != 0;
        text += length + more;
    }
    return IMF_OK;
}

static imf_status check_stages(const char *text, imf_error *error) {
    unsigned chosen = 0;
    return parse_stages(text, &chosen, error);
}

static const imf_param params[] = {
    {"save-stage", IMF_PARAM_LIST, "STAGE,...|all", .check = check_stages, .not_in_presets = true,
     .help = "Also write these stages' output beside each picture, as float TIFF named like "
             "IMG_1.demosaic.tif."},
    {0},
};
const imf_param_group imf_params_inspection = {"inspection", params};

typedef struct {
    imf_task *task;
    const imf_raw_frame *frame;
    imf_develop_settings settings;
    imf_developer *developer;
    const imf_stage *stage;
    imf_picture_format format; /* of what the stage gives */
} saving;

static unsigned bit_of(const imf_stage *stage) {
    const int index = imf_word_index(STAGE_NAMES, stage->name);
    return index < 0 ? 0 : 1U << index;
}

static imf_status fill_band(const saving *self, int first_row, const imf_picture *band,
                            imf_error *error) {
    IMF_TRY(imf_run_poll(self->task->run, error));
    if (self->stage != &imf_stage_decode)
        return imf_developer_rows(self->developer, first_row, band, error);
    const imf_picture *samples = &self->frame->samples;
    for (int y = 0; y < band->height; y++) {
        const void *source = imf_picture_row(samples, first_row + y);
        float *target = imf_picture_row(band, y);
        for (int i = 0; i < band->width * band->channels; i++)
            target[i] = samples->type == IMF_F32 ? ((const float *)source)[i]
                                                 : (float)((const uint16_t *)source)[i];
    }
    return IMF_OK;
}

/* Moves one channel to the start of each row. */
static imf_picture keep_channel(imf_picture band, int channel) {
    for (int y = 0; y < band.height; y++) {
        float *row = imf_picture_row(&band, y);
        for (int x = 0; x < band.width; x++)
            row[x] = row[x * band.channels + channel];
    }
    band.channels = 1;
    return band;
}

/* `channel` is -1 for all of them. */
static imf_status write_bands(const saving *self, imf_picture_writer *writer, int channel,
                              imf_error *error) {
    const imf_picture_format *format = &self->format;
    const size_t stride = imf_format_row_bytes(format);
    const int rows = (int)IMF_MAX(IMF_MIN(BAND_BYTES, self->settings.memory / 2) / stride, 1);
    imf_picture band = {
        imf_host_alloc(rows, stride), format->width, rows, format->channels, IMF_F32, stride};
    imf_status status = band.data ? IMF_OK : IMF_FAIL_MEMORY(error);
    for (int row = 0; row < format->height && status == IMF_OK; row += rows) {
        band.height = IMF_MIN(rows, format->height - row);
        status = fill_band(self, row, &band, error);
        if (status != IMF_OK)
            break;
        const imf_picture kept = channel < 0 ? band : keep_channel(band, channel);
        const double start_ms = imf_now_ms();
        status = imf_picture_writer_add(writer, &kept, error);
        imf_task_record_cpu(
            self->task, (imf_work){"encode", (double)band.width * band.height, "pixel"}, start_ms);
    }
    free(band.data);
    return status;
}

/* Whether it is one of the run's files, or a picture that is made of one. */
static bool is_taken(const imf_run *run, const char *path) {
    const imf_report *report = &run->context->report;
    for (size_t i = 0; i < report->file_count; i++) {
        const imf_file_report *file = report->files[i];
        if ((file->output && strcmp(file->output, path) == 0) ||
            (imf_path_has_extension(file->input, "tif") && imf_path_same_file(file->input, path)))
            return true;
    }
    return false;
}

static imf_status write_file(const saving *self, int channel, imf_error *error) {
    const imf_run *run = self->task->run;
    const char *picture = self->task->report->output;
    const imf_encoding encoding = {IMF_FORMAT_TIFF, IMF_COMPRESS_NONE, .threads = 1,
                                   .replace = imf_option_flag(run->options, "overwrite")};
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%.*s%s%s.tif", (int)(imf_path_extension(picture) - picture),
             picture, self->stage->name, (const char *[]){"", "-1", "-2", "-3", "-4"}[channel + 1]);
    if (is_taken(run, path))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "%s: is the name of an input or of its picture; choose another output",
                        path);
    if (!encoding.replace && imf_path_exists(path)) {
        const imf_warnings warnings = imf_task_warnings(self->task);
        imf_warn(&warnings, "%s is already there, and is kept; --overwrite replaces it", path);
        return IMF_OK;
    }
    IMF_TRY(imf_run_check_output(run, path, error));
    imf_picture_format format = self->format;
    format.channels = channel < 0 ? format.channels : 1;
    imf_picture_writer *writer = NULL;
    imf_status status = imf_picture_writer_open(&writer, path, &format, &encoding, error);
    if (status == IMF_OK)
        status = write_bands(self, writer, channel, error);
    return imf_about(path, imf_picture_writer_finish(writer, status, error), error);
}

static imf_status begin(saving *self, const imf_stage *last, imf_error *error) {
    self->stage = self->settings.last_stage = last;
    if (last != &imf_stage_decode)
        return imf_developer_begin(self->developer, self->task, self->frame, &self->settings,
                                   &self->format, error);
    const imf_picture *samples = &self->frame->samples;
    self->format = (imf_picture_format){.width = samples->width,
                                        .height = samples->height,
                                        .channels = samples->channels,
                                        .type = IMF_F32,
                                        .linear = true,
                                        .orientation = 1};
    return IMF_OK;
}

static imf_status save_chosen(saving *self, unsigned chosen, imf_error *error) {
    IMF_TRY(begin(self, NULL, error));
    const imf_schedule *plan = imf_developer_schedule(self->developer);
    for (int i = 0; i < plan->stage_count && chosen & 1; i++)
        chosen |= bit_of(plan->stages[i]) | bit_of(&imf_stage_decode);
    bool in_camera_colours = true;
    for (const imf_stage *const *stage = self->task->run->options->job->stages; *stage; stage++) {
        in_camera_colours &= *stage != &imf_stage_color.stage;
        if (!(chosen & bit_of(*stage)))
            continue;
        IMF_TRY(begin(self, *stage, error));
        if (in_camera_colours)
            self->format.space = IMF_SPACE_CAMERA;
        if (self->format.channels < 4)
            IMF_TRY(write_file(self, -1, error));
        for (int channel = 0; channel < 4 && self->format.channels == 4; channel++)
            IMF_TRY(write_file(self, channel, error));
    }
    return IMF_OK;
}

imf_status imf_save_stages(imf_task *task, const imf_raw_frame *frame,
                           const imf_develop_settings *settings, imf_error *error) {
    const imform_paths lists = imf_option_list(task->run->options, "save-stage");
    unsigned chosen = 0;
    for (size_t i = 0; i < lists.count; i++)
        IMF_TRY(parse_stages(lists.items[i], &chosen, error));
    if (!chosen || !task->report->output)
        return IMF_OK;
    saving self = {task, frame, *settings};
    self.settings.output = IMF_F32;
    IMF_TRY(imf_developer_create(&self.developer, task->run, error));
    const imf_status status = save_chosen(&self, chosen, error);
    imf_developer_destroy(self.developer);
    return status;
}
