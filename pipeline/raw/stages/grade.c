#include "kernels/raw/grade/grade.h"

#include <math.h>
#include <stdlib.h>

#include "io/colour_matrix.h"
#include "io/look/curve.h"
#include "pipeline/raw/stages/option_file.h"

static const imf_param params[] = {
    {"contrast", IMF_PARAM_REAL, "AMOUNT", "0", -1, 1,
     .help = "Steepen the tones around middle grey, or flatten them with an amount below 0. Black, "
             "white and hues stay."},
    {"saturation", IMF_PARAM_REAL, "AMOUNT", "0", -1, 2,
     .help = "Strengthen or weaken colours: 1 doubles them, and -1 is black and white."},
    {"curve", IMF_PARAM_FILE, "FILE",
     .help = "Your own curve, after the tone curve: a table whose rows are an input and then one "
             "output, or one for each colour, from 0 to 1."},
    {"lut", IMF_PARAM_FILE, "FILE.cube",
     .help = "Apply this 1-D or 3-D look-up table to the encoded values, after --curve."},
    {0},
};

static imf_status read_curve(const imf_file *file, const imf_array *array, void **item,
                             imf_error *error) {
    imf_numbers *points;
    imf_cube *curves = NULL;
    imf_status status = imf_option_numbers(file, array, &points, error);
    if (status == IMF_OK)
        status = imf_curve_from(points, &curves, error);
    free(points);
    *item = curves;
    return status;
}

static imf_status read_lut(const imf_file *file, const imf_array *array, void **item,
                           imf_error *error) {
    if (array)
        return IMF_FAIL(error, IMF_ERROR_USAGE, "takes no array; give the name of a .cube file");
    imf_cube *cube;
    IMF_TRY(imf_cube_read(file, &cube, error));
    *item = cube;
    return IMF_OK;
}

static void set_lookup(const imf_cube_axes *axes, const float *values, int slot,
                       imf_grade_constants *k, imf_raw_step *step) {
    if (axes->size == 0)
        return;
    const size_t side = (size_t)axes->size;
    const size_t entries = slot == IMF_GRADE_CUBE ? side * side * side : side;
    step->tables[slot] = (imf_raw_table){values, 3 * entries * sizeof *values};
    k->lookups[slot].size = axes->size;
    for (int c = 0; c < 3; c++) {
        const double scale = (axes->size - 1) / (axes->high[c] - axes->low[c]);
        k->lookups[slot].scale[c] = (float)scale;
        k->lookups[slot].offset[c] = (float)(-scale * axes->low[c]);
    }
}

static imf_status set_lookups(const imf_raw_setup *setup, imf_grade_constants *k,
                              imf_raw_step *step, imf_error *error) {
    static const imf_option_file curve_file = {"curve", IMF_STORED_CURVE, read_curve};
    static const imf_option_file lut_file = {"lut", IMF_STORED_LUT, read_lut};
    const void *items[2];
    IMF_TRY(imf_option_file_item(setup, &curve_file, &items[0], error));
    IMF_TRY(imf_option_file_item(setup, &lut_file, &items[1], error));
    const imf_cube *curve = items[0], *lut = items[1];
    if (curve)
        set_lookup(&curve->curves, curve->values, IMF_GRADE_CURVE, k, step);
    if (lut) {
        set_lookup(&lut->curves, lut->values, IMF_GRADE_SHAPER, k, step);
        set_lookup(&lut->cube, lut->values + 3 * lut->curves.size, IMF_GRADE_CUBE, k, step);
    }
    return IMF_OK;
}

static imf_status prepare(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    static const imf_raw_kernel kernel = {IMF_SIMD_TABLE(imf_grade), imf_grade_gpu,
                                          .in_place = true};
    const imform_options *options = setup->options;
    const double contrast = imf_option_real(options, "contrast"), grey = step->shape.grey;
    const double saturation = imf_option_real(options, "saturation");
    if (contrast == 0 && saturation == 0 && !imf_option_given(options, "curve") &&
        !imf_option_given(options, "lut"))
        return IMF_OK;
    /* At a contrast of 1 the curve is level at one end. */
    imf_grade_constants k = {!step->shape.linear, (float)(contrast / fmax(grey, 1 - grey)),
                             (float)grey, (float)(1 + saturation)};
    const imf_colour_space space = setup->colour.space;
    const imf_matrix to_xyz = imf_space_to_xyz(space == IMF_SPACE_CAMERA ? IMF_SPACE_SRGB : space);
    for (int c = 0; c < 3; c++)
        k.luminance[c] = (float)to_xyz.at[1][c];
    IMF_TRY(set_lookups(setup, &k, step, error));
    step->kernel = &kernel;
    IMF_SET_CONSTANTS(step, k);
    return IMF_OK;
}

const imf_raw_stage imf_stage_grade = {
    {"grade", "encoded RGB", "graded RGB", params, .tolerance = 1.0 / 255}, prepare};
