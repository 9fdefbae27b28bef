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
    if (is_raw(first))
        return;
    imf_tiff_inherit(raw, first, IMF_TAG_PATTERN_SIZE, IMF_TAG_OPCODES_3);
    imf_tiff_inherit(raw, first, IMF_TAG_USER_CROP, IMF_TAG_USER_CROP);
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

/* A NoiseProfile has two terms for all colours, or for each. One that makes no sense is left out,
 * and the noise is then measured. */
static bool read_noise(const imf_tiff_ifd *directory, imf_raw_info *info) {
    double terms[8];
    const int sets = imf_tiff_count(directory, IMF_TAG_NOISE_PROFILE) == 2 ? 1 : info->colours;
    if (!imf_tiff_exactly(directory, IMF_TAG_NOISE_PROFILE, terms, 2 * (size_t)sets))
        return false;
    for (int i = 0; i < 2 * sets; i += 2)
        if (!(terms[i] > 0 && terms[i] < 1 && terms[i + 1] >= 0 && terms[i + 1] < 1))
            return false;
    for (int colour = 0; colour < info->colours; colour++)
        info->noise[colour] = (imf_noise){terms[colour % sets * 2], terms[colour % sets * 2 + 1]};
    return true;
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
    double origin[2] = {0, 0}, size[2] = {info->width, info->height};
    if (imf_tiff_find(raw, IMF_TAG_CROP_SIZE) && !imf_tiff_exactly(raw, IMF_TAG_CROP_SIZE, size, 2))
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

static void read_scale(const imf_tiff_ifd *raw, const imf_warnings *warnings,
                       imf_framing *framing) {
    const double most = 8;
    double scale[2];
    if (!imf_tiff_exactly(raw, IMF_TAG_DEFAULT_SCALE, scale, 2))
        return;
    if (fmin(scale[0], scale[1]) < 1 / most || fmax(scale[0], scale[1]) > most) {
        imf_warn(warnings, "its DefaultScale of %g by %g is beyond 1/%g to %g, and is not applied",
                 scale[0], scale[1], most, most);
        return;
    }
    framing->scale_x = scale[0];
    framing->scale_y = scale[1];
}

static void read_user_crop(const imf_tiff_ifd *raw, const imf_warnings *warnings,
                           imf_framing *framing) {
    double edges[4]; /* top, left, bottom, right */
    if (!imf_tiff_exactly(raw, IMF_TAG_USER_CROP, edges, 4))
        return;
    if (edges[0] < 0 || edges[1] < 0 || edges[0] >= edges[2] || edges[1] >= edges[3] ||
        edges[2] > 1 || edges[3] > 1) {
        imf_warn(warnings, "its DefaultUserCrop is no part of the picture, and is not applied");
        return;
    }
    framing->top = edges[0];
    framing->left = edges[1];
    framing->bottom = edges[2];
    framing->right = edges[3];
}

static int read_orientation(const imf_tiff_ifd *first, const imf_warnings *warnings) {
    enum { UNKNOWN = 9 }; /* TIFF/EP's; many writers put 0 for the same */
    const int orientation = imf_tiff_integer(first, IMF_TAG_ORIENTATION, 1);
    if (orientation > UNKNOWN)
        imf_warn(warnings, "its Orientation of %d means nothing, so the picture is not turned",
                 orientation);
    return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

static imf_status read_metadata(imf_dng *dng, const imf_tiff_ifd *first, const imf_tiff_ifd *raw,
                                const imf_warnings *warnings, imf_error *error) {
    IMF_TRY(imf_dng_read_layout(raw, dng, error));
    /* Version 1.0 coded the 16-bit difference in a way of its own. */
    double version[4] = {0};
    imf_tiff_numbers(first, IMF_TAG_DNG_VERSION, version, 4);
    dng->needs_libraw |= version[0] == 1 && version[1] == 0 && dng->layout.bits == 16 &&
                         dng->layout.compression == IMF_DNG_LOSSLESS_JPEG;
    if (dng->needs_libraw && imf_dng_is_scattered(&dng->layout))
        return IMF_FAIL_UNSUPPORTED(error, "planes or interleaved rows in a rare kind of JPEG");

    imf_raw_info *info = &dng->info;
    imf_raw_info_init(info, dng->layout.active.width, dng->layout.active.height);
    IMF_TRY(read_sensor(raw, dng, error));
    IMF_TRY(imf_dng_read_levels(raw, dng, error));
    imf_dng_warn_of_tags(first, raw, info, warnings);
    read_crop(raw, warnings, info);
    read_scale(raw, warnings, &info->framing);
    read_user_crop(raw, warnings, &info->framing);
    info->orientation = read_orientation(first, warnings);
    info->green_split = imf_tiff_integer(raw, IMF_TAG_GREEN_SPLIT, 0);
    if (!read_noise(raw, info))
        read_noise(first, info); /* where many phones put it */
    imf_dng_read_colour(first, warnings, info);
    imf_capture_read(dng->file, &info->capture);
    return imf_dng_read_gain_table(first, raw, warnings, &dng->opcodes.opcodes.gain_table, error);
}

imf_status imf_dng_open(imf_dng *dng, const imf_file *file, int64_t frame,
                        const imf_warnings *warnings, imf_error *error) {
    *dng = (imf_dng){.file = file};
    imf_tiff tiff;
    if (!imf_tiff_begin(&tiff, file, 0))
        return IMF_FAIL_DAMAGED(error, "it lacks a DNG's header");
    imf_tiff_ifd first, raw;
    imf_tiff_read_ifd(&tiff, tiff.first, &first);
    IMF_TRY(find_main_picture(&tiff, &raw, error));
    tiff.status = IMF_OK; /* a damaged preview does no harm */
    IMF_TRY(imf_dng_choose_frame(dng, frame, &first, &raw, error));
    share_tags(&first, &raw);
    warn_of_version(&first, warnings);
    const imf_status status = read_metadata(dng, &first, &raw, warnings, error);
    IMF_TRY(imf_tiff_outcome(&tiff, error)); /* a tag that could not be read is the real cause */
    return status;
}

bool imf_dng_is_direct(const imf_dng *dng) {
    return !imf_dng_is_scattered(&dng->layout) && !dng->levels.uneven &&
           !imf_has_bad_sites(&dng->opcodes.bad_sites);
}

void imf_dng_close(imf_dng *dng) {
    free(dng->layout.offsets);
    free(dng->levels.tables[0]);
    free(dng->levels.column_black);
    free(dng->levels.row_black);
    imf_dng_opcodes_free(&dng->opcodes);
}
