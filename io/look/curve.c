#include "io/look/curve.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* One colour's points, from 0 to 1. */
typedef struct {
    const imf_numbers *table;
    size_t column;
    double full_scale;
} points;

static bool has_inputs(const imf_numbers *table) {
    return table->columns % 2 == 0;
}

static double input_of(const points *curve, size_t row) {
    const imf_numbers *table = curve->table;
    return has_inputs(table) ? table->values[row * table->columns] / curve->full_scale
                             : (double)row / (double)(table->rows - 1);
}

static double output_of(const points *curve, size_t row) {
    return curve->table->values[row * curve->table->columns + curve->column] / curve->full_scale;
}

/* From a point to the next. */
static double chord_of(const points *curve, size_t row) {
    return (output_of(curve, row + 1) - output_of(curve, row)) /
           (input_of(curve, row + 1) - input_of(curve, row));
}

/* Fritsch and Butland's slope, with which the curve never overshoots its points. */
static double slope_at(const points *curve, size_t row) {
    if (row == 0 || row + 1 == curve->table->rows)
        return chord_of(curve, row ? row - 1 : 0);
    const double before = chord_of(curve, row - 1), after = chord_of(curve, row);
    const double left = input_of(curve, row) - input_of(curve, row - 1);
    const double right = input_of(curve, row + 1) - input_of(curve, row);
    if (before * after <= 0)
        return 0;
    return 3 * (left + right) / ((left + 2 * right) / before + (2 * left + right) / after);
}

/* Hermite's cubic between a point and the next, and level beyond them. */
static double value_at(const points *curve, size_t row, double input) {
    const double width = input_of(curve, row + 1) - input_of(curve, row);
    const double t = IMF_CLAMP((input - input_of(curve, row)) / width, 0, 1);
    const double chord = chord_of(curve, row);
    const double bow =
        (1 - t) * (slope_at(curve, row) - chord) - t * (slope_at(curve, row + 1) - chord);
    return output_of(curve, row) + width * t * (chord + (1 - t) * bow);
}

/* A table that counts levels or percent tells so by its last input, or by its number of rows. */
static imf_status find_full_scale(const imf_numbers *table, double *full_scale, imf_error *error) {
    static const double scales[] = {100, 255, 1023, 4095, 65535};
    const double last = has_inputs(table) ? table->values[(table->rows - 1) * table->columns]
                                          : (double)(table->rows - 1);
    double largest = 0;
    for (size_t i = 0; i < table->rows * table->columns; i++)
        largest = fmax(largest, fabs(table->values[i]));
    *full_scale = 1;
    for (size_t i = 0; i < IMF_COUNT(scales) && largest > 2; i++)
        if (last == scales[i])
            *full_scale = last;
    if (largest <= 2 * *full_scale)
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "holds %g, so its scale is unclear; give values from 0 to 1, or levels whose "
                    "last input is 100, 255, 1023, 4095 or 65535",
                    largest);
}

static imf_status check_inputs(const points *curve, imf_error *error) {
    for (size_t row = 1; row < curve->table->rows; row++)
        if (!(input_of(curve, row) - input_of(curve, row - 1) > 1e-9))
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "the input of point %zu is not above the one before; sort the points, "
                            "and give each input once",
                            row + 1);
    return IMF_OK;
}

static imf_status check_names(const imf_numbers *table, imf_error *error) {
    static const struct {
        const char *name;
        size_t first, last; /* the places that it may have in a table with inputs */
    } known[] = {{"in", 0, 0},     {"input", 0, 0}, {"x", 0, 0}, {"out", 1, 3},
                 {"output", 1, 3}, {"y", 1, 3},     {"r", 1, 1}, {"red", 1, 1},
                 {"g", 2, 2},      {"green", 2, 2}, {"b", 3, 3}, {"blue", 3, 3}};
    for (size_t column = 0; column < table->columns; column++) {
        const size_t place = column + !has_inputs(table);
        for (size_t i = 0; i < IMF_COUNT(known); i++) {
            if (strcasecmp(table->names[column], known[i].name) == 0 &&
                (place < known[i].first || place > known[i].last))
                return IMF_FAIL(
                    error, IMF_ERROR_INPUT,
                    "its column %zu is named \"%s\"; give the input first, and then one "
                    "output, or red, green and blue",
                    column + 1, table->names[column]);
        }
    }
    return IMF_OK;
}

imf_status imf_curve_from(const imf_numbers *table, imf_cube **curves, imf_error *error) {
    if (table->rows < 2 || table->columns > 4)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "has %zu x %zu numbers; give two rows or more, each an input and then one "
                        "output or three",
                        table->rows, table->columns);
    IMF_TRY(check_names(table, error));
    points curve = {table};
    IMF_TRY(find_full_scale(table, &curve.full_scale, error));
    IMF_TRY(check_inputs(&curve, error));
    *curves = malloc(sizeof **curves + sizeof(float[IMF_CURVE_SAMPLES][3]));
    if (!*curves)
        return IMF_FAIL_MEMORY(error);
    **curves = (imf_cube){.curves = {IMF_CURVE_SAMPLES, .high = {1, 1, 1}}};
    size_t row = 0;
    for (size_t i = 0; i < IMF_CURVE_SAMPLES; i++) {
        const double input = (double)i / (IMF_CURVE_SAMPLES - 1);
        while (row + 2 < table->rows && input > input_of(&curve, row + 1))
            row++;
        for (size_t c = 0; c < 3; c++) {
            curve.column = has_inputs(table) + (table->columns > 2 ? c : 0);
            (*curves)->values[3 * i + c] = (float)value_at(&curve, row, input);
        }
    }
    return IMF_OK;
}
