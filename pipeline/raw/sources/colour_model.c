/* The colour options, and what stands in when a file lacks a matrix or a white balance. */
#include "pipeline/raw/sources/colour_model.h"

#include <math.h>
#include <string.h>

#include "pipeline/core/words.h"
#include "pipeline/raw/sources/white_balance.h"

#define NAMED_BALANCES "camera|auto|none"

typedef struct {
    enum { WB_CAMERA, WB_AUTO, WB_NONE, WB_KELVIN, WB_GAINS } mode;
    int count;
    double numbers[4];
} balance_request;

static imf_status parse_balance(const char *text, balance_request *request, imf_error *error) {
    const int named = imf_word_index(NAMED_BALANCES, text);
    *request = (balance_request){named < 0 ? WB_GAINS : named, .numbers = {1, 1, 1, 1}};
    if (named >= 0)
        return IMF_OK;
    char digits[32];
    const size_t length = strlen(text);
    const bool has_unit = length > 0 && strchr("Kk", text[length - 1]);
    snprintf(digits, sizeof digits, "%.*s", (int)length - has_unit, text);
    if (imf_parse_numbers(digits, 0, request->numbers, 1) == 1 && length < sizeof digits &&
        (has_unit || request->numbers[0] >= 100)) {
        request->mode = WB_KELVIN;
        return request->numbers[0] >= 1500 && request->numbers[0] <= 25000
                   ? IMF_OK
                   : IMF_FAIL(error, IMF_ERROR_USAGE, "expected from 1500K to 25000K");
    }
    request->count = imf_parse_numbers(text, ',', request->numbers, 4);
    bool valid = request->count >= 3;
    for (int c = 0; c < request->count; c++)
        valid &= request->numbers[c] >= 1e-3 && request->numbers[c] <= 1e5;
    if (valid)
        return IMF_OK;
    if (request->count > 0)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "expected a temperature such as 5200K, or gains above 0 such as 2.1,1,1.5");
    return imf_fail_choice(NAMED_BALANCES "|5200K|R,G,B", text, error);
}

static imf_status check_balance(const char *text, imf_error *error) {
    balance_request request;
    return parse_balance(text, &request, error);
}

/* Not finite unless the text is nine numbers. */
static imf_matrix parse_matrix(const char *text) {
    double numbers[9] = {0};
    if (imf_parse_numbers(text, ',', numbers, 9) != 9)
        numbers[0] = NAN;
    return imf_matrix_from(3, 3, numbers, 3);
}

static imf_status check_matrix(const char *text, imf_error *error) {
    if (imf_matrix_is_finite(imf_matrix_unit_rows(parse_matrix(text))))
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_USAGE,
                    "expected nine numbers with commas between, each row of three summing to 1");
}

static imf_status check_xyz_to_camera(const char *text, imf_error *error) {
    if (imf_matrix_is_finite(imf_matrix_inverse(parse_matrix(text))))
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_USAGE,
                    "expected nine numbers with commas between, of a matrix that has an inverse");
}

static const imf_param params[] = {
    {"wb", IMF_PARAM_TEXT, NAMED_BALANCES "|5200K|R,G,B", "camera", .check = check_balance,
     .help = "White balance: as shot, from the picture's mean, none, for a light's temperature, or "
             "as gains. Gains are scaled so that the smallest is 1."},
    {"tint", IMF_PARAM_REAL, "AMOUNT", "0", -1, 1,
     .help = "Shift the white balance towards magenta, or towards green with an amount below 0. 1 "
             "is half a stop of green."},
    {"color", IMF_PARAM_CHOICE, IMF_COLOUR_SPACE_NAMES, "srgb",
     .help = "The picture's colour space. camera applies no matrix."},
    {"matrix", IMF_PARAM_TEXT, "M11,...,M33", .check = check_matrix,
     .help = "Your own matrix from white-balanced camera RGB to linear sRGB, row by row. Each row "
             "is scaled to sum to 1."},
    {"xyz-to-camera", IMF_PARAM_TEXT, "M11,...,M33", .check = check_xyz_to_camera,
     .help = "Your own matrix from XYZ to camera RGB in daylight, row by row, as in DNG's "
             "ColorMatrix or dcraw's table. It replaces the file's matrices."},
    {0},
};
const imf_param_group imf_params_colour = {"color", params};

static void set_daylight_matrix(imf_camera_colour *colour, imf_matrix xyz_to_camera) {
    colour->illuminant_count = 1;
    colour->illuminants[0] = (imf_illuminant){0};
    imf_matrix_store(xyz_to_camera, colour->illuminants[0].xyz_to_camera, 3);
    imf_matrix_store(imf_matrix_identity(4), colour->illuminants[0].calibration, 4);
}

/* Leaves `info` with a matrix, unless the camera has four colours and none is known. */
static imf_status choose_matrix(const imform_options *options, imf_raw_info *info,
                                const imf_warnings *warnings, imf_error *error) {
    const bool own = imf_option_given(options, "xyz-to-camera");
    const bool direct = imf_option_given(options, "matrix");
    if (info->colours == 4 && (own || direct))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "has four colours, and a matrix of your own has three; leave it out");
    if (own)
        set_daylight_matrix(&info->colour, parse_matrix(imf_option_text(options, "xyz-to-camera")));
    if (info->colour.illuminant_count > 0)
        return IMF_OK;
    const bool needed = !direct && imf_option_integer(options, "color") != IMF_SPACE_CAMERA;
    if (info->colours == 4)
        return needed ? IMF_FAIL(error, IMF_ERROR_INPUT,
                                 "has four colours and no known colour matrix; convert it to DNG, "
                                 "or give --color camera")
                      : IMF_OK;
    if (needed)
        imf_warn(warnings,
                 "no colour matrix is known for %s, so its colours are taken as linear sRGB; give "
                 "--matrix or --xyz-to-camera",
                 info->capture.model[0] ? info->capture.model : "its camera");
    set_daylight_matrix(&info->colour, imf_matrix_inverse(imf_space_to_xyz(IMF_SPACE_SRGB)));
    return IMF_OK;
}

/* Not from the picture, unless the camera's own was: a sequence of frames must keep one balance. */
static void balance_as_shot(const imf_raw_info *info, bool matrix_known,
                            const imf_warnings *warnings, imf_balance *balance) {
    if (strcmp(info->colour.preset, IMF_PRESET_ESTIMATED) == 0)
        imf_warn(warnings, "the camera did not record its automatic white balance, so that is "
                           "estimated from the picture; give --wb for another");
    else if (info->colour.preset[0])
        imf_warn(warnings,
                 "it records no white balance as shot, so the camera's %s setting is used; give "
                 "--wb for another",
                 info->colour.preset);
    if (imf_balance_as_shot(info, balance))
        return;
    const bool daylight = matrix_known && imf_balance_from_white(info, imf_xyz_d65(), balance);
    imf_warn(warnings, "it records no white balance, so %s; give --wb",
             daylight ? "daylight (D65) is assumed" : "none is applied");
}

static imf_status choose_balance(const imform_options *options, const imf_raw_frame *frame,
                                 const imf_raw_info *info, const imf_warnings *warnings,
                                 imf_balance *balance, imf_error *error) {
    balance_request request;
    const char *text = imf_option_text(options, "wb");
    IMF_TRY(parse_balance(text ? text : "camera", &request, error));
    const bool matrix_known =
        frame->info.colour.illuminant_count > 0 || imf_option_given(options, "xyz-to-camera");
    if (request.mode == WB_GAINS && request.count != info->colours)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "has %d colours; give --wb as many gains",
                        info->colours);
    *balance = imf_balance_from_gains(info, request.mode == WB_GAINS ? request.numbers
                                                                     : (double[]){1, 1, 1, 1});
    if (request.mode == WB_KELVIN &&
        (info->colour.illuminant_count == 0 ||
         !imf_balance_from_white(info, imf_white_of(request.numbers[0]), balance)))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "its colour matrix gives no gains for %s; give --wb as gains", text);
    if (request.mode == WB_KELVIN && !matrix_known)
        imf_warn(warnings,
                 "--wb %s takes its camera's colours as linear sRGB; give --xyz-to-camera", text);
    if (request.mode == WB_AUTO && !imf_balance_from_samples(frame, info, balance)) {
        imf_warn(warnings, "it is too dark or too clipped for --wb auto, so the camera's is used");
        request.mode = WB_CAMERA;
    }
    if (request.mode == WB_CAMERA)
        balance_as_shot(info, matrix_known, warnings, balance);
    return IMF_OK;
}

static imf_status balance_from_area(const imform_options *options, const imf_raw_frame *frame,
                                    const imf_raw_info *info, imf_balance *balance,
                                    imf_error *error) {
    return imf_balance_from_samples(frame, info, balance)
               ? IMF_OK
               : IMF_FAIL(
                     error, IMF_ERROR_INPUT,
                     "--wb-area %s: is clipped, black or too small to hold every colour; choose "
                     "a larger grey area that is not burnt out",
                     imf_option_text(options, "wb-area"));
}

static imf_status apply_tint(double tint, const imf_raw_info *info, imf_balance *balance,
                             imf_error *error) {
    if (tint == 0 ||
        (info->colour.illuminant_count > 0 && imf_balance_tint(info, tint / 2, balance)))
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "its colour matrix gives no gains for --tint; give --wb as gains");
}

/* Matrices are recorded to four decimals. A result that differs from the identity by no more than
 * that explains means that the camera's space is the picture's. */
static bool is_nearly_identity(imf_matrix m) {
    for (int i = 0; i < m.rows; i++)
        for (int j = 0; j < m.columns; j++)
            if (fabs(m.at[i][j] - (i == j)) > 5e-4)
                return false;
    return true;
}

static imf_matrix matrix_into(imf_colour_space space, const imform_options *options,
                              const imf_raw_info *info, const imf_balance *balance) {
    const imf_matrix to_xyz =
        imf_option_given(options, "matrix")
            ? imf_matrix_product(
                  imf_space_to_xyz_d50(IMF_SPACE_SRGB),
                  imf_matrix_unit_rows(parse_matrix(imf_option_text(options, "matrix"))))
            : imf_balanced_to_xyz(info, balance);
    return imf_matrix_unit_rows(
        imf_matrix_product(imf_matrix_inverse(imf_space_to_xyz_d50(space)), to_xyz));
}

imf_status imf_colour_solve(const imform_options *options, const imf_raw_frame *frame,
                            const imf_warnings *warnings, imf_colour_solution *solution,
                            imf_error *error) {
    *solution =
        (imf_colour_solution){.gains = {1, 1, 1, 1},
                              .matrix = {{1}, {1}, {1}},
                              .to_prophoto = {{1}, {1}, {1}},
                              .space = (imf_colour_space)imf_option_integer(options, "color")};
    if (frame->info.colours == 1)
        return IMF_OK;
    imf_raw_info info = frame->info;
    imf_balance balance;
    IMF_TRY(choose_matrix(options, &info, warnings, error));
    if (imf_option_given(options, "wb-area"))
        IMF_TRY(balance_from_area(options, frame, &info, &balance, error));
    else
        IMF_TRY(choose_balance(options, frame, &info, warnings, &balance, error));
    IMF_TRY(apply_tint(imf_option_real(options, "tint"), &info, &balance, error));
    memcpy(solution->gains, balance.gains, sizeof solution->gains);
    imf_matrix matrix = imf_matrix_identity(3);
    if (solution->space != IMF_SPACE_CAMERA)
        matrix = matrix_into(solution->space, options, &info, &balance);
    if (!imf_matrix_is_finite(matrix))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "its colour matrix cannot make this white balance grey; give another --wb, "
                        "or --matrix");
    imf_matrix_store(is_nearly_identity(matrix) ? imf_matrix_identity(3) : matrix, solution->matrix,
                     4);
    if (frame->opcodes && frame->opcodes->gain_table.gains && info.colour.illuminant_count > 0)
        matrix = matrix_into(IMF_SPACE_PROPHOTO, options, &info, &balance);
    imf_matrix_store(imf_matrix_is_finite(matrix) ? matrix : imf_matrix_identity(3),
                     solution->to_prophoto, 4);
    return IMF_OK;
}
