/* Tables of numbers as people and spreadsheets save them: cells between commas, semicolons, tabs,
 * bars or spaces; decimal points or commas; quotes, titles, comments and blank rows. */
#ifndef IMF_IO_RADAR_TABLE_H
#define IMF_IO_RADAR_TABLE_H

#include "io/file_reader.h"
#include "io/radar/cells.h"
#include "io/radar/column_names.h"

enum { IMF_TABLE_MAX_BYTES = 1 << 30 };

typedef struct {
    const char *text;
    size_t number; /* from 1 */
} imf_table_line;

typedef struct {
    char *text;
    imf_table_line *lines; /* the rows of data */
    size_t rows, columns;
    imf_table_line *notes; /* the lines above them; those of the header have no text */
    size_t note_count;
    char delimiter;
    bool saw_point, saw_comma; /* marks that can only be decimal */
    imf_table_row *header; /* with no cells if there is none; units from the row below join it */
    bool header_is_prose;  /* it is a comment, or has only spaces between its names */
} imf_table;

typedef bool imf_is_name_fn(const char *cell, const void *context);

/* Rows of data follow a header with a name that `is_name` (which may be NULL) knows, or else begin
 * with the first row of numbers. There is at least one. imf_table_free must follow, even on
 * failure. */
imf_status imf_table_read(const imf_file *file, imf_is_name_fn *is_name, const void *context,
                          imf_table *table, imf_error *error);
/* Whether any of the column's first cells is a number. */
bool imf_table_has_numbers(const imf_table *table, size_t column);
/* Writes a column's numbers `stride` apart, as they stand; columns.h applies their units. A cell
 * that is not one finite number is an error, but with `may_lack` a blank or "N/A" gives NaN. */
imf_status imf_table_column(const imf_table *table, size_t column, bool may_lack, double *values,
                            size_t stride, imf_error *error);
void imf_table_free(imf_table *table);

#endif
