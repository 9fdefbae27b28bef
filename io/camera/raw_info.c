#include "io/camera/raw_info.h"

#include <math.h>

imf_status imf_raw_check_size(double width, double height, imf_error *error) {
    if (!(width >= 1 && height >= 1))
        return IMF_FAIL_DAMAGED(error, "its picture has no size");
    if (width > IMF_RAW_MAX_SIDE || height > IMF_RAW_MAX_SIDE ||
        width * height > IMF_RAW_MAX_PIXELS)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "has %.0f x %.0f pixels, and the limits are %d a side and %d million in "
                        "all; check that the size is right",
                        width, height, IMF_RAW_MAX_SIDE, IMF_RAW_MAX_PIXELS / 1000000);
    return IMF_OK;
}

void imf_raw_info_init(imf_raw_info *info, int width, int height) {
    *info = (imf_raw_info){.width = width,
                           .height = height,
                           .type = IMF_U16,
                           .kind = IMF_SENSOR_MONO,
                           .colours = 1,
                           .pattern_width = 1,
                           .pattern_height = 1,
                           .black_width = 1,
                           .black_height = 1,
                           .white = UINT16_MAX,
                           .crop = {0, 0, width, height},
                           .orientation = 1};
    for (int c = 0; c < 4; c++) {
        info->colour.analog_balance[c] = 1;
        info->colour.illuminants[0].calibration[c][c] = 1;
        info->colour.illuminants[1].calibration[c][c] = 1;
    }
}

static bool repeats(const uint8_t *colours, int width, int height, int period_x, int period_y) {
    if (width % period_x || height % period_y)
        return false;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            if (colours[y * width + x] != colours[y % period_y * width + x % period_x])
                return false;
    return true;
}

static bool is_bayer(const imf_raw_info *info) {
    const uint8_t (*at)[IMF_PATTERN_MAX] = info->pattern;
    return info->pattern_width == 2 && info->pattern_height == 2 &&
           ((at[0][0] == 1 && at[1][1] == 1) || (at[0][1] == 1 && at[1][0] == 1));
}

/* Fujifilm's pattern, in any phase. */
static bool is_xtrans(const imf_raw_info *info) {
    static const char layout[6][7] = {"110112", "112110", "201021", "112110", "110112", "021201"};
    for (int phase = 0; phase < 36 && info->pattern_width == 6 && info->pattern_height == 6;
         phase++) {
        int matches = 0;
        for (int y = 0; y < 6; y++)
            for (int x = 0; x < 6; x++)
                matches +=
                    info->pattern[y][x] + '0' == layout[(y + phase / 6) % 6][(x + phase) % 6];
        if (matches == 36)
            return true;
    }
    return false;
}

imf_status imf_raw_set_pattern(imf_raw_info *info, const uint8_t *colours, int width, int height,
                               imf_error *error) {
    int period_x = 1, period_y = 1;
    while (!repeats(colours, width, height, period_x, height))
        period_x++;
    while (!repeats(colours, width, height, width, period_y))
        period_y++;
    if (period_x > IMF_PATTERN_MAX || period_y > IMF_PATTERN_MAX)
        return IMF_FAIL_UNSUPPORTED(error, "a colour pattern larger than 8 x 8");
    info->pattern_width = period_x;
    info->pattern_height = period_y;
    unsigned seen = 0;
    for (int y = 0; y < period_y; y++) {
        for (int x = 0; x < period_x; x++) {
            info->pattern[y][x] = colours[y * width + x];
            seen |= 1u << IMF_MIN(info->pattern[y][x], 4);
        }
    }
    info->colours = seen == 15 ? 4 : 3;
    if (seen == 15)
        info->kind = IMF_SENSOR_FOUR_COLOUR;
    else if (seen == 7 && is_bayer(info))
        info->kind = IMF_SENSOR_BAYER;
    else if (seen == 7 && is_xtrans(info))
        info->kind = IMF_SENSOR_XTRANS;
    else
        return IMF_FAIL_UNSUPPORTED(error, period_x == 4 && period_y == 4
                                               ? "a 4 x 4 mosaic such as Quad Bayer"
                                               : "a mosaic that is not Bayer, X-Trans or of four "
                                                 "colours");
    return IMF_OK;
}

float imf_raw_highest_black(const imf_raw_info *info) {
    float highest = -INFINITY;
    for (int y = 0; y < info->black_height; y++)
        for (int x = 0; x < info->black_width; x++)
            for (int c = 0; c < imf_raw_channels(info); c++)
                highest = IMF_MAX(highest, info->black[y][x][c]);
    return highest;
}
