#include "io/radar/table.h"

#include <stdlib.h>
#include <strings.h>

#include "io/number_text.h"
#include "io/text_file.h"

enum { SAMPLED_LINES = 200 };

static const char delimiters[] = "\t;,| ";
static const char digits[] = "0123456789";

/* ---- Cells ---- */

/* The length of a space at `text`, no-break spaces included, unless it is the delimiter. */
static size_t space_at(const char *text, char delimiter) {
    if (*text == ' ' || (*text == '\t' && delimiter != '\t'))
        return 1;
    return strncmp(text, "\xC2\xA0", 2) == 0 ? 2 : strncmp(text, "\xE2\x80\xAF", 3) == 0 ? 3 : 0;
}

static const char *skip_spaces(const char *text, char delimiter) {
    while (space_at(text, delimiter))
        text += space_at(text, delimiter);
    return text;
}

/* Between spaces, a unit in brackets belongs to the name before it. */
static bool ends_cell(const char *text, char delimiter) {
    if (delimiter != ' ')
        return *text == delimiter;
    const char next = *skip_spaces(text, delimiter);
    return space_at(text, delimiter) && next != '(' && next != '[';
}

/* Copies one cell, and returns where it ends. One that is too long ends in "~". */
static const char *take_cell(const char *text, char delimiter, char *cell) {
    size_t length = 0, kept = 0;
    bool quoted = false;
    text = skip_spaces(text, delimiter);
    const bool may_quote = *text == '"';
    while (*text && (quoted || !ends_cell(text, delimiter))) {
        const size_t space = space_at(text, delimiter);
        const bool minus = strncmp(text, "\xE2\x88\x92", 3) == 0;
        if (*text == '"' && may_quote) {
            quoted = !quoted;
        } else if (length + 1 == IMF_CELL_SIZE) {
            cell[length - 1] = space ? cell[length - 1] : '~';
        } else if (!space || length > 0) {
            cell[length++] = space ? ' ' : minus ? '-' : *text;
            kept = space ? kept : length;
        }
        text += minus ? 3 : IMF_MAX(space, 1);
    }
    cell[kept] = 0;
    return text;
}

static void split(const char *text, char delimiter, imf_table_row *row) {
    row->count = 0;
    for (size_t column = 0; column < IMF_TABLE_MAX_COLUMNS; column++) {
        text = take_cell(text, delimiter, row->cells[column]);
        if (row->cells[column][0])
            row->count = column + 1;
        if (!*text)
            break;
        text += delimiter != ' ';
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

/* Takes a lone point or comma as the decimal mark, and drops the marks between thousands. */
static bool parse_cell(const char *cell, double *number) {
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

static bool is_missing_value(const char *cell) {
    cell += *cell == '-' || *cell == '+';
    return strcasecmp(cell, "nan") == 0 || strcasecmp(cell, "inf") == 0;
}

static size_t count_numbers(const imf_table_row *row) {
    size_t count = 0;
    double unused;
    for (size_t column = 0; column < row->count; column++)
        count += parse_cell(row->cells[column], &unused) || is_missing_value(row->cells[column]);
    return count;
}

/* ---- Lines ---- */

/* A spreadsheet's error value, such as #N/A, marks a bad row rather than a comment. */
static bool is_comment(const char *line) {
    static const char *const failures[] = {"#N/A",  "#DIV/0!", "#NAME?", "#NULL!",
                                           "#NUM!", "#REF!",   "#VALUE!"};
    line = skip_spaces(line, 0);
    for (size_t i = 0; *line == '#' && i < IMF_COUNT(failures); i++)
        if (strncmp(line, failures[i], strlen(failures[i])) == 0)
            return false;
    return *line == '#' || *line == '%' || strncmp(line, "//", 2) == 0;
}

static bool is_blank(const char *line) {
    return !line[strspn(line, " \t,;|\"\x1A")];
}

static imf_status find_lines(imf_table *table, imf_error *error) {
    size_t most = 1;
    for (const char *at = table->text; *at; at++)
        most += *at == '\n' || *at == '\r';
    table->lines = calloc(most, sizeof *table->lines);
    if (!table->lines)
        return IMF_FAIL_MEMORY(error);
    table->rows = 0;
    char *line = table->text;
    for (size_t number = 1; *line; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != 0);
        *end = 0;
        if (!is_blank(line))
            table->lines[table->rows++] = (imf_table_line){line, number};
        line = next;
    }
    return IMF_OK;
}

/* The delimiter is the one that yields the most numbers in the last lines. Once tabs or semicolons
 * part two numbers in each, the other marks are taken to lie inside cells. */
static void choose_delimiter(imf_table *table, imf_table_row *row) {
    const size_t sampled = IMF_MIN(table->rows, SAMPLED_LINES);
    size_t best = 0;
    table->delimiter = ',';
    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
        size_t numbers = 0;
        for (size_t i = table->rows - sampled; i < table->rows; i++) {
            split(table->lines[i].text, *delimiter, row);
            numbers += is_comment(table->lines[i].text) ? 0 : count_numbers(row);
        }
        if (numbers > best)
            table->delimiter = *delimiter;
        best = IMF_MAX(best, numbers);
        if (strchr("\t;", table->delimiter) && best >= 2 * sampled)
            return;
    }
}

static size_t count_names(const imf_table_row *row, imf_is_name_fn *is_name) {
    size_t count = 0;
    for (size_t column = 0; column < row->count; column++)
        count += is_name(row->cells[column]);
    return count > 0 && count_numbers(row) == 0 ? count : 0;
}

/* A comment is a header if it has two known names, with any delimiter between them. */
static bool take_header(imf_table *table, const char *text, imf_is_name_fn *is_name,
                        imf_table_row *row) {
    const bool comment = is_comment(text);
    const char own[] = {table->delimiter, 0};
    const size_t least = comment ? 2 : 1;
    size_t best = 0;
    for (const char *delimiter = comment ? delimiters : own; *delimiter; delimiter++) {
        split(text + (comment ? strspn(text, " \t#%/") : 0), *delimiter, row);
        const size_t names = count_names(row, is_name);
        if (names >= least && names > best) {
            *table->header = *row;
            best = names;
        }
    }
    return best > 0;
}

/* The last header before the numbers that follow one; or the count of lines. */
static size_t find_named_header(imf_table *table, imf_is_name_fn *is_name, imf_table_row *row) {
    size_t found = table->rows;
    for (size_t i = 0; is_name && i < IMF_MIN(table->rows, SAMPLED_LINES); i++) {
        const char *text = table->lines[i].text;
        split(text, table->delimiter, row);
        if (found < table->rows && !is_comment(text) && count_numbers(row) > 0)
            break;
        if (take_header(table, text, is_name, row))
            found = i;
    }
    return found;
}

/* Without known names, the data begins with the first row that is mostly numbers. */
static size_t find_first_numbers(imf_table *table, imf_table_row *row) {
    for (size_t i = 0; i < table->rows; i++) {
        if (is_comment(table->lines[i].text))
            continue;
        split(table->lines[i].text, table->delimiter, row);
        const size_t numbers = count_numbers(row);
        if (2 * numbers > row->count) {
            if (table->header->count != row->count)
                table->header->count = 0;
            return i;
        }
        table->header->count = 0;
        if (numbers == 0)
            *table->header = *row;
    }
    return table->rows;
}

/* Joins a row of units, as some loggers write under the names, to those names. */
static bool take_units(imf_table_row *header, const imf_table_row *row) {
    if (count_numbers(row) > 0 || row->count > header->count)
        return false;
    for (size_t column = 0; column < row->count; column++) {
        const size_t used = strlen(header->cells[column]);
        if (row->cells[column][0] && !strspn(row->cells[column], "-=:"))
            snprintf(header->cells[column] + used, IMF_CELL_SIZE - used, " (%s)",
                     row->cells[column]);
    }
    return true;
}

static void note_marks(imf_table *table, const imf_table_row *row) {
    for (size_t column = 0; column < row->count; column++) {
        const char *cell = row->cells[column], *point = strchr(cell, '.'),
                   *comma = strchr(cell, ',');
        const bool news = (point && !table->saw_point) || (comma && !table->saw_comma);
        double unused;
        if (!news || !parse_cell(cell, &unused))
            continue;
        table->saw_point |= point && (!comma || point > comma) && !is_grouped(cell, '.', NULL);
        table->saw_comma |= comma && (!point || comma > point) && !is_grouped(cell, ',', NULL);
    }
}

/* Keeps only the lines of data, from `first` on. */
static imf_status keep_rows(imf_table *table, size_t first, const char *header_line,
                            imf_table_row *row, imf_error *error) {
    const size_t count = table->rows;
    table->rows = 0;
    table->columns = table->header->count;
    for (size_t i = first; i < count; i++) {
        const imf_table_line line = table->lines[i];
        if (is_comment(line.text) || strcmp(line.text, header_line) == 0)
            continue;
        split(line.text, table->delimiter, row);
        if (i == first && take_units(table->header, row))
            continue;
        table->columns = table->columns ? table->columns : row->count;
        const bool may_be_short = table->header->count > 0 && table->delimiter != ' ';
        if (row->count > table->columns || (row->count < table->columns && !may_be_short))
            return IMF_FAIL(
                error, IMF_ERROR_INPUT,
                "line %zu has %zu cells, but the table has %zu columns; check for stray "
                "text, a missing name, or commas that are both decimal marks and "
                "separators",
                line.number, row->count, table->columns);
        note_marks(table, row);
        table->lines[table->rows++] = line;
    }
    if (table->rows == 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "holds no rows of numbers; check its name");
    return IMF_OK;
}

imf_status imf_table_read(const imf_file *file, imf_is_name_fn *is_name, imf_table *table,
                          imf_error *error) {
    *table = (imf_table){.header = calloc(2, sizeof *table->header)};
    if (!table->header)
        return IMF_FAIL_MEMORY(error);
    imf_table_row *scratch = &table->header[1];
    IMF_TRY(imf_text_file_load(file, IMF_TABLE_MAX_BYTES, &table->text, error));
    IMF_TRY(find_lines(table, error));
    choose_delimiter(table, scratch);
    const size_t named = find_named_header(table, is_name, scratch);
    if (named < table->rows)
        return keep_rows(table, named + 1, table->lines[named].text, scratch, error);
    return keep_rows(table, find_first_numbers(table, scratch), "", scratch, error);
}

/* Whether 1,234 or 1.234 could be a thousand here. Semicolons go with decimal commas. */
static bool is_ambiguous(const imf_table *table, const char *cell) {
    if (is_grouped(cell, '.', NULL))
        return table->saw_comma;
    return is_grouped(cell, ',', NULL) &&
           (table->saw_point || (!table->saw_comma && table->delimiter != ';'));
}

imf_status imf_table_column(const imf_table *table, size_t column, double *values, size_t stride,
                            imf_error *error) {
    for (size_t i = 0; i < table->rows; i++) {
        char cell[IMF_CELL_SIZE];
        const char *text = table->lines[i].text;
        for (size_t at = 0; at <= column; at++) {
            text = take_cell(text, table->delimiter, cell);
            text += *text && table->delimiter != ' ';
        }
        const size_t line = table->lines[i].number;
        if (!parse_cell(cell, &values[i * stride]))
            return IMF_FAIL(error, IMF_ERROR_INPUT, "line %zu, column %zu: \"%s\" is %s; repair it",
                            line, column + 1, cell,
                            is_missing_value(cell) ? "NaN or infinite" : "not a number");
        if (is_ambiguous(table, cell))
            return IMF_FAIL(
                error, IMF_ERROR_INPUT,
                "line %zu, column %zu: \"%s\" is ambiguous, since its mark may separate "
                "decimals or thousands; save the table with decimal points only",
                line, column + 1, cell);
    }
    return IMF_OK;
}

void imf_table_free(imf_table *table) {
    free(table->text);
    free(table->lines);
    free(table->header);
    *table = (imf_table){0};
}
