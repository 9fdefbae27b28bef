/* Finds a DNG's raw picture, and reads its pattern, crop and orientation. */
#include "io/camera/dng.h"

#include <math.h>
#include <stdlib.h>

#include "io/camera/capture_reader.h"
#include "io/camera/raw_info.h"

static bool is_raw(const imf_tiff_ifd *directory) {
    const int photometric = imf_tiff_integer(directory, IMF_TAG_PHOTOMETRIC, 0);
    return photometric == IMF_PHOTOMETRIC_MOSAIC || photometric == IMF_PHOTOMETRIC_LINEAR;
}

static bool is_main_picture(const imf_tiff_ifd *directory) {
    return imf_tiff_integer(directory, IMF_TAG_SUBFILE_TYPE, 0) == 0 && is_raw(directory);
}

/* Some writers put tags into the wrong one of the two directories. A raw preview's are its own. */
static void share_tags(imf_tiff_ifd *first, imf_tiff_ifd *raw) {
    imf_tiff_inherit(first, raw, IMF_TAG_ORIENTATION, IMF_TAG_ORIENTATION);
    imf_tiff_inherit(first, raw, IMF_TAG_COLOUR_MATRIX, IMF_TAG_EXPOSURE_OFFSET);
    if (!is_raw(first))
        imf_tiff_inherit(raw, first, IMF_TAG_PATTERN_SIZE, IMF_TAG_OPCODES_3);
}

static void warn_of_version(const imf_tiff_ifd *first, const imf_warnings *warnings) {
    double needed[2] = {0};
    imf_tiff_numbers(first, IMF_TAG_DNG_OLDEST_READER, needed, 2);
    if (needed[0] > 1 || (needed[0] == 1 && needed[1] > 7))
        imf_warn(warnings,
                 "it asks for a reader of DNG %.0f.%.0f, and imform knows up to 1.7; "
                 "check the picture",
                 needed[0], needed[1]);
}

static imf_status find_main_picture(imf_tiff *tiff, imf_tiff_ifd *raw, imf_error *error) {
    for (imf_tiff_walk walk = {0}; imf_tiff_walk_next(&walk, tiff, raw);)
        if (is_main_picture(raw))
            return IMF_OK;
    IMF_TRY(imf_tiff_outcome(tiff, error));
    return IMF_FAIL_DAMAGED(error, "it is a DNG without a raw picture");
}

static imf_status read_pattern(const imf_tiff_ifd *raw, imf_raw_info *info, imf_error *error) {
    enum { LONGEST = 16 };
    if (imf_tiff_integer(raw, IMF_TAG_PATTERN_LAYOUT, 1) != 1)
        return IMF_FAIL_UNSUPPORTED(error, "a staggered mosaic such as SuperCCD's diagonal one");
    double size[2] = {2, 2}, codes[LONGEST * LONGEST], planes[5] = {0, 1, 2};
    imf_tiff_exactly(raw, IMF_TAG_PATTERN_SIZE, size, 2);
    if (size[0] < 1 || size[1] < 1 || size[0] > LONGEST || size[1] > LONGEST ||
        !imf_tiff_exactly(raw, IMF_TAG_PATTERN, codes, (size_t)size[0] * (size_t)size[1]))
        return IMF_FAIL_DAMAGED(error, "its colour pattern is missing or makes no sense");
    size_t plane_count = imf_tiff_numbers(raw, IMF_TAG_PLANE_COLOURS, planes, IMF_COUNT(planes));
    plane_count = IMF_MAX(plane_count, 3);
    uint8_t colours[LONGEST * LONGEST] = {0};
    for (int i = 0; i < (int)size[0] * (int)size[1]; i++) {
        while (colours[i] < plane_count && planes[colours[i]] != codes[i])
            colours[i]++;
        if (colours[i] == plane_count)
            return IMF_FAIL_DAMAGED(error, "its colour pattern names a colour that it lacks");
    }
    return imf_raw_set_pattern(info, colours, (int)size[1], (int)size[0], error);
}

static imf_status read_sensor(const imf_tiff_ifd *raw, imf_dng *dng, imf_error *error) {
    const int channels = dng->layout.channels;
    if (imf_tiff_integer(raw, IMF_TAG_PHOTOMETRIC, 0) == IMF_PHOTOMETRIC_MOSAIC)
        return channels == 1 ? read_pattern(raw, &dng->info, error)
                             : IMF_FAIL_UNSUPPORTED(error, "a mosaic of several samples a pixel");
    if (channels == 3) {
        dng->info.kind = IMF_SENSOR_RGB;
        dng->info.colours = 3;
    }
    return IMF_OK;
}

static void read_crop(const imf_tiff_ifd *raw, const imf_warnings *warnings, imf_raw_info *info) {
    double origin[2] = {0, 0}, size[2];
    if (!imf_tiff_exactly(raw, IMF_TAG_CROP_SIZE, size, 2))
        return;
    imf_tiff_exactly(raw, IMF_TAG_CROP_ORIGIN, origin, 2);
    const double x = round(origin[0]), y = round(origin[1]);
    const double width = fmin(round(size[0]), info->width - x);
    const double height = fmin(round(size[1]), info->height - y);
    if (x >= 0 && y >= 0 && width >= 1 && height >= 1)
        info->crop = (imf_rect){(int)x, (int)y, (int)width, (int)height};
    else
        imf_warn(warnings, "its default crop lies outside the picture, and is not applied");
}

/* Such tags are passed over where they are read. */
static void warn_of_counts(const imf_tiff_ifd *first, const imf_tiff_ifd *raw, size_t colours,
                           const imf_warnings *warnings) {
    const size_t mixed = colours > 1 ? colours : 0; /* 0 for a tag that is not needed */
    const struct {
        const char *name;
        size_t found, wanted;
    } tags[] = {{"ActiveArea", imf_tiff_count(raw, IMF_TAG_ACTIVE_AREA), 4},
                {"DefaultCropOrigin", imf_tiff_count(raw, IMF_TAG_CROP_ORIGIN), 2},
                {"DefaultCropSize", imf_tiff_count(raw, IMF_TAG_CROP_SIZE), 2},
                {"AnalogBalance", imf_tiff_count(first, IMF_TAG_ANALOG_BALANCE), mixed},
                {"AsShotNeutral", imf_tiff_count(first, IMF_TAG_NEUTRAL), mixed},
                {"ColorMatrix1", imf_tiff_count(first, IMF_TAG_COLOUR_MATRIX), 3 * mixed},
                {"ColorMatrix2", imf_tiff_count(first, IMF_TAG_COLOUR_MATRIX + 1), 3 * mixed}};
    for (size_t i = 0; i < IMF_COUNT(tags); i++)
        if (tags[i].found && tags[i].wanted && tags[i].found != tags[i].wanted)
            imf_warn(warnings, "its %s has %zu values instead of %zu, and is not applied",
                     tags[i].name, tags[i].found, tags[i].wanted);
}

static imf_status read_metadata(imf_dng *dng, const imf_tiff_ifd *first, const imf_tiff_ifd *raw,
                                const imf_warnings *warnings, imf_error *error) {
    IMF_TRY(imf_dng_read_layout(raw, dng, error));
    /* Version 1.0 coded the 16-bit difference in a way of its own. */
    double version[4] = {0};
    imf_tiff_numbers(first, IMF_TAG_DNG_VERSION, version, 4);
    dng->needs_libraw |= version[0] == 1 && version[1] == 0 && dng->layout.bits == 16 &&
                         dng->layout.compression == IMF_DNG_LOSSLESS_JPEG;

    imf_raw_info *info = &dng->info;
    imf_raw_info_init(info, dng->layout.active.width, dng->layout.active.height);
    IMF_TRY(read_sensor(raw, dng, error));
    IMF_TRY(imf_dng_read_levels(raw, dng, error));
    warn_of_counts(first, raw, info->colours, warnings);
    read_crop(raw, warnings, info);
    const int orientation = imf_tiff_integer(first, IMF_TAG_ORIENTATION, 1);
    info->orientation = orientation >= 1 && orientation <= 8 ? orientation : 1;
    double scale[2];
    if (imf_tiff_exactly(raw, IMF_TAG_DEFAULT_SCALE, scale, 2) && scale[0] > 0 && scale[1] > 0)
        dng->pixel_aspect = scale[0] / scale[1];
    imf_dng_read_colour(first, info);
    imf_capture_read(dng->file, &info->capture);
    return IMF_OK;
}

imf_status imf_dng_open(imf_dng *dng, const imf_file *file, const imf_warnings *warnings,
                        imf_error *error) {
    *dng = (imf_dng){.file = file, .pixel_aspect = 1};
    imf_tiff tiff;
    if (!imf_tiff_begin(&tiff, file, 0))
        return IMF_FAIL_DAMAGED(error, "it lacks a DNG's header");
    imf_tiff_ifd first, raw;
    imf_tiff_read_ifd(&tiff, tiff.first, &first);
    IMF_TRY(find_main_picture(&tiff, &raw, error));
    tiff.status = IMF_OK; /* a damaged preview does no harm */
    share_tags(&first, &raw);
    warn_of_version(&first, warnings);
    imf_tiff_warn_of_frames(&raw, warnings);
    const imf_status status = read_metadata(dng, &first, &raw, warnings, error);
    IMF_TRY(imf_tiff_outcome(&tiff, error)); /* a tag that could not be read is the real cause */
    return status;
}

void imf_dng_close(imf_dng *dng) {
    free(dng->layout.offsets);
    free(dng->levels.tables[0]);
    free(dng->levels.column_black);
    free(dng->levels.row_black);
    imf_dng_opcodes_free(&dng->opcodes);
}
