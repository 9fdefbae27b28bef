#include "io/radar/cells.h"

#include <string.h>
#include <strings.h>

#include "io/number_text.h"

static const char digits[] = "0123456789";

/* The length of a space at `text`, no-break spaces included, unless it is the delimiter. */
static size_t space_at(const char *text, char delimiter) {
    if (*text == ' ' || (*text == '\t' && delimiter != '\t'))
        return 1;
    return strncmp(text, "\xC2\xA0", 2) == 0 ? 2 : strncmp(text, "\xE2\x80\xAF", 3) == 0 ? 3 : 0;
}

const char *imf_skip_spaces(const char *text, char delimiter) {
    while (space_at(text, delimiter))
        text += space_at(text, delimiter);
    return text;
}

/* Between spaces, a unit in brackets belongs to the name before it. */
static bool ends_cell(const char *text, char delimiter) {
    if (delimiter != ' ')
        return *text == delimiter;
    const char next = *imf_skip_spaces(text, delimiter);
    return space_at(text, delimiter) && next != '(' && next != '[';
}

/* The ASCII for the minus sign and for full-width digits and brackets, three bytes each; else 0. */
static char plain_form(const char *text) {
    if (strncmp(text, "\xE2\x88\x92", 3) == 0)
        return '-';
    const unsigned char last = strncmp(text, "\xEF\xBC", 2) == 0 ? (unsigned char)text[2] : 0;
    return last > 0x80 && last < 0xC0 ? (char)(last - 0x60) : 0;
}

/* Copies one cell, and returns where it ends. One that is too long ends in "~". */
static const char *take_cell(const char *text, char delimiter, char *cell) {
    size_t length = 0, kept = 0;
    bool quoted = false;
    text = imf_skip_spaces(text, delimiter);
    const bool may_quote = *text == '"';
    while (*text && (quoted || !ends_cell(text, delimiter))) {
        const size_t space = space_at(text, delimiter);
        const char plain = plain_form(text);
        if (*text == '"' && may_quote) {
            quoted = !quoted;
        } else if (length + 1 == IMF_CELL_SIZE) {
            cell[length - 1] = space ? cell[length - 1] : '~';
        } else if (!space || length > 0) {
            cell[length++] = space ? ' ' : plain ? plain : *text;
            kept = space ? kept : length;
        }
        text += plain ? 3 : IMF_MAX(space, 1);
    }
    cell[kept] = 0;
    return text;
}

void imf_cell_at(const char *line, char delimiter, size_t column, char cell[IMF_CELL_SIZE]) {
    for (size_t at = 0; at <= column; at++) {
        line = take_cell(line, delimiter, cell);
        line += *line && delimiter != ' ';
    }
}

void imf_split_cells(const char *line, char delimiter, imf_table_row *row) {
    row->count = 0;
    for (size_t column = 0; column < IMF_TABLE_MAX_COLUMNS; column++) {
        line = take_cell(line, delimiter, row->cells[column]);
        if (row->cells[column][0])
            row->count = column + 1;
        if (!*line)
            break;
        line += delimiter != ' ';
    }
}

/* Whether the cell is such as 1,234 or 12,345,678 up to `end`, with `mark` for the comma. */
static bool is_grouped(const char *cell, char mark, const char *end) {
    cell += *cell == '-' || *cell == '+';
    const size_t leading = strspn(cell, digits);
    if (leading < 1 || leading > 3 || *cell == '0' || cell[leading] != mark)
        return false;
    for (cell += leading; *cell == mark && strspn(cell + 1, digits) == 3;)
        cell += 4;
    return end ? cell == end : !*cell;
}

bool imf_cell_is_grouped(const char *cell, char mark) {
    return is_grouped(cell, mark, NULL);
}

bool imf_parse_cell(const char *cell, double *number) {
    const char *point = strrchr(cell, '.'), *comma = strrchr(cell, ',');
    const char *decimal = !comma || (point && point > comma) ? point : comma;
    char plain[IMF_CELL_SIZE], group = 0;
    for (const char *mark = ",. '"; *mark; mark++)
        if ((!decimal || *mark != *decimal) && is_grouped(cell, *mark, decimal))
            group = *mark;
    size_t length = 0;
    for (; *cell; cell++)
        if (*cell != group)
            plain[length++] = *cell == ',' ? '.' : *cell;
    plain[length] = 0;
    const char *end = strpbrk(plain, "xX") ? NULL : imf_read_number(plain, number);
    return end && !*end;
}

bool imf_cell_is_not_finite(const char *cell) {
    cell += *cell == '-' || *cell == '+';
    return strcasecmp(cell, "nan") == 0 || strcasecmp(cell, "inf") == 0;
}

bool imf_cell_is_number(const char *cell) {
    double unused;
    return imf_parse_cell(cell, &unused) || imf_cell_is_not_finite(cell);
}

size_t imf_count_numbers(const imf_table_row *row) {
    size_t count = 0;
    for (size_t column = 0; column < row->count; column++)
        count += imf_cell_is_number(row->cells[column]);
    return count;
}
