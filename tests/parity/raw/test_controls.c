/* Local tone, grading, the user's filter and the correction of fringes, against float64. */
#include <math.h>
#include <stdio.h>

#include "kernels/raw/fringes/fringes.h"
#include "kernels/raw/local/local.h"
#include "pipeline/raw/execute/chain.h"
#include "tests/parity/raw/stage_check.h"

/* With a border: linear RGB, or if `encoded` the standard look's. */
static image rgb_of(const shot *made, const parity_variant *variant, bool encoded) {
    const imf_colour_solution colour = shot_colour(made, variant, "");
    double levels[4];
    const double white = reference_clipping(&made->frame.info, colour.gains, levels);
    image out = camera_colours(made, variant, levels);
    if (out.channels > 1)
        out = replace(out, reference_highlights(&out, levels));
    out = replace(out, reference_color(&out, &colour, 0));
    return encoded ? replace(out, reference_tone(&out, colour.space, white)) : out;
}

/* Gives `use` the step that a stage has prepared. */
typedef image step_fn(const imf_raw_step *step, const imf_raw_info *info, const image *in);

static image with_step(const shot *made, const parity_variant *variant, const char *options,
                       const imf_raw_stage *stage, step_fn *use, image in) {
    parity_run run;
    imf_error error;
    imf_chain chain = {0};
    parity_run_begin(&run, variant, IMFORM_JOB_RAW, options);
    const imf_develop_settings settings = {run.run.placement, 1, run.run.memory, IMF_F32,
                                           .last_stage = &stage->stage};
    REQUIRE_OK(imf_chain_prepare(&chain, &run.task, &made->frame, &settings, &error));
    const imf_raw_step *step = &chain.steps[chain.schedule.stage_count - 1];
    REQUIRE(step->stage == &stage->stage, "%s has nothing to do", stage->stage.name);
    in = replace(in, use(step, &made->frame.info, &in));
    imf_chain_free(&chain);
    parity_run_end(&run);
    return in;
}

static double tent(double distance) {
    return fmax(1 - fabs(distance), 0);
}

/* ---- Local tone ---- */

static double level_of(double brightness) {
    const double held = fmin(fmax(brightness, 0x1p-13), 0x1p7), stop = floor(log2(held));
    return 4 * (stop + 13 + held / exp2(stop) - 1);
}

static image slice_grid(const imf_raw_step *step, const imf_raw_info *info, const image *in) {
    imf_local_constants k;
    memcpy(&k, step->constants, sizeof k);
    const int columns = (int)k.grid.x.last + 1, rows = (int)k.grid.y.last + 1;
    const float *gains = step->tables[0].data;
    const image out = image_create(in->width, in->height, 3);
    FOR_EACH_PIXEL(out, x, y) {
        const double *rgb = image_at(in, x, y),
                     level = level_of((rgb[0] + 2 * rgb[1] + rgb[2]) / 4);
        const double u = (x + 0.5) / info->width * (columns - 1),
                     v = (y + 0.5) / info->height * (rows - 1);
        double gain = 0;
        for (int i = 0; i < 8; i++) {
            const int column = (int)u + i % 2, row = (int)v + i / 2 % 2, at = (int)level + i / 4;
            gain += tent(u - column) * tent(v - row) * tent(level - at) *
                    gains[(row * columns + column) * IMF_LOCAL_LEVELS + at];
        }
        for (int c = 0; c < 3; c++)
            image_at(&out, x, y)[c] = gain * rgb[c];
    }
    return out;
}

PARITY_CASE(raw_local_tone, "local") {
    static const struct {
        const char *pattern;
        int width, height;
    } cases[] = {{"RGGB", 2, 2}, {"mono", 37, 19}, {"rgb", 9, 71}, {"GRBG", 403, 45}};
    const char *options = CAMERA_OPTIONS "shadows=0.8 recover=0.6";
    for (size_t i = 0; i < IMF_COUNT(cases); i++) {
        shot made = shot_create(cases[i].pattern, cases[i].width, cases[i].height, IMF_U16);
        shot_paint(&made, i);
        image rgb = rgb_of(&made, variant, false);
        rgb = replace(rgb, reference_picture(&rgb, made.frame.info.crop, 1));
        rgb = with_step(&made, variant, options, &imf_stage_local, slice_grid, rgb);
        check_stage(&made, variant, options, &imf_stage_local, rgb, 1e-4);
        shot_free(&made);
    }
}

/* ---- Grading ---- */

static void add_contrast(double rgb[3], double amount) {
    const double pivot = 1.055 * pow(0.34, 1 / 2.4) - 0.055;
    double ends[2] = {fmin(fmin(rgb[0], rgb[1]), rgb[2]), fmax(fmax(rgb[0], rgb[1]), rgb[2])},
           moved[2];
    for (int i = 0; i < 2; i++)
        moved[i] = ends[i] + amount / pivot * ends[i] * (1 - ends[i]) * (ends[i] - pivot);
    for (int c = 0; c < 3; c++)
        rgb[c] =
            moved[0] + (moved[1] - moved[0]) * (rgb[c] - ends[0]) / fmax(ends[1] - ends[0], 1e-30);
}

static void add_saturation(double rgb[3], double amount) {
    const double grey =
        sqrt(0.212639 * rgb[0] * rgb[0] + 0.715169 * rgb[1] * rgb[1] + 0.072192 * rgb[2] * rgb[2]);
    double factor = 1 + amount;
    for (int c = 0; c < 3; c++)
        if (fabs(rgb[c] - grey) > 1e-9)
            factor = fmin(factor, ((rgb[c] > grey) - grey) / (rgb[c] - grey));
    for (int c = 0; c < 3; c++)
        rgb[c] = grey + factor * (rgb[c] - grey);
}

enum { SIDE = 5 };

static double cube_entry(const int index[3], int c) {
    return 0.5 + 0.4 * sin(0.3 * index[0] + 0.2 * c * index[1] - 0.25 * index[2] +
                           0.1 * index[0] * index[2] + c);
}

/* A shaper that is straight between 0, 0.7 and 1, and then the cube. */
static void write_lut(const char *path) {
    FILE *file = fopen(path, "w");
    REQUIRE(file, "cannot write %s", path);
    fprintf(file, "LUT_1D_SIZE 3\nLUT_3D_SIZE %d\n0 0 0\n0.7 0.7 0.7\n1 1 1\n", SIDE);
    for (int i = 0; i < SIDE * SIDE * SIDE; i++)
        for (int c = 0; c < 3; c++)
            fprintf(file, "%.9f%c",
                    cube_entry((int[]){i % SIDE, i / SIDE % SIDE, i / SIDE / SIDE}, c),
                    c < 2 ? ' ' : '\n');
    fclose(file);
}

/* An entry's share in tetrahedral interpolation falls with the spread of its distances and 0. */
static void apply_lut(double rgb[3]) {
    double sums[3] = {0};
    for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
        const int index[3] = {i % SIDE, i / SIDE % SIDE, i / SIDE / SIDE};
        double low = 0, high = 0;
        for (int c = 0; c < 3; c++) {
            const double distance = fmin(1.4 * rgb[c], 0.4 + 0.6 * rgb[c]) * (SIDE - 1) - index[c];
            low = fmin(low, distance), high = fmax(high, distance);
        }
        for (int c = 0; c < 3 && high - low < 1; c++)
            sums[c] += (1 - high + low) * cube_entry(index, c);
    }
    memcpy(rgb, sums, sizeof sums);
}

static void write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    REQUIRE(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s", path);
}

static void check_grade(const parity_variant *variant, shot made, double contrast,
                        double saturation, bool tables) {
    const scratch_name curve = scratch_path("curve.txt"), lut = scratch_path("look.cube");
    char options[1024];
    snprintf(options, sizeof options, CAMERA_OPTIONS "contrast=%g saturation=%g", contrast,
             saturation);
    if (tables) {
        write_text(curve.text, "0 0.1 0 1\n1 0.9 1 0\n");
        write_lut(lut.text);
        snprintf(options + strlen(options), sizeof options - strlen(options), " curve=%s lut=%s",
                 curve.text, lut.text);
    }
    shot_paint(&made, made.frame.info.width);
    image out = rgb_of(&made, variant, true);
    out = replace(out, reference_picture(&out, made.frame.info.crop, 1));
    FOR_EACH_PIXEL(out, x, y) {
        double *rgb = image_at(&out, x, y);
        add_contrast(rgb, contrast);
        add_saturation(rgb, saturation);
        if (!tables)
            continue;
        rgb[0] = 0.1 + 0.8 * rgb[0];
        rgb[2] = 1 - rgb[2];
        apply_lut(rgb);
    }
    check_stage(&made, variant, options, &imf_stage_grade, out, 2e-4);
    shot_free(&made);
}

PARITY_CASE(raw_grading, "grade") {
    check_grade(variant, shot_create("RGGB", 67, 21, IMF_U16), 0.7, 0, false);
    check_grade(variant, shot_create("rgb", 35, 27, IMF_U16), -1, 0.6, false);
    check_grade(variant, shot_create("rgb", 3, 5, IMF_U16), 0, -1, false);
    check_grade(variant, shot_create("GBRG", 45, 19, IMF_U16), 0.2, -0.3, true);
    check_grade(variant, shot_create("mono", 37, 9, IMF_U16), 0, 0, true);
}

/* ---- The user's filter ---- */

static double tap_at(int i, int j, int count) {
    return round(1e6 * (0.5 + 0.4 * sin(3 * i + 7 * j)) / count) / 1e6;
}

static void check_filter(const parity_variant *variant, shot made, int columns, int rows) {
    const scratch_name path = scratch_path("taps.txt");
    char text[4096] = "", options[512];
    for (int i = 0; i < rows * columns; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "%.6f%c",
                 tap_at(i % columns, i / columns, rows * columns), (i + 1) % columns ? ' ' : '\n');
    write_text(path.text, text);
    snprintf(options, sizeof options, CAMERA_OPTIONS "filter=%s", path.text);
    shot_paint(&made, columns);
    image in = rgb_of(&made, variant, true), out = image_create(in.width, in.height, 3);
    FOR_EACH_PIXEL(out, x, y) {
        for (int i = 0; i < 3 * rows * columns; i++) {
            const int c = i % 3, column = i / 3 % columns, row = i / 3 / columns;
            image_at(&out, x, y)[c] +=
                tap_at(column, row, rows * columns) *
                reference_at(&in, x + column - columns / 2, y + row - rows / 2, c);
        }
    }
    out = replace(out, reference_picture(&out, made.frame.info.crop, 1));
    check_stage(&made, variant, options, &imf_stage_sharpen, out, 2e-4);
    image_free(&in);
    shot_free(&made);
}

PARITY_CASE(raw_filters, "sharpen") {
    static const int sides[][2] = {{1, 1}, {3, 3},  {4, 2},  {7, 1},
                                   {9, 5}, {11, 3}, {13, 2}, {1, 15}};
    for (size_t i = 0; i < IMF_COUNT(sides); i++)
        check_filter(variant, shot_create("rgb", 19 + 7 * (int)i, 3 + (int)i, IMF_U16), sides[i][0],
                     sides[i][1]);
    check_filter(
        variant,
        shot_create("GRBG", variant->stream ? 263 : 67, variant->stream ? 70 : 13, IMF_U16), 15,
        15);
}

/* ---- Fringes ---- */

static double green_at(const image *mosaic, const imf_raw_info *info, int x, int y) {
    if (reference_colour_at(info, x, y) == 1)
        return *image_at(mosaic, x, y);
    double values[2], changes[2];
    for (int v = 0; v < 2; v++) {
#define AT(along, across)                                                                          \
    *image_at(mosaic, x + (v ? (across) : (along)), y + (v ? (along) : (across)))
        values[v] = (9 * (AT(-1, 0) + AT(1, 0)) - AT(-3, 0) - AT(3, 0)) / 16;
        changes[v] = 2 * fabs(AT(1, 0) - AT(-1, 0)) + fabs(AT(0, 1) - AT(2, 1)) +
                     fabs(AT(0, 1) - AT(-2, 1)) + fabs(AT(0, -1) - AT(2, -1)) +
                     fabs(AT(0, -1) - AT(-2, -1)) + 1e-4;
#undef AT
    }
    return (values[0] / pow(changes[0], 2) + values[1] / pow(changes[1], 2)) /
           (1 / pow(changes[0], 2) + 1 / pow(changes[1], 2));
}

static double catmull_rom(double distance) {
    const double t = fabs(distance);
    return t < 1   ? 1 - 2.5 * t * t + 1.5 * t * t * t
           : t < 2 ? -0.5 * (t - 1) * (t - 2) * (t - 2)
                   : 0;
}

static void shift_at(const imf_fringes_constants *k, int colour, int x, int y, double shift[2]) {
    const double from[2] = {x - REFERENCE_BORDER - (double)k->centre_x,
                            y - REFERENCE_BORDER - (double)k->centre_y};
    const double scale =
        k->scale[colour / 2][0] + k->scale[colour / 2][1] * pow(hypot(from[0], from[1]), 2);
    for (int i = 0; i < 2; i++)
        shift[i] = fmin(fmax(scale * from[i] + k->offset[colour / 2][i], -k->shift), k->shift);
}

static double difference_at(const imf_fringes_constants *k, const imf_raw_info *info,
                            const image *mosaic, int x, int y) {
    double shift[2], green = 0;
    shift_at(k, reference_colour_at(info, x, y), x, y, shift);
    const double u = x - shift[0], v = y - shift[1];
    for (int row = (int)v - 1; row <= (int)v + 2; row++)
        for (int column = (int)u - 1; column <= (int)u + 2; column++)
            green += catmull_rom(u - column) * catmull_rom(v - row) *
                     green_at(mosaic, info, column, row);
    return *image_at(mosaic, x, y) - green;
}

static image align_colours(const imf_raw_step *step, const imf_raw_info *info,
                           const image *mosaic) {
    imf_fringes_constants k;
    memcpy(&k, step->constants, sizeof k);
    REQUIRE(k.shift >= 2 && step->halo <= REFERENCE_BORDER, "the shift is %d", k.shift);
    const image out = reference_picture(mosaic, info->crop, 1);
    FOR_EACH_PIXEL(out, column, row) {
        const int x = column + REFERENCE_BORDER, y = row + REFERENCE_BORDER;
        const int colour = reference_colour_at(info, x, y);
        if (colour == 1)
            continue;
        double shift[2], value = green_at(mosaic, info, x, y);
        shift_at(&k, colour, x, y, shift);
        for (int i = 0; i < 4; i++) {
            const int dx = 2 * ((int)floor(shift[0] / 2) + i % 2),
                      dy = 2 * ((int)floor(shift[1] / 2) + i / 2);
            value += tent((shift[0] - dx) / 2) * tent((shift[1] - dy) / 2) *
                     difference_at(&k, info, mosaic, x + dx, y + dy);
        }
        *image_at(&out, column, row) = fmin(value, k.white);
    }
    return out;
}

/* Waves in several directions, with red larger and off centre, and blue smaller. */
static void paint_fringes(const shot *made) {
    const imf_raw_info *info = &made->frame.info;
    for (int y = 0; y < info->height; y++) {
        for (int x = 0; x < info->width; x++) {
            const int colour = imf_raw_colour_at(info, x, y, 0);
            const double scale = 1 + 0.02 * (colour - 1), offset = colour == 0 ? 0.5 : 0;
            const double u = scale * (x - info->width / 2.0) - offset,
                         v = scale * (y - info->height / 2.0);
            const double waves = sin(0.5 * u) + sin(0.4 * v + 0.2 * u) + sin(0.3 * u - 0.45 * v);
            shot_set(made, x, y, 0, round(1000 + 200 * waves));
        }
    }
}

PARITY_CASE(raw_fringes, "fringes") {
    const char *options = "fringes=auto highlights=clip demosaic=fast hot-pixels=keep";
    for (int i = 0; i < 2; i++) {
        shot made = shot_create(i ? "GBRG" : "RGGB", 171 - 38 * i, 110 + 19 * i, IMF_U16);
        paint_fringes(&made);
        const imf_colour_solution colour = shot_colour(&made, variant, "");
        const image expected = with_step(&made, variant, options, &imf_stage_fringes, align_colours,
                                         reference_linearize(&made, colour.gains));
        check_stage(&made, variant, options, &imf_stage_fringes, expected, 2e-5);
        shot_free(&made);
    }
}
