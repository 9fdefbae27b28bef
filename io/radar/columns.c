#include "io/radar/columns.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* The unit that stands apart at the end of a run of like names, as in "x y z (mm)"; or 0. */
static double unit_ending_run(const imf_table_row *header, imf_column column) {
    for (size_t next = column.index + 1; next < header->count; next++) {
        const char *name = header->cells[next];
        const imf_quantity what = imf_column_name_of(name).what;
        if (what > IMF_COLUMN_TIME || !imf_quantities_are_alike(what, column.what))
            return 0;
        const double unit = imf_unit_in_name(name, column.what);
        if (unit != 0)
            return strpbrk(name, " ([") ? unit : 0;
    }
    return 0;
}

static double unit_in_notes(const imf_table *table, imf_column column,
                            const imf_warnings *warnings) {
    for (size_t i = table->note_count; i-- > 0;) {
        bool certain = false;
        const imf_table_line *note = &table->notes[i];
        const double unit = note->text ? imf_unit_in_note(note->text, column.what, &certain) : 0;
        /* A unit that the user has given outranks a passing mention. */
        if (unit == 0 || (!certain && column.usual_unit != 1 && column.usual_unit != 0))
            continue;
        if (!certain && unit != column.usual_unit)
            imf_warn(warnings,
                     "the unit of the table's %s is taken from its line %zu, \"%.60s\"; to be "
                     "sure, put it in the column's name",
                     imf_quantity_name(column.what), note->number, note->text);
        return unit;
    }
    return column.usual_unit;
}

static double unit_of(const imf_table *table, imf_column column, const imf_warnings *warnings) {
    const imf_table_row *header = table->header;
    const char *name = column.index < header->count ? header->cells[column.index] : "";
    const double own = imf_unit_in_name(name, column.what);
    if (own != 0)
        return own;
    const double shared = unit_ending_run(header, column);
    if (shared != 0 && table->header_is_prose)
        return shared;
    const double unit = unit_in_notes(table, column, warnings);
    if (shared > 0 && shared != unit)
        imf_warn(warnings,
                 "the table's column \"%s\" states no unit, and does not take that of a later "
                 "column; if it should, put the unit in each name",
                 name);
    return unit;
}

imf_status imf_column_read(const imf_table *table, imf_column column, double *values, size_t stride,
                           const imf_warnings *warnings, imf_error *error) {
    const double unit = unit_of(table, column, warnings);
    if (isnan(unit) || unit == 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "the unit of the column \"%s\" is unknown, or is not one for %s; use %s",
                        table->header->cells[column.index], imf_quantity_name(column.what),
                        imf_unit_choices(column.what));
    IMF_TRY(imf_table_column(table, column.index, column.may_lack, values, stride, error));
    for (size_t i = 0; i < table->rows; i++)
        values[i * stride] =
            unit == IMF_DECIBELS ? pow(10, values[i * stride] / 20) : values[i * stride] * unit;
    return IMF_OK;
}

/* ---- Lists ---- */

/* A table's first two columns of numbers, and the column that is best named for each quantity. */
typedef struct {
    size_t numeric[2], numeric_count;
    int named[IMF_COLUMN_UNKNOWN + 1]; /* -1 if there is none */
    int rival[IMF_COLUMN_UNKNOWN + 1]; /* another that is named as well, or -1 */
} contents;

static contents contents_of(const imf_table *table) {
    contents found = {0};
    bool exact[IMF_COLUMN_UNKNOWN + 1] = {0};
    memset(found.named, -1, sizeof found.named);
    memset(found.rival, -1, sizeof found.rival);
    for (size_t column = 0; column < table->columns; column++) {
        const imf_column_name name =
            imf_column_name_of(table->header->count ? table->header->cells[column] : "");
        const bool numeric = imf_table_has_numbers(table, column);
        if (numeric && found.numeric_count++ < 2)
            found.numeric[found.numeric_count - 1] = column;
        if (!numeric && !name.exact)
            continue;
        if (found.named[name.what] < 0 || name.exact > exact[name.what]) {
            found.named[name.what] = (int)column;
            found.rival[name.what] = -1;
            exact[name.what] = name.exact;
        } else if (name.exact == exact[name.what]) {
            found.rival[name.what] = (int)column;
        }
    }
    return found;
}

static imf_status check_single(const imf_table *table, const contents *found, imf_quantity what,
                               imf_error *error) {
    if (found->rival[what] < 0)
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "is ambiguous: the columns \"%s\" and \"%s\" name the same thing; rename or "
                    "remove one",
                    table->header->cells[found->named[what]],
                    table->header->cells[found->rival[what]]);
}

/* A single letter could stand for anything. */
static bool is_named_otherwise(const char *cell, imf_quantity what) {
    const imf_column_name name = imf_column_name_of(cell);
    const bool counts = strcasecmp(cell, "pulse") == 0 || strcasecmp(cell, "index") == 0;
    return counts || (name.exact && strlen(cell) > 1 && !imf_quantities_are_alike(name.what, what));
}

static imf_status read_real(const imf_table *table, imf_quantity what, double *values,
                            const imf_warnings *warnings, imf_error *error) {
    const contents found = contents_of(table);
    IMF_TRY(check_single(table, &found, what, error));
    if (found.named[what] < 0 && found.numeric_count != 1)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "has %zu columns of numbers, and none is named %s; name one, or keep only "
                        "one, with decimal points rather than commas",
                        found.numeric_count, imf_quantity_name(what));
    const size_t index = found.named[what] < 0 ? found.numeric[0] : (size_t)found.named[what];
    if (table->header->count > 0 && is_named_otherwise(table->header->cells[index], what))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "its column is \"%s\", but must hold the %s; check the file's name, or "
                        "rename the column",
                        table->header->cells[index], imf_quantity_name(what));
    return imf_column_read(table, (imf_column){index, what, 1}, values, 1, warnings, error);
}

static imf_status fail_parts(const imf_table *table, const contents *found, imf_error *error) {
    static const char remedy[] =
        "give two named real and imag, or magnitude and phase (deg) or (rad)";
    if (found->numeric_count == 2 && table->header->count > 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "its columns are \"%s\" and \"%s\"; %s",
                        table->header->cells[found->numeric[0]],
                        table->header->cells[found->numeric[1]], remedy);
    return IMF_FAIL(error, IMF_ERROR_INPUT, "has %zu columns of numbers; %s", found->numeric_count,
                    remedy);
}

/* Two columns without known names are the real and the imaginary part, unless something in the
 * file speaks against it. */
static imf_status check_unnamed_parts(const imf_table *table, const contents *found,
                                      const double *pairs, imf_error *error) {
    if (table->header->count > 0)
        return strcasestr(table->header->cells[found->numeric[1]], "im") &&
                       found->named[IMF_COLUMN_TIME] < 0 && found->named[IMF_COLUMN_FREQUENCY] < 0
                   ? IMF_OK
                   : fail_parts(table, found, error);
    for (const imf_table_line *note = table->notes; note < table->notes + table->note_count;
         note++) {
        const char *text = note->text ? note->text : "";
        const char *real = imf_find_quantity(text, IMF_COLUMN_REAL);
        const char *imaginary = imf_find_quantity(text, IMF_COLUMN_IMAGINARY);
        if (real && imaginary ? imaginary < real
                              : imf_find_quantity(text, IMF_COLUMN_PHASE) != NULL)
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "its line %zu, \"%.60s\", is no header of two names; name the columns "
                            "real and imag, or magnitude and phase (deg) or (rad)",
                            note->number, text);
    }
    bool frequencies = table->rows > 2 && pairs[0] >= 1e6;
    for (size_t i = 1; frequencies && i < table->rows; i++)
        frequencies = pairs[2 * i] > pairs[2 * i - 2];
    if (frequencies)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "its first column seems to hold frequencies; give the real and the "
                        "imaginary part, and name them real and imag");
    return IMF_OK;
}

static imf_status read_complex(const imf_table *table, double *pairs, const imf_warnings *warnings,
                               imf_error *error) {
    const contents found = contents_of(table);
    const int *named = found.named;
    const bool cartesian = named[IMF_COLUMN_REAL] >= 0 && named[IMF_COLUMN_IMAGINARY] >= 0;
    const bool polar =
        !cartesian && named[IMF_COLUMN_MAGNITUDE] >= 0 && named[IMF_COLUMN_PHASE] >= 0;
    imf_column parts[2] = {
        {found.numeric[0], polar ? IMF_COLUMN_MAGNITUDE : IMF_COLUMN_REAL, 1},
        {found.numeric[1], polar ? IMF_COLUMN_PHASE : IMF_COLUMN_IMAGINARY, polar ? 0 : 1}};
    for (int i = 0; (cartesian || polar) && i < 2; i++) {
        IMF_TRY(check_single(table, &found, parts[i].what, error));
        parts[i].index = (size_t)named[parts[i].what];
    }
    if (polar ? unit_of(table, parts[1], NULL) == 0 : !cartesian && found.numeric_count != 2)
        return fail_parts(table, &found, error);
    for (int i = 0; i < 2; i++)
        IMF_TRY(imf_column_read(table, parts[i], pairs + i, 2, warnings, error));
    for (size_t i = 0; polar && i < table->rows; i++) {
        const double magnitude = pairs[2 * i], phase = pairs[2 * i + 1];
        if (magnitude < 0)
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "line %zu: the magnitude is negative; if it is in dB, name its column "
                            "magnitude (dB)",
                            table->lines[i].number);
        pairs[2 * i] = magnitude * cos(phase);
        pairs[2 * i + 1] = magnitude * sin(phase);
    }
    return cartesian || polar ? IMF_OK : check_unnamed_parts(table, &found, pairs, error);
}

static bool names_wanted(const char *cell, const void *wanted) {
    const imf_quantity what = *(const imf_quantity *)wanted;
    const imf_column_name name = imf_column_name_of(cell);
    return name.exact && !imf_is_unit(cell) &&
           (what == IMF_COLUMN_REAL ? name.what >= what : name.what == what);
}

imf_status imf_list_table_read(const imf_file *file, imf_quantity what, double **values,
                               size_t *count, const imf_warnings *warnings, imf_error *error) {
    const bool is_complex = what == IMF_COLUMN_REAL;
    imf_table table;
    imf_status status = imf_table_read(file, names_wanted, &what, &table, error);
    *count = table.rows;
    *values = status == IMF_OK ? calloc(table.rows, (1 + is_complex) * sizeof **values) : NULL;
    if (status == IMF_OK)
        status = !*values     ? IMF_FAIL_MEMORY(error)
                 : is_complex ? read_complex(&table, *values, warnings, error)
                              : read_real(&table, what, *values, warnings, error);
    imf_table_free(&table);
    return status;
}
