/* The cells of one line of a table, and the numbers in them. */
#ifndef IMF_IO_RADAR_CELLS_H
#define IMF_IO_RADAR_CELLS_H

#include "base/types.h"

enum { IMF_TABLE_MAX_COLUMNS = 256, IMF_CELL_SIZE = 64 };

/* The cells of one line, trimmed, and without empty ones at the end. */
typedef struct {
    size_t count;
    char cells[IMF_TABLE_MAX_COLUMNS][IMF_CELL_SIZE];
} imf_table_row;

/* Steps over spaces, no-break spaces included, and over tabs unless they are the delimiter. */
const char *imf_skip_spaces(const char *text, char delimiter);
void imf_split_cells(const char *line, char delimiter, imf_table_row *row);
/* Copies one cell, which is empty if the line is too short. */
void imf_cell_at(const char *line, char delimiter, size_t column, char cell[IMF_CELL_SIZE]);

/* Takes a lone point or comma as the decimal mark, and drops the marks between thousands. */
bool imf_parse_cell(const char *cell, double *number);
/* Whether the cell is such as 1,234 or 12,345,678, with `mark` for the comma. */
bool imf_cell_is_grouped(const char *cell, char mark);
/* Whether it is NaN or infinity. */
bool imf_cell_is_not_finite(const char *cell);
/* These count NaN and infinity as numbers. */
bool imf_cell_is_number(const char *cell);
size_t imf_count_numbers(const imf_table_row *row);

#endif
