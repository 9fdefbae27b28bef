/* A camera file's properties for programs, which read them: fields may be added but never changed.
 */
#include "pipeline/core/json.h"
#include "pipeline/raw/sources/describe.h"
#include "pipeline/raw/sources/white_balance.h"

static json_t *numbers_json(const double *numbers, int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        imf_json_append(&list, imf_json_number(numbers[i]));
    return list;
}

static json_t *matrix_json(imf_matrix matrix) {
    json_t *rows = json_array();
    for (int row = 0; row < matrix.rows; row++)
        imf_json_append(&rows, numbers_json(matrix.at[row], matrix.columns));
    return rows;
}

/* Zeros and empty texts stand for what is not recorded. */
static json_t *if_positive(double number) {
    return number > 0 ? imf_json_number(number) : json_null();
}

static json_t *if_any(const char *text) {
    return imf_json_text(text[0] ? text : NULL);
}

static bool has_mosaic(const imf_raw_info *info) {
    return info->kind != IMF_SENSOR_MONO && info->kind != IMF_SENSOR_RGB;
}

static json_t *pattern_json(const imf_raw_info *info) {
    json_t *rows = json_array();
    for (int y = 0; y < info->pattern_height; y++) {
        json_t *row = json_array();
        for (int x = 0; x < info->pattern_width; x++)
            imf_json_append(&row, json_integer(info->pattern[y][x]));
        imf_json_append(&rows, row);
    }
    return rows;
}

/* As --cfa takes it. */
static json_t *cfa_json(const imf_raw_info *info) {
    char letters[IMF_PATTERN_MAX * IMF_PATTERN_MAX + 1] = "";
    if (!has_mosaic(info) || info->colours != 3)
        return imf_json_text(info->kind == IMF_SENSOR_MONO ? "mono" : NULL);
    for (int i = 0; i < info->pattern_width * info->pattern_height; i++)
        letters[i] = "RGB"[info->pattern[i / info->pattern_width][i % info->pattern_width]];
    return json_string(letters);
}

static json_t *black_json(const imf_raw_info *info) {
    json_t *rows = json_array();
    for (int y = 0; y < info->black_height; y++) {
        json_t *row = json_array();
        for (int x = 0; x < info->black_width; x++) {
            const float *black = info->black[y][x];
            imf_json_append(&row, info->kind == IMF_SENSOR_RGB
                                      ? numbers_json((double[]){black[0], black[1], black[2]}, 3)
                                      : imf_json_number(black[0]));
        }
        imf_json_append(&rows, row);
    }
    return rows;
}

static void add_sensor(json_t **facts, const imf_raw_info *info) {
    static const char *const kinds[] = {"bayer", "xtrans", "four-colour", "mono", "rgb"};
    imf_json_set(facts, "sensor", json_string(kinds[info->kind]));
    imf_json_set(facts, "width", json_integer(info->width));
    imf_json_set(facts, "height", json_integer(info->height));
    imf_json_set(facts, "type", json_string(info->type == IMF_F32 ? "float32" : "uint16"));
    imf_json_set(facts, "cfa", cfa_json(info));
    imf_json_set(facts, "pattern", has_mosaic(info) ? pattern_json(info) : json_null());
    imf_json_set(facts, "black", black_json(info));
    imf_json_set(facts, "white", imf_json_number(info->white));
    imf_json_set(facts, "green_split", json_integer(info->green_split));
}

static void add_framing(json_t **facts, const imf_raw_info *info) {
    const imf_framing *framing = &info->framing;
    const imf_rect crop = info->crop;
    const double scale[2] = {framing->scale_x, framing->scale_y};
    const double part[4] = {framing->left, framing->top, framing->right, framing->bottom};
    imf_json_set(facts, "crop", json_pack("[iiii]", crop.x, crop.y, crop.width, crop.height));
    imf_json_set(facts, "scale", numbers_json(scale[0] > 0 ? scale : (double[]){1, 1}, 2));
    imf_json_set(facts, "user_crop", numbers_json(part[2] > 0 ? part : (double[]){0, 0, 1, 1}, 4));
    imf_json_set(facts, "orientation", json_integer(info->orientation));
}

static json_t *illuminant_json(const imf_illuminant *light, int n) {
    return json_pack("{s:o, s:o, s:o, s:o}", "kelvin", if_positive(light->kelvin), "xyz_to_camera",
                     matrix_json(imf_matrix_from(n, 3, light->xyz_to_camera, 3)), "forward",
                     light->has_forward ? matrix_json(imf_matrix_from(3, n, light->forward, 4))
                                        : json_null(),
                     "calibration", matrix_json(imf_matrix_from(n, n, light->calibration, 4)));
}

static json_t *srgb_matrix_json(const imf_raw_info *info, const imf_balance *balance) {
    const imf_matrix from_xyz = imf_matrix_inverse(imf_space_to_xyz_d50(IMF_SPACE_SRGB));
    const imf_matrix matrix =
        imf_matrix_unit_rows(imf_matrix_product(from_xyz, imf_balanced_to_xyz(info, balance)));
    return imf_matrix_is_finite(matrix) ? matrix_json(matrix) : json_null();
}

static void add_colour(json_t **facts, const imf_raw_info *info) {
    const imf_camera_colour *colour = &info->colour;
    const int n = info->colours;
    imf_balance shot, by_day;
    const bool has_shot = n > 1 && imf_balance_as_shot(info, &shot);
    const bool has_daylight =
        colour->illuminant_count > 0 && imf_balance_from_white(info, imf_xyz_d65(), &by_day);
    const char *source = colour->preset[0] ? colour->preset : "as shot";
    imf_json_set(facts, "gains", has_shot ? numbers_json(shot.gains, n) : json_null());
    imf_json_set(facts, "gains_source", imf_json_text(has_shot ? source : NULL));
    imf_json_set(facts, "kelvin",
                 if_positive(has_shot && has_daylight ? imf_kelvin_of(shot.white) : 0));
    imf_json_set(facts, "daylight_gains",
                 has_daylight ? numbers_json(by_day.gains, n) : json_null());
    imf_json_set(facts, "matrix",
                 has_daylight ? srgb_matrix_json(info, has_shot ? &shot : &by_day) : json_null());
    json_t *lights = json_array();
    for (int i = 0; i < colour->illuminant_count; i++)
        imf_json_append(&lights, illuminant_json(&colour->illuminants[i], n));
    imf_json_set(facts, "illuminants", lights);
    imf_json_set(facts, "analog_balance", numbers_json(colour->analog_balance, n));
    imf_json_set(facts, "baseline_exposure_ev", imf_json_number(colour->baseline_exposure_ev));
}

static void add_corrections(json_t **facts, const imf_raw_opcodes *opcodes) {
    json_t *list = json_array();
    for (int i = 0; opcodes && i < opcodes->count; i++) {
        const imf_opcode *opcode = &opcodes->all[i];
        imf_json_append(&list,
                        json_pack("{s:s, s:I, s:i, s:b}", "name", imf_opcode_name(opcode->id),
                                  "number", (json_int_t)opcode->id, "list", opcode->list, "applied",
                                  opcode->applied));
    }
    imf_json_set(facts, "opcodes", list);
    imf_json_set(facts, "gain_table", json_boolean(opcodes && opcodes->gain_table.gains));
}

static json_t *location_json(const imf_capture *capture) {
    if (!capture->has_location)
        return json_null();
    return json_pack("{s:o, s:o, s:o}", "latitude_deg", imf_json_number(capture->latitude_deg),
                     "longitude_deg", imf_json_number(capture->longitude_deg), "altitude_m",
                     capture->has_altitude ? imf_json_number(capture->altitude_m) : json_null());
}

static void add_capture(json_t **facts, const imf_capture *capture) {
    imf_json_set(facts, "make", if_any(capture->make));
    imf_json_set(facts, "model", if_any(capture->model));
    imf_json_set(facts, "lens", if_any(capture->lens));
    imf_json_set(facts, "time", if_any(capture->time));
    imf_json_set(facts, "exposure_s", if_positive(capture->exposure_s));
    imf_json_set(facts, "f_number", if_positive(capture->f_number));
    imf_json_set(facts, "iso", if_positive(capture->iso));
    imf_json_set(facts, "focal_length_mm", if_positive(capture->focal_length_mm));
    imf_json_set(facts, "artist", if_any(capture->artist));
    imf_json_set(facts, "copyright", if_any(capture->copyright));
    imf_json_set(facts, "location", location_json(capture));
}

json_t *imf_raw_facts(const imf_raw_frame *frame, const char *format) {
    json_t *facts = json_pack("{s:s, s:o}", "kind", "camera", "format", imf_json_text(format));
    add_sensor(&facts, &frame->info);
    add_framing(&facts, &frame->info);
    add_colour(&facts, &frame->info);
    add_corrections(&facts, frame->opcodes);
    add_capture(&facts, &frame->info.capture);
    return facts;
}
