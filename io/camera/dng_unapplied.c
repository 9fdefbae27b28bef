/* Warnings of what a DNG asks for and does not get. */
#include <math.h>

#include "io/camera/dng.h"

enum { TAG_HUE_MAP = 50938, TAG_LOOK_TABLE = 50982, TAG_RGB_TABLES = 52543 };

/* Such tags are passed over where they are read. */
static void warn_of_counts(const imf_tiff_ifd *first, const imf_tiff_ifd *raw, size_t colours,
                           const imf_warnings *warnings) {
    const size_t mixed = colours > 1 ? colours : 0; /* 0 for a tag that is not needed */
    const struct {
        const char *name;
        const imf_tiff_ifd *directory;
        int tag;
        size_t wanted;
    } tags[] = {{"ActiveArea", raw, IMF_TAG_ACTIVE_AREA, 4},
                {"BlackLevelRepeatDim", raw, IMF_TAG_BLACK_SIZE, 2},
                {"DefaultCropOrigin", raw, IMF_TAG_CROP_ORIGIN, 2},
                {"DefaultCropSize", raw, IMF_TAG_CROP_SIZE, 2},
                {"DefaultScale", raw, IMF_TAG_DEFAULT_SCALE, 2},
                {"DefaultUserCrop", raw, IMF_TAG_USER_CROP, 4},
                {"AnalogBalance", first, IMF_TAG_ANALOG_BALANCE, mixed},
                {"AsShotNeutral", first, IMF_TAG_NEUTRAL, mixed},
                {"AsShotWhiteXY", first, IMF_TAG_WHITE_XY, mixed ? 2 : 0},
                {"ColorMatrix1", first, IMF_TAG_COLOUR_MATRIX, 3 * mixed},
                {"ColorMatrix2", first, IMF_TAG_COLOUR_MATRIX + 1, 3 * mixed},
                {"ForwardMatrix1", first, IMF_TAG_FORWARD_MATRIX, 3 * mixed},
                {"ForwardMatrix2", first, IMF_TAG_FORWARD_MATRIX + 1, 3 * mixed},
                {"CameraCalibration1", first, IMF_TAG_CALIBRATION, mixed * mixed},
                {"CameraCalibration2", first, IMF_TAG_CALIBRATION + 1, mixed * mixed}};
    for (size_t i = 0; i < IMF_COUNT(tags); i++) {
        const size_t found = imf_tiff_count(tags[i].directory, tags[i].tag);
        if (found && tags[i].wanted && found != tags[i].wanted)
            imf_warn(warnings, "its %s has %zu values instead of %zu, and is not applied",
                     tags[i].name, found, tags[i].wanted);
    }
}

/* The values are pairs of an input and an output. */
static bool bends(const imf_tiff_ifd *first, int tag) {
    double points[16];
    const size_t count = imf_tiff_numbers(first, tag, points, IMF_COUNT(points));
    bool bent = imf_tiff_count(first, tag) > count;
    for (size_t i = 0; i + 1 < count; i += 2)
        bent |= fabs(points[i] - points[i + 1]) > 1e-4;
    return bent;
}

/* The values are triples of a shift of hue and factors on saturation and value. Only a small table
 * is likely to be a placeholder, so only such a one is read. */
static bool shifts(const imf_tiff_ifd *first, int tag) {
    double values[3 * 64];
    if (imf_tiff_count(first, tag) > IMF_COUNT(values))
        return true;
    const size_t count = imf_tiff_numbers(first, tag, values, IMF_COUNT(values));
    bool shifted = false;
    for (size_t i = 0; i < count; i++)
        shifted |= values[i] != (i % 3 > 0);
    return shifted;
}

bool imf_dng_has_hue_map(const imf_tiff_ifd *first) {
    return shifts(first, TAG_HUE_MAP);
}

static bool is_present(const imf_tiff_ifd *first, int tag) {
    return imf_tiff_find(first, tag) != NULL;
}

/* One warning for all, since most files from Adobe's converter have several. */
static void warn_of_profile(const imf_tiff_ifd *first, const imf_warnings *warnings) {
    static const struct {
        const char *name;
        int tag;
        bool (*matters)(const imf_tiff_ifd *first, int tag);
    } parts[] = {{"ProfileHueSatMapData", TAG_HUE_MAP, shifts},
                 {"ProfileLookTableData", TAG_LOOK_TABLE, shifts},
                 {"ProfileToneCurve", IMF_TAG_TONE_CURVE, bends},
                 {"RGBTables", TAG_RGB_TABLES, is_present},
                 {"ColorMatrix3", 52531, is_present},
                 {"IlluminantData1", 52533, is_present},
                 {"IlluminantData2", 52534, is_present},
                 {"ReductionMatrix1", 50725, is_present},
                 {"AsShotICCProfile", 50831, is_present},
                 {"CurrentICCProfile", 50833, is_present},
                 {"ProfileDynamicRange", 52551, is_present}};
    char names[256] = "";
    int count = 0;
    for (size_t i = 0; i < IMF_COUNT(parts); i++) {
        const size_t used = strlen(names);
        if (parts[i].matters(first, parts[i].tag))
            snprintf(names + used, sizeof names - used, "%s%s", count++ ? ", " : "", parts[i].name);
    }
    if (count > 0)
        imf_warn(warnings,
                 "its profile's %s %s not applied, so tones and colours are imform's own and may "
                 "differ from its maker's",
                 names, count > 1 ? "are" : "is");
}

static void warn_of_other_pictures(const imf_tiff_ifd *raw, const imf_warnings *warnings) {
    enum { TRANSPARENCY = 4, ENHANCED = 16 };
    imf_tiff tiff = *raw->tiff;
    imf_tiff_ifd other;
    for (imf_tiff_walk walk = {0}; imf_tiff_walk_next(&walk, &tiff, &other);) {
        const int kind = imf_tiff_integer(&other, IMF_TAG_SUBFILE_TYPE, 0);
        if (kind == TRANSPARENCY)
            imf_warn(warnings, "its transparency mask is not applied, so the picture shows what "
                               "lies under it");
        if (kind == ENHANCED)
            imf_warn(warnings, "its enhanced picture is not used; the raw one is developed");
    }
}

void imf_dng_warn_of_tags(const imf_tiff_ifd *first, const imf_tiff_ifd *raw,
                          const imf_raw_info *info, const imf_warnings *warnings) {
    warn_of_counts(first, raw, info->colours, warnings);
    warn_of_profile(first, warnings);
    warn_of_other_pictures(raw, warnings);
    if (imf_tiff_integer(first, IMF_TAG_COLORIMETRIC_REFERENCE, 0) != 0)
        imf_warn(warnings, "its ColorimetricReference says that it is a finished picture, with a "
                           "tone curve already; --tone plain adds no second one");
    const double limit = imf_tiff_number(first, IMF_TAG_LINEAR_LIMIT, 1);
    if (limit > 0 && limit < 0.99)
        imf_warn(warnings,
                 "its LinearResponseLimit is not applied, so highlights above %.0f%% of white may "
                 "have a tint; a lower --white cuts them off",
                 100 * limit);
    if (info->type == IMF_F32 && imf_tiff_integer(raw, IMF_TAG_SAMPLE_FORMAT, 1) != 1 &&
        imf_tiff_find(raw, IMF_TAG_LINEARIZATION))
        imf_warn(warnings, "its LinearizationTable is for integers, and is not applied to floats");
}
