/* Complex values as a .npy file, with the grid's record beside it. */
#include "io/npy.h"

#include "io/bulk_writer.h"
#include "io/radar/grid_record.h"
#include "pipeline/sar/sinks/record.h"
#include "pipeline/sar/sinks/sink.h"

typedef struct {
    imf_bulk_writer values;
    imf_writer record;
    size_t header_bytes;
} npy_output;

static imf_status check(const imf_run *run, const char *path, imf_error *error) {
    const imform_paths reports = imf_option_list(run->options, "report");
    for (size_t i = 0; i < reports.count; i++)
        if (strcmp(reports.items[i], imf_grid_record_name(path).text) == 0)
            return IMF_FAIL(error, IMF_ERROR_USAGE,
                            "%s: is where the grid of %s is recorded; give the report another name",
                            reports.items[i], path);
    if (imf_has_grid_record(path)) /* An earlier image's record goes with that image. */
        return IMF_OK;
    return imf_run_check_output(run, imf_grid_record_name(path).text, error);
}

/* The record is whole before the values are written, so that a full disk cannot part them. */
static imf_status write_record(const imf_radar_output *output, imf_writer *writer,
                               imf_error *error) {
    imf_text text = {0};
    imf_status status = imf_grid_record_text(
        imf_grid_record(output->setup, output->task->run->options, NULL), &text, error);
    if (status == IMF_OK)
        status = imf_writer_open(writer, imf_grid_record_name(output->path).text, true, error);
    if (status == IMF_OK)
        status = imf_writer_append(writer, text.data, text.length, error);
    imf_text_free(&text);
    return status;
}

static imf_status begin(const imf_radar_output *output, imf_error *error) {
    npy_output *self = output->state;
    const imf_array array = imf_radar_image_layout(output->setup);
    const imf_npy_header header = imf_npy_header_of(&array);
    self->header_bytes = header.size;
    IMF_TRY(write_record(output, &self->record, error));
    IMF_TRY(imf_bulk_writer_open(&self->values, output->path, imf_output_replaces(output),
                                 header.size + imf_array_bytes(&array), error));
    return imf_writer_write_at(&self->values.file, 0, header.bytes, header.size, error);
}

static imf_status add(const imf_radar_output *output, const imf_band *band, imf_error *error) {
    npy_output *self = output->state;
    const size_t row_bytes = output->product->axes[0].count * sizeof(imf_complex);
    return imf_bulk_write(&self->values, output->task->run->threads,
                          self->header_bytes + band->first_row * row_bytes, band->data,
                          band->rows * row_bytes, error);
}

static imf_status finish(const imf_radar_output *output, imf_status status, imf_error *error) {
    npy_output *self = output->state;
    return imf_writer_finish(&self->record, imf_bulk_writer_finish(&self->values, status, error),
                             error);
}

const imf_radar_sink imf_radar_sink_npy = {"npy",  imf_takes_complex_values, check, begin, add,
                                           finish, sizeof(npy_output)};
