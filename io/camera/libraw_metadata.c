#include "io/camera/libraw_metadata.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "io/camera/raw_info.h"
#include "io/colour_matrix.h"
#include "io/number_text.h"

static imf_status read_sensor(libraw_data_t *raw, imf_raw_info *info, imf_error *error) {
    const libraw_iparams_t *id = &raw->idata;
    if (id->is_foveon)
        return IMF_FAIL_UNSUPPORTED(error, "the layers of a Foveon sensor");
    if (raw->rawdata.ioparams.fuji_width)
        return IMF_FAIL_UNSUPPORTED(error, "the diagonal mosaic of a SuperCCD sensor");
    if (id->colors == 1)
        return IMF_OK;
    if (!id->filters) {
        /* Pixel-shift files have four samples a pixel, two of them green. */
        if (id->colors != 3 && (id->colors != 4 || strcmp(id->cdesc, "RGBG") != 0))
            return IMF_FAIL_UNSUPPORTED(error, "neither one nor three samples a pixel");
        info->kind = IMF_SENSOR_RGB;
        info->colours = 3;
        return IMF_OK;
    }
    const int side = id->filters == LIBRAW_XTRANS ? 6 : 16;
    const bool two_greens = id->colors == 3 || strcmp(id->cdesc, "RGBG") == 0;
    uint8_t colours[16 * 16];
    for (int i = 0; i < side * side; i++) {
        const int colour = libraw_COLOR(raw, i / side, i % side);
        colours[i] = (uint8_t)(colour == 3 && two_greens ? 1 : colour);
    }
    return imf_raw_set_pattern(info, colours, side, side, error);
}

static int common_period(int a, int b) {
    int period = a;
    while (period % b != 0)
        period += a;
    return period;
}

/* LibRaw's black level is a sum: one for all, one for each colour, and a repeating pattern. */
static imf_status read_black(libraw_data_t *raw, imf_raw_info *info, imf_error *error) {
    const unsigned *parts = raw->color.cblack;
    const bool patterned = parts[4] && parts[5] && (uint64_t)parts[4] * parts[5] <= 4096;
    const int rows = patterned ? (int)parts[4] : 1, columns = patterned ? (int)parts[5] : 1;
    const bool by_colour = parts[0] != parts[1] || parts[0] != parts[2] || parts[0] != parts[3];
    info->black_width = common_period(columns, by_colour ? info->pattern_width : 1);
    info->black_height = common_period(rows, by_colour ? info->pattern_height : 1);
    if (info->black_width > IMF_PATTERN_MAX || info->black_height > IMF_PATTERN_MAX)
        return IMF_FAIL_UNSUPPORTED(error, "a pattern of black levels beyond 8 x 8");
    const bool mosaic = info->kind != IMF_SENSOR_RGB && info->kind != IMF_SENSOR_MONO;
    for (int y = 0; y < info->black_height; y++) {
        for (int x = 0; x < info->black_width; x++) {
            const float shared = (float)raw->color.black +
                                 (patterned ? parts[6 + y % rows * columns + x % columns] : 0);
            for (int c = 0; c < imf_raw_channels(info); c++)
                info->black[y][x][c] = shared + parts[mosaic ? libraw_COLOR(raw, y, x) & 3 : c];
        }
    }
    return IMF_OK;
}

static float saturation_of(const libraw_colordata_t *colour) {
    double lowest = colour->maximum;
    for (int c = 0; c < 4; c++)
        if (colour->linear_max[c] > 0)
            lowest = fmin(lowest, (double)colour->linear_max[c]);
    /* A far lower value is for another bit depth. */
    return lowest < colour->maximum && lowest > 0.6 * colour->maximum ? (float)lowest : 0;
}

/* LibRaw widens a Coolscan's 8 bits to 16, but not its maximum. */
static float white_of(const libraw_data_t *raw, const imf_libraw_storage *storage) {
    const bool widened = strcmp(storage->decoder, "nikon_coolscan_load_raw") == 0 &&
                         raw->color.maximum <= UINT8_MAX && storage->nikon_transfer != 2;
    return widened ? UINT16_MAX : (float)raw->color.maximum;
}

static bool all_positive(const float *values, int count) {
    for (int i = 0; i < count; i++)
        if (!(values[i] > 1e-6f && values[i] < 1e6f))
            return false;
    return true;
}

/* rgb_cam turns colours balanced by pre_mul, for daylight, into sRGB. Unlike cam_xyz it is set
 * whether the matrix came from LibRaw's table or from the file. */
static void read_matrix(const libraw_data_t *raw, imf_raw_info *info) {
    const int n = info->colours;
    if (raw->rawdata.ioparams.raw_color || !all_positive(raw->color.pre_mul, n))
        return;
    imf_matrix to_srgb = {3, n};
    for (int i = 0; i < 3; i++)
        for (int c = 0; c < IMF_MIN(raw->idata.colors, 4); c++) /* a second green joins the first */
            to_srgb.at[i][c < n ? c : 1] += raw->color.rgb_cam[i][c];
    imf_matrix neutral = {n, 1};
    for (int c = 0; c < n; c++)
        neutral.at[c][0] = 1 / raw->color.pre_mul[c];
    const imf_matrix to_xyz = imf_matrix_product(imf_space_to_xyz(IMF_SPACE_SRGB), to_srgb);
    const imf_matrix to_camera =
        imf_matrix_product(imf_matrix_diagonal(neutral), imf_matrix_inverse(to_xyz));
    imf_matrix_store(to_camera, info->colour.illuminants[0].xyz_to_camera, 3);
    info->colour.illuminant_count = imf_matrix_is_finite(to_camera);
}

/* Stands in for a white balance as shot: what the camera's automatic mode found, or else its
 * setting for daylight. A camera without a matrix may still have LibRaw's own daylight gains. */
static void read_preset(const libraw_data_t *raw, imf_raw_info *info) {
    static const int presets[] = {LIBRAW_WBI_Auto, LIBRAW_WBI_Daylight, LIBRAW_WBI_FineWeather,
                                  LIBRAW_WBI_D55, LIBRAW_WBI_D65};
    imf_camera_colour *colour = &info->colour;
    float gains[4] = {0};
    const char *name = NULL;
    for (size_t i = 0; i < IMF_COUNT(presets) && !name; i++) {
        for (int c = 0; c < 4; c++)
            gains[c] = (float)raw->color.WB_Coeffs[presets[i]][c];
        if (all_positive(gains, info->colours))
            name = presets[i] == LIBRAW_WBI_Auto ? "automatic" : "daylight";
    }
    if (!name) {
        memcpy(gains, raw->color.pre_mul, sizeof gains);
        if (colour->illuminant_count > 0 || !all_positive(gains, info->colours) ||
            (gains[0] == gains[1] && gains[1] == gains[2]))
            return;
        name = "daylight";
    }
    colour->has_gains = true;
    snprintf(colour->preset, sizeof colour->preset, "%s", name);
    for (int c = 0; c < info->colours; c++)
        colour->gains[c] = gains[c];
}

static void read_colour(const libraw_data_t *raw, imf_raw_info *info) {
    imf_camera_colour *colour = &info->colour;
    if (info->colours == 1)
        return;
    read_matrix(raw, info);
    const bool applied = raw->color.as_shot_wb_applied;
    const bool recorded = all_positive(raw->color.cam_mul, info->colours);
    colour->has_gains = applied || recorded;
    for (int c = 0; c < info->colours; c++) {
        colour->gains[c] = recorded && !applied ? raw->color.cam_mul[c] : 1;
        if (recorded && applied)
            colour->analog_balance[c] = raw->color.cam_mul[c] / raw->color.cam_mul[1];
    }
    if (!colour->has_gains)
        read_preset(raw, info);
}

static double degrees(const float parts[3], bool negative) {
    return (negative ? -1 : 1) * (parts[0] + parts[1] / 60.0 + parts[2] / 3600.0);
}

#define COPY_TEXT(target, source)                                                                  \
    snprintf(target, sizeof(target), "%.*s", (int)sizeof(source), source)

static void add_span(char *text, size_t size, const char *before, float low, float high) {
    const size_t used = strlen(text);
    const bool spans = high > 1.02F * low;
    snprintf(text + used, size - used, "%s%s%s%s", before, imf_write_number(low, 4).text,
             spans ? "-" : "", spans ? imf_write_number(high, 4).text : "");
}

/* Nikon's reflex cameras record a lens's figures, and no name. */
static void name_lens_by_figures(const libraw_makernotes_lens_t *lens, imf_capture *capture) {
    if (!all_positive(&lens->MinFocal, 1) || !all_positive(&lens->MaxAp4MinFocal, 1))
        return;
    add_span(capture->lens, sizeof capture->lens, "", roundf(10 * lens->MinFocal) / 10,
             roundf(10 * lens->MaxFocal) / 10);
    add_span(capture->lens, sizeof capture->lens, "mm f/", roundf(10 * lens->MaxAp4MinFocal) / 10,
             roundf(10 * lens->MaxAp4MaxFocal) / 10);
}

static void read_capture(const libraw_data_t *raw, imf_capture *capture) {
    const libraw_imgother_t *other = &raw->other;
    COPY_TEXT(capture->make, raw->idata.make);
    COPY_TEXT(capture->model, raw->idata.model);
    COPY_TEXT(capture->lens, raw->lens.Lens);
    if (!capture->lens[0])
        COPY_TEXT(capture->lens, raw->lens.makernotes.Lens);
    if (!capture->lens[0])
        name_lens_by_figures(&raw->lens.makernotes, capture);
    COPY_TEXT(capture->serial, raw->shootinginfo.BodySerial);
    COPY_TEXT(capture->artist, other->artist);
    struct tm clock; /* LibRaw reads the camera's clock as local time */
    if (other->timestamp <= 0 || !localtime_r(&other->timestamp, &clock) ||
        !strftime(capture->time, sizeof capture->time, "%Y:%m:%d %H:%M:%S", &clock))
        capture->time[0] = 0;
    capture->exposure_s = all_positive(&other->shutter, 1) ? other->shutter : 0;
    capture->f_number = all_positive(&other->aperture, 1) ? other->aperture : 0;
    capture->iso = isnormal(other->iso_speed) ? fmax(other->iso_speed, 0) : 0;
    capture->focal_length_mm = all_positive(&other->focal_len, 1) ? other->focal_len : 0;
    const libraw_gps_info_t *gps = &other->parsed_gps;
    capture->latitude_deg = degrees(gps->latitude, gps->latref == 'S');
    capture->longitude_deg = degrees(gps->longitude, gps->longref == 'W');
    capture->has_location = gps->gpsparsed && gps->latref && gps->longref &&
                            fabs(capture->latitude_deg) <= 90 &&
                            fabs(capture->longitude_deg) <= 180;
    capture->has_altitude = capture->has_location && isnormal(gps->altitude);
    capture->altitude_m = gps->altref == 1 ? -gps->altitude : gps->altitude;
}

imf_status imf_libraw_describe(libraw_data_t *raw, imf_libraw_facts *facts, imf_error *error) {
    static const int orientation_of_flip[8] = {1, 2, 4, 3, 5, 8, 6, 7};
    imf_raw_info *info = &facts->info;
    IMF_TRY(imf_raw_check_size(raw->sizes.width, raw->sizes.height, error));
    imf_raw_info_init(info, raw->sizes.width, raw->sizes.height);
    IMF_TRY(read_sensor(raw, info, error));
    IMF_TRY(read_black(raw, info, error));
    info->white = white_of(raw, &facts->storage);
    info->orientation = orientation_of_flip[raw->sizes.flip & 7];
    read_colour(raw, info);
    facts->balance_is_lost =
        raw->color.cam_mul[0] == -1 && strcmp(info->colour.preset, "automatic") != 0;
    read_capture(raw, &info->capture);
    /* Nikon records no such level: LibRaw's is a guess, 7% below the maximum. */
    const bool recorded =
        !raw->idata.dng_version && raw->idata.maker_index != LIBRAW_CAMERAMAKER_Nikon;
    facts->saturation = recorded ? saturation_of(&raw->color) : 0;
    const double aspect = raw->sizes.pixel_aspect; /* the shorter side of a pixel is kept */
    if (aspect > 0.1 && aspect < 10 && fabs(aspect - 1) > 0.005)
        info->framing = (imf_framing){fmax(aspect, 1), fmax(1 / aspect, 1)};
    const char *function = libraw_unpack_function_name(raw), *name = function ? function : "";
    snprintf(facts->unpacker, sizeof facts->unpacker, "LibRaw %.*s, %.*s",
             (int)strcspn(libraw_version(), "-"), libraw_version(), (int)strcspn(name, "("), name);
    return IMF_OK;
}
