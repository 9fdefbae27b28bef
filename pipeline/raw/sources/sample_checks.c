/* Passes over a frame's samples that follow decoding. */
#include <math.h>

#include "pipeline/raw/sources/decoder.h"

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

typedef struct {
    double highest, mean;
} extent;

/* Of about `rows` rows, evenly spread. */
static extent extent_of(const imf_picture *samples, int rows) {
    const int count = samples->width * samples->channels, step = IMF_DIV_UP(samples->height, rows);
    extent found = {0};
    for (int y = 0; y < samples->height; y += step) {
        const float *floats = imf_picture_row(samples, y);
        const uint16_t *integers = imf_picture_row(samples, y);
        for (int i = 0; i < count && samples->type == IMF_F32; i++) {
            found.highest = IMF_MAX(found.highest, floats[i]);
            found.mean += floats[i];
        }
        uint64_t sum = 0;
        uint16_t highest = 0;
        for (int i = 0; i < count && samples->type != IMF_F32; i++) {
            highest = IMF_MAX(highest, integers[i]);
            sum += integers[i];
        }
        found.highest = IMF_MAX(found.highest, highest);
        found.mean += (double)sum;
    }
    const int taken = IMF_DIV_UP(samples->height, step);
    found.mean /= (double)count * taken;
    return found;
}

static bool is_mostly_beyond(extent found, double white) {
    return found.mean > 1.5 * white;
}

static void check_extent(const imf_raw_frame *frame, extent found, bool white_given,
                         const imf_warnings *warnings) {
    const double white = frame->info.white;
    const bool floats = frame->samples.type == IMF_F32;
    if (!white_given && white >= INT16_MAX && 4 * found.highest < white)
        imf_warn(warnings,
                 "its white level is taken as %.0f, but no sample is above %g; if the sensor has "
                 "fewer bits, give --white",
                 white, found.highest);
    else if (floats && white >= UINT8_MAX && found.highest <= 1)
        imf_warn(warnings, "no sample is above %g, far below the white level, %g; check --white",
                 found.highest, white);
    else if (found.highest > 4 * white || is_mostly_beyond(found, white))
        imf_warn(warnings, "its samples reach %g, far above the white level, %g; check --white%s",
                 found.highest, white, floats ? "" : ", and the byte order");
}

void imf_check_range(const imf_raw_frame *frame, bool white_given, const imf_warnings *warnings) {
    check_extent(frame, extent_of(&frame->samples, frame->samples.height), white_given, warnings);
}

void imf_check_highest(const imf_raw_frame *frame, double highest, bool on_host, bool white_given,
                       const imf_warnings *warnings) {
    const extent found = {highest, on_host ? extent_of(&frame->samples, 8).mean : 0};
    check_extent(frame, found, white_given, warnings);
}

void imf_check_not_blank(const imf_raw_frame *frame, const imf_warnings *warnings) {
    const extent found = extent_of(&frame->samples, 8);
    if (is_mostly_beyond(found, frame->info.white))
        imf_warn(warnings, "its samples average %g, far above the white level, %g; check --white",
                 found.mean, frame->info.white);
}

static bool is_zero(const uint16_t *samples, int count) {
    return samples[0] == 0 && memcmp(samples, samples + 1, (count - 1) * sizeof *samples) == 0;
}

void imf_check_for_gaps(const imf_raw_frame *frame, const imf_warnings *warnings) {
    enum { STEP = 16, LEAST_BLACK = 16 };
    const imf_rect crop = frame->info.crop;
    const int channels = frame->samples.channels;
    if (frame->samples.type != IMF_U16 || frame->info.black[0][0][0] < LEAST_BLACK)
        return;
    int seen = 0, empty = 0;
    for (int y = STEP / 2; y < crop.height - STEP / 2; y += STEP, seen++) {
        const uint16_t *row = imf_picture_row(&frame->samples, crop.y + y);
        empty += is_zero(row + (size_t)crop.x * channels, crop.width * channels);
    }
    if (empty > 0 && empty < seen)
        imf_warn(warnings,
                 "about %d of its rows hold only zeros, far below the black level, so it may be "
                 "damaged; copy it again from its source",
                 empty * STEP);
}
