/* The numbers of a table's columns, in metres, radians, seconds, hertz and plain ratios. Every
 * table is read through here, so that none has its names or units passed over. */
#ifndef IMF_IO_RADAR_COLUMNS_H
#define IMF_IO_RADAR_COLUMNS_H

#include "io/radar/table.h"

typedef struct {
    size_t index;
    imf_quantity what;
    double usual_unit; /* for a table that states none; 0 if it must state one */
    bool may_lack;     /* a cell without a number gives NaN, and is no error */
} imf_column;

/* Writes the column's numbers `stride` apart. Its unit is that in its name, else one that ends a
 * list of names as in "# x y z (mm)", else one from the lines above the numbers. */
imf_status imf_column_read(const imf_table *table, imf_column column, double *values, size_t stride,
                           const imf_warnings *warnings, imf_error *error);

/* Reads the column that is named for `what`, or else the only one with numbers. IMF_COLUMN_REAL
 * asks for complex numbers, which may also be given as magnitude and phase; each gives two values.
 * The caller frees `*values`, even after a failure. */
imf_status imf_list_table_read(const imf_file *file, imf_quantity what, double **values,
                               size_t *count, const imf_warnings *warnings, imf_error *error);

#endif
