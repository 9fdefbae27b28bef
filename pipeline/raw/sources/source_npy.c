/* Mosaics in NumPy's files. */
#include <stdlib.h>

#include "io/camera/raw_info.h"
#include "io/npy.h"
#include "pipeline/core/jobs.h"
#include "pipeline/raw/sources/decoder.h"

/* With --offset, the user has chosen to skip the header. */
static bool claims(const imf_decoder *d) {
    return imf_npy_recognise(&d->file) && imf_option_integer(d->run->options, "offset") == 0;
}

static imf_status open_npy(imf_decoder *d, imf_error *error) {
    imf_array *array = d->state;
    IMF_TRY(imf_npy_read_header(&d->file, array, error));
    if (array->is_complex || (array->rank != 2 && (array->rank != 3 || array->shape[2] != 1)))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "holds %s, but a mosaic is [y, x] of real numbers; save one such frame%s",
                        imf_array_describe(array).text,
                        array->is_complex ? ", or give radar echoes to `imform sar`" : "");
    if (d->run->options->job != &imf_job_info)
        IMF_TRY(imf_require_pattern(d->run->options, "a NumPy array", error));
    IMF_TRY(imf_raw_check_size((double)array->shape[1], (double)array->shape[0], error));
    imf_raw_info_init(&d->info, (int)array->shape[1], (int)array->shape[0]);
    const bool bytes = array->type == IMF_NUMBER_U8;
    d->info.type = bytes || array->type == IMF_NUMBER_U16 ? IMF_U16 : IMF_F32;
    d->info.white = array->type >= IMF_NUMBER_F16 ? 1 : bytes ? UINT8_MAX : UINT16_MAX;
    d->white_guessed = true;
    return IMF_OK;
}

static imf_status read_npy(imf_decoder *d, int threads, const imf_picture *samples,
                           imf_error *error) {
    (void)threads;
    enum { BAND_ROWS = 256 };
    const size_t width = samples->width;
    float *band = malloc(BAND_ROWS * width * sizeof *band);
    imf_status status = band ? IMF_OK : IMF_FAIL_MEMORY(error);
    for (int top = 0; status == IMF_OK && top < samples->height; top += BAND_ROWS) {
        const int rows = IMF_MIN(BAND_ROWS, samples->height - top);
        status = imf_array_read_floats(&d->file, d->state, top * width, rows * width, band, error);
        for (int y = 0; status == IMF_OK && y < rows; y++) {
            void *row = imf_picture_row(samples, top + y);
            if (samples->type == IMF_F32)
                memcpy(row, band + y * width, width * sizeof *band);
            for (size_t x = 0; samples->type == IMF_U16 && x < width; x++)
                ((uint16_t *)row)[x] = (uint16_t)band[y * width + x];
        }
    }
    free(band);
    return status;
}

static void describe(const imf_decoder *d, imf_text *text) {
    imf_text_add(text, "a mosaic in a NumPy array, %s", imf_array_describe(d->state).text);
}

const imf_raw_source imf_raw_source_npy = {claims, open_npy, read_npy, describe,
                                           .state_size = sizeof(imf_array)};
