/* Complex values as SICD. The image is turned to that standard's rows and columns, and its carrier
 * is taken off, so that its spectrum lies around 0. */
#include <stdlib.h>

#include "pipeline/sar/sinks/sicd_geometry.h"
#include "pipeline/sar/sinks/sink.h"

/* A part of a band is so many of SICD's rows, taken in runs of so many pixels. */
enum { PART_ROWS = 8, RUN_PIXELS = 2048 };

typedef struct {
    imf_sicd_writer writer;
    imf_sicd_turn turn;
    size_t counts[2];
    imf_complex *phases[2]; /* a factor for each row, and one for each column */
} sicd_output;

/* Where a band lies among SICD's rows and columns. */
typedef struct {
    sicd_output *output;
    size_t first[2], count[2];
    const imf_complex *corner; /* the pixel at `first` */
    ptrdiff_t strides[2];
} turned_band;

static imf_complex *phases_along(const imf_sicd_axis *axis, int sign) {
    imf_complex *phases = calloc(axis->count, sizeof *phases);
    for (size_t i = 0; phases && i < axis->count; i++) {
        const double metres = ((double)i - (double)axis->centre_index) * axis->step;
        const double angle = 2 * IMF_PI * remainder(sign * axis->carrier * metres, 1);
        phases[i] = (imf_complex){(float)cos(angle), (float)sin(angle)};
    }
    return phases;
}

static imf_status begin(const imf_radar_output *output, imf_error *error) {
    sicd_output *self = output->state;
    imf_sicd sicd;
    IMF_TRY(imf_sicd_of(output->setup, output->task, &sicd, &self->turn, error));
    IMF_TRY(imf_sicd_lay_out(&self->writer, &sicd, error));
    IMF_TRY(imf_bulk_writer_open(&self->writer.file, output->path, imf_output_replaces(output),
                                 self->writer.size, error));
    IMF_TRY(imf_sicd_write_headers(&self->writer, &sicd, error));
    for (int i = 0; i < 2; i++) {
        self->counts[i] = sicd.axes[i].count;
        self->phases[i] = phases_along(&sicd.axes[i], sicd.sign);
    }
    return self->phases[0] && self->phases[1] ? IMF_OK : IMF_FAIL_MEMORY(error);
}

static imf_status write_run(const turned_band *band, size_t row, size_t column, imf_error *error) {
    sicd_output *self = band->output;
    const size_t count = IMF_MIN(band->count[1] - column, RUN_PIXELS);
    const imf_complex *source =
        band->corner + (ptrdiff_t)row * band->strides[0] + (ptrdiff_t)column * band->strides[1];
    const imf_complex across = self->phases[0][band->first[0] + row];
    const imf_complex *along = self->phases[1] + band->first[1] + column;
    imf_complex pixels[RUN_PIXELS];
    for (size_t i = 0; i < count; i++)
        pixels[i] = imf_complex_product(source[(ptrdiff_t)i * band->strides[1]],
                                        imf_complex_product(across, along[i]));
    return imf_sicd_write(&self->writer, band->first[0] + row, band->first[1] + column, pixels,
                          count, error);
}

static imf_status write_part(const void *work, size_t part, imf_error *error) {
    const turned_band *band = work;
    const size_t end = IMF_MIN((part + 1) * PART_ROWS, band->count[0]);
    for (size_t column = 0; column < band->count[1]; column += RUN_PIXELS)
        for (size_t row = part * PART_ROWS; row < end; row++)
            IMF_TRY(write_run(band, row, column, error));
    return IMF_OK;
}

static imf_status add(const imf_radar_output *output, const imf_band *band, imf_error *error) {
    sicd_output *self = output->state;
    const size_t width = output->product->axes[0].count;
    turned_band turned = {self, .corner = band->data};
    for (int i = 0; i < 2; i++) {
        const bool along_y = self->turn.axis[i] == 1;
        turned.first[i] = along_y ? band->first_row : 0;
        turned.count[i] = along_y ? band->rows : width;
        turned.strides[i] = along_y ? (ptrdiff_t)width : 1;
        if (self->turn.reversed[i]) {
            turned.first[i] = self->counts[i] - turned.first[i] - turned.count[i];
            turned.corner += (ptrdiff_t)(turned.count[i] - 1) * turned.strides[i];
            turned.strides[i] *= -1;
        }
    }
    return imf_bulk_write_parts(&self->writer.file, output->task->run->threads,
                                IMF_DIV_UP(turned.count[0], PART_ROWS), write_part, &turned, error);
}

static imf_status finish(const imf_radar_output *output, imf_status status, imf_error *error) {
    sicd_output *self = output->state;
    free(self->phases[0]);
    free(self->phases[1]);
    return imf_bulk_writer_finish(&self->writer.file, status, error);
}

const imf_radar_sink imf_radar_sink_sicd = {
    "nitf|ntf", imf_takes_complex_values, imf_check_is_picture,     begin, add,
    finish,     sizeof(sicd_output),      .needs_tight_plane = true};
