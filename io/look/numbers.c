#include "io/look/numbers.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "io/radar/table.h"

static imf_status create(size_t rows, size_t columns, imf_numbers **numbers, imf_error *error) {
    const size_t count = imf_size_mul(rows, columns);
    if (count == 0 || count > IMF_NUMBERS_MAX_COUNT)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "has %zu x %zu numbers; give from 1 to %d", rows,
                        columns, IMF_NUMBERS_MAX_COUNT);
    *numbers = malloc(sizeof **numbers + count * sizeof(double));
    if (!*numbers)
        return IMF_FAIL_MEMORY(error);
    **numbers = (imf_numbers){rows, columns};
    return IMF_OK;
}

/* Such as "1/16 2/16 1/16", which the table's reader takes for a title. */
static bool is_meant_as_numbers(const char *text) {
    bool digits = false;
    for (const char *at = text; *at; at++) {
        if (isalpha((unsigned char)*at))
            return false;
        digits |= isdigit((unsigned char)*at) != 0;
    }
    return digits && !strchr("#%/", *imf_skip_spaces(text, 0));
}

static imf_status check_no_row_is_lost(const imf_table *table, imf_error *error) {
    for (size_t i = 0; i < table->note_count; i++) {
        const char *text = table->notes[i].text ? table->notes[i].text : table->header->cells[0];
        if (is_meant_as_numbers(text))
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "line %zu: \"%.40s\" is not a row of numbers; write decimals, such as "
                            "0.25",
                            table->notes[i].number, text);
    }
    return IMF_OK;
}

/* From the header, or else from a comment just above the numbers that has a word for each column.
 * Unlike in a radar's table, "in" is a name here, and does not introduce a unit. */
static void take_names(const imf_table *table, imf_numbers *numbers) {
    imf_table_row words = *table->header;
    const char *above = table->note_count > 0 ? table->notes[table->note_count - 1].text : NULL;
    if (words.count == 0 && above)
        imf_split_cells(above + strspn(above, " \t#%/"), table->delimiter, &words);
    if (words.count != table->columns || words.count > IMF_COUNT(numbers->names))
        return;
    for (size_t i = 0; i < words.count; i++)
        snprintf(numbers->names[i], sizeof numbers->names[i], "%.*s",
                 (int)strcspn(words.cells[i], " _(["), words.cells[i]);
}

static imf_status read_table(const imf_file *file, imf_table *table, imf_numbers **numbers,
                             imf_error *error) {
    IMF_TRY(imf_table_read(file, NULL, NULL, table, error));
    IMF_TRY(check_no_row_is_lost(table, error));
    IMF_TRY(create(table->rows, table->columns, numbers, error));
    take_names(table, *numbers);
    for (size_t column = 0; column < table->columns; column++)
        IMF_TRY(imf_table_column(table, column, false, (*numbers)->values + column, table->columns,
                                 error));
    return IMF_OK;
}

imf_status imf_numbers_read(const imf_file *file, imf_numbers **numbers, imf_error *error) {
    *numbers = NULL;
    if (file->size > IMF_NUMBERS_MAX_BYTES)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is larger than %d MiB, and so no small table of numbers; check its name",
                        IMF_NUMBERS_MAX_BYTES >> 20);
    imf_table table;
    const imf_status status = read_table(file, &table, numbers, error);
    imf_table_free(&table);
    return status;
}

imf_status imf_numbers_from_array(const imf_file *file, const imf_array *array,
                                  imf_numbers **numbers, imf_error *error) {
    *numbers = NULL;
    if (array->is_complex || array->rank < 1 || array->rank > 2)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "is %s; give a real array with one axis or two",
                        imf_array_describe(array).text);
    IMF_TRY(create(array->shape[0], array->rank == 2 ? array->shape[1] : 1, numbers, error));
    const size_t count = imf_array_count(array);
    IMF_TRY(imf_array_read_doubles(file, array, 0, count, (*numbers)->values, error));
    for (size_t i = 0; i < count; i++)
        if (!isfinite((*numbers)->values[i]))
            return IMF_FAIL(error, IMF_ERROR_INPUT, "holds NaN or infinity; give finite numbers");
    return IMF_OK;
}
