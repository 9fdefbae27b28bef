/* The figure, as a PNG or as the report's thumbnail. Its scale depends on all the levels, so they
 * are collected first: in memory, or beyond a quarter of the budget in a temporary file. */
#include <sys/mman.h>

#include "base/memory.h"
#include "io/encode/picture_writer.h"
#include "io/radar/spill.h"
#include "pipeline/core/json.h"
#include "pipeline/core/thumbnail.h"
#include "pipeline/sar/sinks/figure.h"
#include "pipeline/sar/sinks/range_gain.h"
#include "pipeline/sar/sinks/record.h"
#include "pipeline/sar/sinks/sink.h"

enum { BAND_BYTES = 16 << 20 };

typedef struct {
    imf_detected detected;
    size_t bytes; /* of the levels */
    bool spills;
    imf_file spill;

    imf_figure *figure;
    imf_picture band; /* Its height is the picture's until the painting begins. */
    imf_display display;
    imf_text record;
    imf_picture_writer *writer;
    imf_thumbnail thumbnail;
} picture_output;

static imf_product_kind takes(const imform_options *options) {
    (void)options;
    return IMF_LEVELS;
}

static imf_status begin(const imf_radar_output *output, imf_error *error) {
    picture_output *self = output->state;
    const imf_axis *axes = output->product->axes;
    self->bytes = axes[0].count * axes[1].count * axes[2].count * sizeof(uint16_t);
    self->spills = self->bytes > output->task->run->memory / 4;
    self->detected = (imf_detected){{axes[0], axes[1], axes[2]},
                                    self->spills ? NULL : imf_host_alloc(self->bytes, 1)};
    return self->spills || self->detected.levels ? IMF_OK : IMF_FAIL_MEMORY(error);
}

static imf_status keep(const imf_radar_output *output, const imf_band *band, imf_error *error) {
    picture_output *self = output->state;
    const size_t row_bytes = self->detected.axes[0].count * sizeof(uint16_t);
    const size_t offset = band->first_row * row_bytes, bytes = band->rows * row_bytes;
    if (self->spills)
        return imf_spill_write(&self->spill, offset, band->data, bytes, error);
    memcpy((char *)self->detected.levels + offset, band->data, bytes);
    return IMF_OK;
}

/* The band is shared with other outputs, so a gain goes into a copy. */
static imf_status add(const imf_radar_output *output, const imf_band *band, imf_error *error) {
    if (!imf_option_given(output->task->run->options, "range-gain"))
        return keep(output, band, error);
    const size_t width = output->product->axes[0].count;
    uint16_t *levels = imf_host_alloc(band->rows * width, sizeof *levels);
    if (!levels)
        return IMF_FAIL_MEMORY(error);
    memcpy(levels, band->data, band->rows * width * sizeof *levels);
#pragma omp parallel for num_threads(output->task->run->threads)
    for (size_t row = 0; row < band->rows; row++)
        imf_apply_range_gain(output, band->first_row + row, levels + row * width);
    const imf_status status =
        keep(output, &(imf_band){band->kind, band->first_row, band->rows, levels}, error);
    free(levels);
    return status;
}

static imf_status create_figure(const imf_radar_output *output, imf_error *error) {
    picture_output *self = output->state;
    if (self->spills) {
        void *map = mmap(NULL, self->bytes, PROT_READ, MAP_SHARED, self->spill.descriptor, 0);
        if (map == MAP_FAILED)
            return IMF_FAIL_MEMORY(error);
        self->detected.levels = map;
    }
    return imf_figure_create(&self->figure, output->task->run, &self->detected, &self->band,
                             &self->display, error);
}

static imf_status paint(const imf_radar_output *output, imf_error *error) {
    picture_output *self = output->state;
    imf_picture *band = &self->band;
    const int height = band->height;
    const size_t bytes = IMF_MIN(output->task->run->memory / 8, (size_t)BAND_BYTES);
    const int rows = (int)IMF_CLAMP(bytes / band->stride, 1, (size_t)height);
    band->data = imf_host_alloc((size_t)rows, band->stride);
    if (!band->data)
        return IMF_FAIL_MEMORY(error);
    for (int row = 0; row < height; row += rows) {
        band->height = IMF_MIN(rows, height - row);
        imf_figure_paint(self->figure, row, band);
        if (self->writer)
            IMF_TRY(imf_picture_writer_add(self->writer, band, error));
        else
            imf_thumbnail_add(&self->thumbnail, band);
    }
    return IMF_OK;
}

static imf_status write_png(const imf_radar_output *output, imf_error *error) {
    picture_output *self = output->state;
    const imf_run *run = output->task->run;
    json_t *record = imf_grid_record(output->setup, run->options, self->detected.axes);
    static const char *const settings[] = {"scale", "range-gain"}, *const keys[] = {"scale",
                                                                                    "range_gain"};
    for (size_t i = 0; i < IMF_COUNT(settings); i++)
        if (imf_option_given(run->options, settings[i]))
            imf_json_set(&record, keys[i],
                         imf_json_text(imf_option_text(run->options, settings[i])));
    if (imf_option_flag(run->options, "depth-down"))
        imf_json_set(&record, "depth_down", json_true());
    imf_json_set(&record, "black_db", imf_json_number(self->display.black));
    imf_json_set(&record, "white_db", json_real(self->display.white));
    IMF_TRY(imf_grid_record_text(record, &self->record, error));
    const imf_picture_format format = {self->band.width, self->band.height, self->band.channels,
                                       IMF_U8,           IMF_SPACE_SRGB,    .orientation = 1};
    const imf_encoding encoding = {IMF_FORMAT_PNG, IMF_COMPRESS_FAST, .threads = run->threads,
                                   .replace = imf_output_replaces(output),
                                   .description = self->record.data};
    IMF_TRY(imf_picture_writer_open(&self->writer, output->path, &format, &encoding, error));
    return paint(output, error);
}

static imf_status keep_thumbnail(const imf_radar_output *output, imf_error *error) {
    picture_output *self = output->state;
    imf_thumbnail_begin(&self->thumbnail, output->task,
                        &(imf_picture_format){self->band.width, self->band.height});
    return paint(output, error);
}

static imf_status finish(const imf_radar_output *output, imf_status status, imf_error *error) {
    picture_output *self = output->state;
    if (status == IMF_OK)
        status = create_figure(output, error);
    if (status == IMF_OK)
        status = output->path ? write_png(output, error) : keep_thumbnail(output, error);
    if (output->path)
        status = imf_picture_writer_finish(self->writer, status, error);
    imf_thumbnail_free(&self->thumbnail);
    imf_text_free(&self->record);
    imf_figure_free(self->figure);
    free(self->band.data);
    if (!self->spills)
        imf_detected_free(&self->detected);
    else if (self->detected.levels)
        munmap(self->detected.levels, self->bytes);
    imf_file_close(&self->spill);
    return status;
}

const imf_radar_sink imf_radar_sink_png = {"png", takes,  imf_check_is_picture,  begin,
                                           add,   finish, sizeof(picture_output)};
const imf_radar_sink imf_radar_sink_thumbnail = {
    NULL, takes, NULL, begin, add, finish, sizeof(picture_output)};
