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

/* `summaries` is NULL for samples on the host. */
static extent extent_of_row(const imf_picture *samples, const imf_row_summary *summaries, int y) {
    const int count = samples->width * samples->channels;
    if (summaries)
        return (extent){summaries[y].highest, (double)summaries[y].sum / count};
    extent found = {0};
    const float *floats = imf_picture_row(samples, y);
    for (int i = 0; i < count && samples->type == IMF_F32; i++)
        found = (extent){IMF_MAX(found.highest, floats[i]), found.mean + floats[i]};
    const uint16_t *integers = imf_picture_row(samples, y);
    uint64_t sum = 0;
    uint16_t highest = 0;
    for (int i = 0; i < count && samples->type != IMF_F32; i++) {
        highest = IMF_MAX(highest, integers[i]);
        sum += integers[i];
    }
    return (extent){IMF_MAX(found.highest, highest), (found.mean + (double)sum) / count};
}

/* Of about `rows` rows, evenly spread. */
static extent extent_of(const imf_picture *samples, const imf_row_summary *summaries, int rows) {
    const int step = IMF_DIV_UP(samples->height, rows), taken = IMF_DIV_UP(samples->height, step);
    extent found = {0};
    for (int y = 0; y < samples->height; y += step) {
        const extent row = extent_of_row(samples, summaries, y);
        found = (extent){IMF_MAX(found.highest, row.highest), found.mean + row.mean / taken};
    }
    return found;
}

static bool is_mostly_beyond(extent found, double white) {
    return found.mean > 1.5 * white;
}

/* One of several frames names the limit in place of its own highest sample, so that all of them
 * give one warning. */
static void check_extent(const imf_raw_frame *frame, extent found, bool white_given,
                         bool of_several, const imf_warnings *warnings) {
    const double white = frame->info.white;
    const bool floats = frame->samples.type == IMF_F32;
    if (!white_given && white >= INT16_MAX && 4 * found.highest < white)
        imf_warn(warnings,
                 "its white level is taken as %.0f, but no sample is above %g; if the sensor has "
                 "fewer bits, give --white",
                 white, of_several ? floor(white / 4) : found.highest);
    else if (floats && white >= UINT8_MAX && found.highest <= 1)
        imf_warn(warnings, "no sample is above %g, far below the white level, %g; check --white",
                 of_several ? 1 : found.highest, white);
    else if (found.highest > 4 * white || is_mostly_beyond(found, white))
        imf_warn(warnings, "its samples reach %g, far above the white level, %g; check --white%s",
                 of_several ? 1.5 * white : found.highest, white,
                 floats ? "" : ", and the byte order");
}

void imf_check_highest(const imf_raw_frame *frame, double highest, bool on_host, bool white_given,
                       const imf_warnings *warnings) {
    const extent found = {highest, on_host ? extent_of(&frame->samples, NULL, 8).mean : 0};
    check_extent(frame, found, white_given, false, warnings);
}

static bool is_empty(const imf_picture *samples, const imf_row_summary *summaries, int y) {
    if (summaries)
        return summaries[y].highest == 0;
    const uint8_t *row = imf_picture_row(samples, y);
    const size_t size = (size_t)samples->width * samples->channels * imf_sample_size(samples->type);
    return row[0] == 0 && memcmp(row, row + 1, size - 1) == 0;
}

/* With a black level near 0, darkness may give zeros too, but not right beside a lit row, and not
 * all over a camera's file. */
static void check_for_gaps(const imf_decoder *d, const imf_raw_frame *frame,
                           const imf_row_summary *rows) {
    const imf_warnings *warnings = &d->warnings;
    enum { LEAST_BLACK = 16 };
    const imf_picture *samples = &frame->samples;
    const int top = frame->info.crop.y, end = top + frame->info.crop.height;
    bool suspect = frame->info.black[0][0][0] >= LEAST_BLACK, was_empty = false;
    int count = 0, first = 0;
    for (int y = top; y < end; y++) {
        const bool empty = is_empty(samples, rows, y);
        first = count == 0 ? y : first;
        count += empty;
        if (!suspect && y > top && empty != was_empty)
            suspect = extent_of_row(samples, rows, y - empty).mean > frame->info.white / 256;
        was_empty = empty;
    }
    suspect |= count == end - top && d->metadata;
    if (count > 0 && suspect)
        imf_warn(warnings,
                 "%d of its %d rows hold%s only zeros, from row %d on, so it may be damaged; copy "
                 "it again from its source",
                 count, end - top, count == 1 ? "s" : "", first);
    else if (count == 0 && d->zero_bytes > 0) /* Most codings turn zeros into something else. */
        imf_warn(
            warnings,
            "about %.0f KiB of its stored samples are runs of zeros, so it may be damaged; copy "
            "it again from its source",
            (double)d->zero_bytes / 1024);
}

void imf_check_samples(const imf_decoder *d, const imf_raw_frame *frame,
                       const imf_row_summary *rows) {
    const extent found =
        extent_of(&frame->samples, rows, d->white_guessed ? frame->samples.height : 8);
    if (d->white_guessed)
        check_extent(frame, found, imf_option_given(d->run->options, "white"),
                     d->frame != IMF_FIRST_FRAME, &d->warnings);
    else if (is_mostly_beyond(found, frame->info.white))
        imf_warn(&d->warnings,
                 "its samples average %g, far above the white level, %g; check --white", found.mean,
                 frame->info.white);
    check_for_gaps(d, frame, rows);
}
