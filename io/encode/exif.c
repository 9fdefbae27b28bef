#include "io/encode/exif.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    TAG_MAKE = 271,
    TAG_MODEL = 272,
    TAG_ORIENTATION = 274,
    TAG_X_RESOLUTION = 282,
    TAG_Y_RESOLUTION = 283,
    TAG_RESOLUTION_UNIT = 296,
    TAG_SOFTWARE = 305,
    TAG_TIME = 306,
    TAG_ARTIST = 315,
    TAG_CHROMA_POSITION = 531,
    TAG_COPYRIGHT = 33432,
    TAG_EXPOSURE_TIME = 33434,
    TAG_F_NUMBER = 33437,
    TAG_ISO = 34855,
    TAG_SENSITIVITY_TYPE = 34864,
    TAG_EXPOSURE_INDEX = 34866,
    TAG_EXIF_VERSION = 36864,
    TAG_TIME_TAKEN = 36867,
    TAG_TIME_DIGITISED = 36868,
    TAG_COMPONENTS = 37121,
    TAG_FOCAL_LENGTH = 37386,
    TAG_FLASHPIX_VERSION = 40960,
    TAG_COLOUR_SPACE = 40961,
    TAG_PIXEL_WIDTH = 40962,
    TAG_PIXEL_HEIGHT = 40963,
    TAG_SERIAL_NUMBER = 42033,
    TAG_LENS = 42036
};

/* An angle's or a height's tag follows that of its sign. */
enum {
    GPS_METHOD = 27,
    GPS_VERSION = 0,
    GPS_NORTH_OR_SOUTH = 1,
    GPS_EAST_OR_WEST = 3,
    GPS_BELOW_SEA = 5
};

/* The simplest fraction within a millionth, so that 0.004 reads 1/250. `value` is in [0, 1e6]. */
static imf_tiff_tag rational_tag(uint16_t id, double value) {
    double top[2] = {1, floor(value)}, bottom[2] = {0, 1};
    for (double rest = value - top[1]; fabs(top[1] / bottom[1] - value) > 1e-6 * value;) {
        const double term = floor(1 / rest);
        const double next_top = term * top[1] + top[0], next_bottom = term * bottom[1] + bottom[0];
        if (!(next_top <= INT32_MAX && next_bottom <= INT32_MAX))
            break;
        top[0] = top[1], top[1] = next_top;
        bottom[0] = bottom[1], bottom[1] = next_bottom;
        rest = 1 / rest - term;
    }
    return (imf_tiff_tag){id, IMF_TAG_RATIONAL, 1,
                          .own.longs = {(uint32_t)top[1], (uint32_t)bottom[1]}};
}

static void add_if_recorded(imf_tiff_directory *directory, uint16_t id, double value) {
    if (value > 0 && value <= 1e6)
        imf_directory_add(directory, rational_tag(id, value));
}

static void add_four_bytes(imf_tiff_directory *directory, uint16_t id, const char *bytes) {
    imf_directory_add(directory, (imf_tiff_tag){id, IMF_TAG_UNDEFINED, 4, bytes});
}

/* As a letter, and degrees, minutes and seconds. */
static void add_angle(imf_tiff_directory *gps, uint16_t sign_id, const char *sign, double degrees) {
    const uint64_t second = 10000, ticks = (uint64_t)llround(fabs(degrees) * 3600 * second);
    imf_directory_add_text(gps, sign_id, sign);
    imf_directory_add(
        gps, (imf_tiff_tag){sign_id + 1, IMF_TAG_RATIONAL, 3,
                            .own.longs = {ticks / (3600 * second), 1, ticks / (60 * second) % 60, 1,
                                          ticks % (60 * second), second}});
}

static void add_location_method(imf_tiff_directory *gps, const char *method) {
    enum { PREFIX = 8 }; /* the prefix names the character set */
    imf_tiff_tag tag = {GPS_METHOD, IMF_TAG_UNDEFINED, PREFIX + strlen(method)};
    snprintf((char *)&tag.own, PREFIX, "ASCII");
    snprintf((char *)&tag.own + PREFIX, sizeof tag.own - PREFIX, "%s", method);
    if (method[0])
        imf_directory_add(gps, tag);
}

static void add_location(imf_tiff_directory *gps, const imf_capture *capture) {
    if (!capture->has_location || !(fabs(capture->latitude_deg) <= 90) ||
        !(fabs(capture->longitude_deg) <= 180))
        return;
    add_angle(gps, GPS_NORTH_OR_SOUTH, capture->latitude_deg < 0 ? "S" : "N",
              capture->latitude_deg);
    add_angle(gps, GPS_EAST_OR_WEST, capture->longitude_deg < 0 ? "W" : "E",
              capture->longitude_deg);
    add_location_method(gps, capture->location_method);
    if (capture->has_altitude && fabs(capture->altitude_m) <= 1e6) {
        imf_directory_add(gps, (imf_tiff_tag){GPS_BELOW_SEA, IMF_TAG_BYTE, 1,
                                              .own.long8 = capture->altitude_m < 0});
        imf_directory_add(gps, rational_tag(GPS_BELOW_SEA + 1, fabs(capture->altitude_m)));
    }
}

/* The tags that validators demand of any place, one more of them in a TIFF. */
static void complete_location(imf_tiff_directory *gps, bool tiff) {
    if (gps->count == 0)
        return;
    if (!imf_directory_find(gps, GPS_VERSION))
        imf_directory_add(gps, (imf_tiff_tag){GPS_VERSION, IMF_TAG_BYTE, 4, "\2\3\0\0"});
    if (tiff && !imf_directory_find(gps, GPS_METHOD))
        add_location_method(gps, "GPS");
}

/* The file's own tags replace what the capture gave, unless they are zero: LibRaw finds a manual
 * lens's aperture, or an ISO, in a maker's notes. */
static void add_carried(imf_tiff_directory *directory, const imf_tiff_directory *carried) {
    for (size_t i = 0; i < carried->count; i++) {
        const imf_tiff_tag *tag = &carried->tags[i];
        const bool zero = (tag->type == IMF_TAG_SHORT && *(const uint16_t *)tag->values == 0) ||
                          (tag->type == IMF_TAG_RATIONAL && *(const uint32_t *)tag->values == 0);
        if (!zero || !imf_directory_find(directory, tag->id))
            imf_directory_add(directory, *tag);
    }
}

static void add_metadata(imf_tiff_tree *tree, const imf_picture_metadata *metadata, bool tiff) {
    add_carried(&tree->main, &metadata->tags.main);
    add_carried(&tree->exif, &metadata->tags.exif);
    if (metadata->tags.gps.count > 0)
        tree->gps = metadata->tags.gps;
    if (tiff && metadata->xmp)
        imf_directory_add(&tree->main, (imf_tiff_tag){IMF_TAG_XMP, IMF_TAG_BYTE,
                                                      strlen(metadata->xmp), metadata->xmp});
}

static void add_sensitivity(imf_tiff_directory *exif, double iso) {
    if (!(iso >= 1 && iso <= INT32_MAX))
        return;
    imf_directory_add_short(exif, TAG_ISO, (unsigned)lround(fmin(iso, UINT16_MAX)));
    if (iso > UINT16_MAX) { /* the old tag saturates, and a newer one holds the value */
        imf_directory_add_short(exif, TAG_SENSITIVITY_TYPE, 2);
        imf_directory_add_long(exif, TAG_EXPOSURE_INDEX, (uint32_t)lround(iso));
    }
}

static void add_capture(imf_tiff_tree *tree, const imf_capture *capture) {
    imf_directory_add_text(&tree->main, TAG_MAKE, capture->make);
    imf_directory_add_text(&tree->main, TAG_MODEL, capture->model);
    imf_directory_add_text(&tree->main, TAG_TIME, capture->time);
    imf_directory_add_text(&tree->main, TAG_ARTIST, capture->artist);
    imf_directory_add_text(&tree->main, TAG_COPYRIGHT, capture->copyright);
    imf_directory_add_text(&tree->exif, TAG_TIME_TAKEN, capture->time);
    imf_directory_add_text(&tree->exif, TAG_TIME_DIGITISED, capture->time);
    imf_directory_add_text(&tree->exif, TAG_LENS, capture->lens);
    imf_directory_add_text(&tree->exif, TAG_SERIAL_NUMBER, capture->serial);
    add_if_recorded(&tree->exif, TAG_EXPOSURE_TIME, capture->exposure_s);
    add_if_recorded(&tree->exif, TAG_F_NUMBER, capture->f_number);
    add_if_recorded(&tree->exif, TAG_FOCAL_LENGTH, capture->focal_length_mm);
    add_sensitivity(&tree->exif, capture->iso);
}

/* The tags that the EXIF standard demands, more of them for JPEG. */
static void add_required(imf_tiff_tree *tree, const imf_picture_format *format, bool jpeg) {
    const bool srgb = format->space == IMF_SPACE_SRGB && !format->linear;
    add_four_bytes(&tree->exif, TAG_EXIF_VERSION, "0232");
    add_four_bytes(&tree->exif, TAG_FLASHPIX_VERSION, "0100");
    imf_directory_add_short(&tree->exif, TAG_COLOUR_SPACE, srgb ? 1 : UINT16_MAX);
    if (!jpeg)
        return;
    imf_directory_add_short(&tree->main, TAG_CHROMA_POSITION, 1); /* centred */
    add_four_bytes(&tree->exif, TAG_COMPONENTS, format->channels == 3 ? "\1\2\3\0" : "\1\0\0\0");
    imf_directory_add_long(&tree->exif, TAG_PIXEL_WIDTH, (uint32_t)format->width);
    imf_directory_add_long(&tree->exif, TAG_PIXEL_HEIGHT, (uint32_t)format->height);
}

void imf_exif_add(imf_tiff_tree *tree, const imf_picture_format *format,
                  const imf_encoding *encoding) {
    imf_directory_add_short(&tree->main, TAG_ORIENTATION, IMF_CLAMP(format->orientation, 1, 8));
    imf_directory_add(&tree->main, rational_tag(TAG_X_RESOLUTION, 300));
    imf_directory_add(&tree->main, rational_tag(TAG_Y_RESOLUTION, 300));
    imf_directory_add_short(&tree->main, TAG_RESOLUTION_UNIT, 2); /* inches */
    imf_directory_add_text(&tree->main, TAG_SOFTWARE, "imform " IMF_VERSION);
    if (encoding->capture || encoding->format == IMF_FORMAT_JPEG)
        add_required(tree, format, encoding->format == IMF_FORMAT_JPEG);
    if (!encoding->capture)
        return;
    add_capture(tree, encoding->capture);
    add_location(&tree->gps, encoding->capture);
    if (encoding->metadata)
        add_metadata(tree, encoding->metadata, encoding->format == IMF_FORMAT_TIFF);
    complete_location(&tree->gps, encoding->format == IMF_FORMAT_TIFF);
}

imf_status imf_exif_build(const imf_picture_format *format, const imf_encoding *encoding,
                          uint8_t **bytes, size_t *size, imf_error *error) {
    *bytes = NULL;
    *size = 0;
    if (!encoding->capture && format->orientation <= 1)
        return IMF_OK;
    imf_tiff_tree tree = {0};
    imf_exif_add(&tree, format, encoding);
    uint8_t *directories;
    size_t length;
    IMF_TRY(imf_tiff_tree_build(&tree, IMF_TIFF_HEADER_BYTES, false, &directories, &length, error));
    *bytes = malloc(IMF_TIFF_HEADER_BYTES + length);
    if (*bytes) {
        imf_tiff_header(*bytes, IMF_TIFF_HEADER_BYTES, false);
        memcpy(*bytes + IMF_TIFF_HEADER_BYTES, directories, length);
        *size = IMF_TIFF_HEADER_BYTES + length;
    }
    free(directories);
    return *bytes ? IMF_OK : IMF_FAIL_MEMORY(error);
}
