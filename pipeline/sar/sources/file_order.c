/* A scan in Fortran order is read fastest column by column, so its pulses are renumbered. */
#include <stdlib.h>

#include "pipeline/sar/sources/collection.h"

/* Turns [rows][columns] items into [columns][rows]. `items` may be NULL. */
static bool transpose_items(void *items, size_t rows, size_t columns, size_t size) {
    char *copy = items ? malloc(rows * columns * size) : NULL;
    if (!copy)
        return !items;
    memcpy(copy, items, rows * columns * size);
    for (size_t i = 0; i < rows * columns; i++)
        memcpy((char *)items + (i % columns * rows + i / columns) * size, copy + i * size, size);
    free(copy);
    return true;
}

static bool is_scan_by_columns(const imf_array *array, size_t rows, size_t columns) {
    return array->fortran_order && array->rank == 3 && array->shape[0] == rows &&
           array->shape[1] == columns;
}

static void flatten_scan(imf_array *array) {
    array->shape[0] *= array->shape[1];
    array->shape[1] = array->shape[2];
    array->rank = 2;
}

imf_status imf_collection_follow_file(imf_collection *c, imf_error *error) {
    imf_array *array = &c->parts[0].array, *background = &c->corrections.background.array;
    const size_t rows = array->shape[0], columns = array->shape[1];
    if (c->part_count > 1 || c->channels > 1 || c->parts[0].pulse_count != c->echoes.pulse_count ||
        !is_scan_by_columns(array, rows, columns) ||
        (c->corrections.background.path && !is_scan_by_columns(background, rows, columns)))
        return IMF_OK;
    if (!transpose_items(c->pulses, rows, columns, sizeof *c->pulses) ||
        !transpose_items(c->beams, rows, columns, sizeof *c->beams))
        return IMF_FAIL_MEMORY(error);
    flatten_scan(array);
    flatten_scan(background);
    return IMF_OK;
}
