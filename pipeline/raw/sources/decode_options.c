#include "pipeline/raw/sources/decode_options.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "io/camera/raw_info.h"
#include "pipeline/core/words.h"
#include "pipeline/raw/sources/decode.h"

imf_status imf_parse_frame_size(const char *text, int *width, int *height, imf_error *error) {
    double size[2];
    if (imf_parse_numbers(text, strchr(text, 'X') ? 'X' : 'x', size, 2) != 2 || size[0] < 1 ||
        size[1] < 1 || size[0] != floor(size[0]) || size[1] != floor(size[1]))
        return IMF_FAIL(error, IMF_ERROR_USAGE, "expected a width and a height, such as 1920x1080");
    if (imf_raw_check_size(size[0], size[1], error) != IMF_OK)
        return IMF_ERROR_USAGE;
    *width = (int)size[0];
    *height = (int)size[1];
    return IMF_OK;
}

imf_status imf_check_frame_size(const char *text, imf_error *error) {
    int width, height;
    return imf_parse_frame_size(text, &width, &height, error);
}

imf_status imf_apply_cfa(const char *text, imf_raw_info *info, imf_error *error) {
    static const char letters[] = "RGB";
    if (strcasecmp(text, "mono") == 0) {
        info->kind = IMF_SENSOR_MONO;
        info->colours = info->pattern_width = info->pattern_height = 1;
        info->pattern[0][0] = 0;
        return IMF_OK;
    }
    if (strcasecmp(text, "xtrans") == 0)
        text = "GGRGGBGGBGGRBRGRBGGGBGGRGGRGGBRBGBRG";
    const size_t length = strlen(text);
    const int side = length == 36 ? 6 : 2;
    uint8_t colours[36];
    bool valid = length == (size_t)side * side && strspn(text, "RGBrgb") == length;
    for (size_t i = 0; valid && i < length; i++)
        colours[i] = (uint8_t)(strchr(letters, toupper((uint8_t)text[i])) - letters);
    if (valid && imf_raw_set_pattern(info, colours, side, side, error) == IMF_OK)
        return IMF_OK;
    return imf_fail_choice("RGGB|BGGR|GRBG|GBRG|xtrans|mono", text, error);
}

imf_status imf_check_cfa(const char *text, imf_error *error) {
    imf_raw_info info;
    return imf_apply_cfa(text, &info, error);
}

static imf_status check_black(const char *text, imf_error *error) {
    double levels[4];
    const int count = imf_parse_numbers(text, ',', levels, 4);
    bool valid = count == 1 || count == 4;
    for (int i = 0; i < count; i++)
        valid &= fabs(levels[i]) <= 1e12;
    return valid
               ? IMF_OK
               : IMF_FAIL(error, IMF_ERROR_USAGE, "expected one level, or four as in 60,64,66,70");
}

static const imf_param params[] = {
    {"cfa", IMF_PARAM_TEXT, "PATTERN", .check = imf_check_cfa,
     .help = "The colour filters from the top left, in place of the file's: RGGB, BGGR, GRBG, "
             "GBRG, xtrans, the 36 letters of another X-Trans phase, or mono for none. A mosaic "
             "in a PNG, TIFF, PGM or bare dump needs it."},
    {"black", IMF_PARAM_TEXT, "N", .check = check_black,
     .help = "The black level, in place of the file's; or four, as in 60,64,66,70, for the top "
             "left 2x2 samples. Pictures and bare dumps otherwise have 0."},
    {"white", IMF_PARAM_REAL, "N", .low = 1e-12, .high = 1e12,
     .help = "The level at which samples clip, in place of the file's. Pictures and bare dumps "
             "otherwise have the most that their samples can hold."},
    {"size", IMF_PARAM_TEXT, "WxH", .check = imf_check_frame_size,
     .help = "The width and height of a bare dump, in samples."},
    {"packing", IMF_PARAM_CHOICE, IMF_PACKING_NAMES,
     .help =
         "How a bare dump holds its samples. pisp1 is the Raspberry Pi 5's compression. By default "
         "the one of u8, u16le, mipi10, mipi12 and mipi14 that one frame fills the file with."},
    {"stride", IMF_PARAM_INTEGER, "BYTES", .low = 1, .high = 1 << 30,
     .help = "From one row of a bare dump to the next, if rows are padded."},
    {"offset", IMF_PARAM_INTEGER, "BYTES", "0", .low = 0, .high = 1e15,
     .help = "Where a bare dump's first row starts."},
    {"guess-camera", IMF_PARAM_FLAG,
     .help = "Let LibRaw take a file with no header for a camera's by its size alone, as CHDK's "
             "files and some industrial cameras' need."},
    {"decoder", IMF_PARAM_CHOICE, "auto|libraw|own", "auto",
     .help =
         "What unpacks DNG, NEF, CR2 and ARW files. `auto` takes imform's own faster reader where "
         "it can, and for a maker's format once the first file of that camera and layout has "
         "matched LibRaw. `own` skips that check, and `libraw` leaves all files to LibRaw."},
    {"decode-timeout", IMF_PARAM_REAL, "SECONDS", .low = 1, .high = 1e6,
     .help = "How long LibRaw may take over one file before that file fails. By default 20 "
             "seconds, and one more for each megabyte."},
    {0},
};

const imf_stage imf_stage_decode = {"decode", "file", "raw samples", params, .by_format = true};

imf_dump_layout imf_dump_layout_of(const imform_options *options) {
    imf_dump_layout layout = {.packing = IMF_PACKING_UNKNOWN,
                              .stride = imf_option_integer(options, "stride"),
                              .offset = imf_option_integer(options, "offset")};
    imf_error ignored; /* the option was checked when it was set */
    if (imf_option_given(options, "size"))
        imf_parse_frame_size(imf_option_text(options, "size"), &layout.width, &layout.height,
                             &ignored);
    if (imf_option_given(options, "packing"))
        layout.packing = (imf_packing)imf_option_integer(options, "packing");
    return layout;
}

static imf_status override_pattern(const char *text, imf_raw_info *info, imf_error *error) {
    if (info->kind == IMF_SENSOR_RGB)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "is already demosaiced; leave out --cfa");
    const int colours = info->colours;
    IMF_TRY(imf_apply_cfa(text, info, error));
    if (info->colours != colours) { /* the file's colour data is for other filters */
        info->colour.illuminant_count = 0;
        info->colour.has_gains = false;
    }
    return IMF_OK;
}

static void override_black(const char *text, imf_raw_info *info) {
    double levels[4];
    const int count = imf_parse_numbers(text, ',', levels, 4);
    info->black_width = info->black_height = count == 4 ? 2 : 1;
    for (int i = 0; i < count; i++)
        for (int c = 0; c < 3; c++)
            info->black[i / 2][i % 2][c] = (float)levels[i];
}

imf_status imf_apply_overrides(const imform_options *options, imf_raw_info *info,
                               imf_error *error) {
    if (imf_option_given(options, "cfa"))
        IMF_TRY(override_pattern(imf_option_text(options, "cfa"), info, error));
    if (imf_option_given(options, "black"))
        override_black(imf_option_text(options, "black"), info);
    if (imf_option_given(options, "white"))
        info->white = (float)imf_option_real(options, "white");
    if (!(info->white - imf_raw_highest_black(info) > 1e-20f))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "its white level, %.0f, is not above its black level, %.0f; give --white "
                        "and --black",
                        info->white, imf_raw_highest_black(info));
    return IMF_OK;
}
