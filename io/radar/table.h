/* Tables of numbers as people and spreadsheets save them: cells between commas, semicolons, tabs,
 * bars or spaces; decimal points or commas; quotes, titles, comments and blank rows. */
#ifndef IMF_IO_RADAR_TABLE_H
#define IMF_IO_RADAR_TABLE_H

#include "io/file_reader.h"

enum { IMF_TABLE_MAX_BYTES = 1 << 30, IMF_TABLE_MAX_COLUMNS = 256, IMF_CELL_SIZE = 64 };

/* The cells of one line, trimmed, and without empty ones at the end. */
typedef struct {
    size_t count;
    char cells[IMF_TABLE_MAX_COLUMNS][IMF_CELL_SIZE];
} imf_table_row;

typedef struct {
    const char *text;
    size_t number; /* from 1 */
} imf_table_line;

typedef struct {
    char *text;
    imf_table_line *lines; /* the rows of data */
    size_t rows, columns;
    char delimiter;
    bool saw_point, saw_comma; /* marks that can only be decimal */
    imf_table_row *header; /* with no cells if there is none; units from the row below join it */
} imf_table;

typedef bool imf_is_name_fn(const char *cell);

/* Rows of data follow a header with a name that `is_name` (which may be NULL) knows, or else begin
 * with the first row of numbers. There is at least one. imf_table_free must follow, even on
 * failure. */
imf_status imf_table_read(const imf_file *file, imf_is_name_fn *is_name, imf_table *table,
                          imf_error *error);
/* Writes a column's numbers `stride` apart. A cell that is not one finite number is an error. */
imf_status imf_table_column(const imf_table *table, size_t column, double *values, size_t stride,
                            imf_error *error);
void imf_table_free(imf_table *table);

#endif
