/* Small tables that hold only numbers, such as a curve's points or a filter's taps. */
#ifndef IMF_IO_LOOK_NUMBERS_H
#define IMF_IO_LOOK_NUMBERS_H

#include "io/array.h"

enum { IMF_NUMBERS_MAX_BYTES = 16 << 20, IMF_NUMBERS_MAX_COUNT = 1 << 20 };

typedef struct {
    size_t rows, columns; /* at least 1 */
    char names[4][16];    /* the first word above each column of a narrow table, or "" */
    double values[];      /* finite, row by row */
} imf_numbers;

/* The caller frees `*numbers`, even after a failure. */
/* From text, as io/radar/table.h reads it. */
imf_status imf_numbers_read(const imf_file *file, imf_numbers **numbers, imf_error *error);
/* From a real array with two axes. One with a single axis is a column. */
imf_status imf_numbers_from_array(const imf_file *file, const imf_array *array,
                                  imf_numbers **numbers, imf_error *error);

#endif
