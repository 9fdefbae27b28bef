/* Passes over a frame's samples that follow decoding. */
#include <math.h>

#include "pipeline/raw/input/decoder.h"

/* Colour channels only: a second or a fourth channel is alpha. */
static bool row_is_grey(const imf_picture *picture, int y) {
    const size_t size = imf_sample_size(picture->type);
    const uint8_t *pixel = imf_picture_row(picture, y);
    for (int x = 0; picture->channels >= 3 && x < picture->width; x++) {
        if (memcmp(pixel, pixel + size, 2 * size) != 0)
            return false;
        pixel += size * picture->channels;
    }
    return true;
}

imf_status imf_copy_mosaic(const imf_picture *picture, const imf_picture *samples,
                           imf_error *error) {
    const size_t step = picture->channels;
    for (int y = 0; y < picture->height; y++) {
        if (!row_is_grey(picture, y))
            return IMF_FAIL(
                error, IMF_ERROR_INPUT,
                "is a colour picture, not a mosaic; give the raw file that it came from");
        const void *from = imf_picture_row(picture, y);
        void *to = imf_picture_row(samples, y);
        for (int x = 0; x < picture->width; x++) {
            if (picture->type == IMF_F32)
                ((float *)to)[x] = ((const float *)from)[x * step];
            else
                ((uint16_t *)to)[x] = picture->type == IMF_U8 ? ((const uint8_t *)from)[x * step]
                                                              : ((const uint16_t *)from)[x * step];
        }
    }
    return IMF_OK;
}

void imf_repair_floats(const imf_raw_frame *frame, int threads, const imf_warnings *warnings) {
    const imf_picture *samples = &frame->samples;
    const int channels = samples->channels;
    size_t count = 0;
#pragma omp parallel for reduction(+ : count) num_threads(threads)
    for (int y = 0; y < samples->height; y++) {
        float *row = imf_picture_row(samples, y);
        for (int i = 0; i < samples->width * channels; i++) {
            if (isfinite(row[i]))
                continue;
            row[i] = row[i] > 0 ? frame->info.white
                                : imf_raw_black_at(&frame->info, i / channels, y, i % channels);
            count++;
        }
    }
    if (count > 0)
        imf_warn(warnings,
                 "%zu of its samples are NaN or infinite; they are taken as black, or as white for "
                 "+infinity",
                 count);
}

void imf_check_range(const imf_raw_frame *frame, bool white_given, const imf_warnings *warnings) {
    const imf_picture *samples = &frame->samples;
    uint16_t highest = 0;
    for (int y = 0; y < samples->height; y++) {
        const uint16_t *row = imf_picture_row(samples, y);
        for (int x = 0; x < samples->width; x++)
            highest = IMF_MAX(highest, row[x]);
    }
    if (!white_given && frame->info.white == UINT16_MAX && highest < 1 << 14)
        imf_warn(warnings,
                 "its white level is taken as 65535, but no sample is above %d; if the sensor has "
                 "fewer than 16 bits, give --white",
                 highest);
    if (white_given && highest > 4 * frame->info.white)
        imf_warn(warnings,
                 "its samples reach %d, far above the white level; check --white, and the byte "
                 "order in --packing",
                 highest);
}
