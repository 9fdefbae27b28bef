#include "io/look/numbers.h"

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

static imf_status read_table(const imf_file *file, imf_table *table, imf_numbers **numbers,
                             imf_error *error) {
    IMF_TRY(imf_table_read(file, NULL, NULL, table, error));
    IMF_TRY(create(table->rows, table->columns, numbers, error));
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
