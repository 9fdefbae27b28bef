#include "io/radar/table.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "io/text_file.h"

enum { SAMPLED_LINES = 200 };

static const char delimiters[] = "\t;,| ";

/* A spreadsheet's error value, such as #N/A, marks a bad row rather than a comment. */
static bool is_comment(const char *line) {
    static const char *const failures[] = {"#N/A",  "#DIV/0!", "#NAME?", "#NULL!",
                                           "#NUM!", "#REF!",   "#VALUE!"};
    line = imf_skip_spaces(line, 0);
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
    table->lines = table->notes = calloc(most, sizeof *table->lines);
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
            imf_split_cells(table->lines[i].text, *delimiter, row);
            numbers += is_comment(table->lines[i].text) ? 0 : imf_count_numbers(row);
        }
        if (numbers > best)
            table->delimiter = *delimiter;
        best = IMF_MAX(best, numbers);
        if (strchr("\t;", table->delimiter) && best >= 2 * sampled)
            return;
    }
}

/* ---- The header ---- */

/* Splits a line that may be a comment. Between spaces, "z in mm" stays one name. */
static void split_names(const char *line, char delimiter, imf_table_row *row) {
    imf_split_cells(line + (is_comment(line) ? strspn(line, " \t#%/") : 0), delimiter, row);
    if (delimiter != ' ' || row->count < 3 || strcmp(row->cells[row->count - 2], "in") != 0)
        return;
    row->count -= 2;
    char joined[IMF_CELL_SIZE];
    snprintf(joined, sizeof joined, "%.40s (%.20s)", row->cells[row->count - 1],
             row->cells[row->count + 1]);
    memcpy(row->cells[row->count - 1], joined, sizeof joined);
}

typedef struct {
    imf_is_name_fn *is_name;
    const void *context;
} vocabulary;

static size_t count_names(const imf_table_row *row, vocabulary known) {
    size_t count = 0;
    for (size_t column = 0; column < row->count; column++)
        count += known.is_name(row->cells[column], known.context);
    return count > 0 && imf_count_numbers(row) == 0 ? count : 0;
}

static void set_header(imf_table *table, const char *line, char delimiter,
                       const imf_table_row *row) {
    *table->header = *row;
    table->header_is_prose = is_comment(line) || delimiter == ' ';
}

/* A comment is a header if it has two known names, with any delimiter between them. */
static bool take_header(imf_table *table, const char *line, vocabulary known, imf_table_row *row) {
    const bool comment = is_comment(line);
    const char own[] = {table->delimiter, 0};
    size_t best = comment;
    for (const char *delimiter = comment ? delimiters : own; *delimiter; delimiter++) {
        split_names(line, *delimiter, row);
        const size_t names = count_names(row, known);
        if (names > best) {
            set_header(table, line, *delimiter, row);
            best = names;
        }
    }
    return best > comment;
}

/* The last header before the numbers that follow one; or the count of lines. */
static size_t find_named_header(imf_table *table, vocabulary known, imf_table_row *row) {
    size_t found = table->rows;
    for (size_t i = 0; known.is_name && i < IMF_MIN(table->rows, SAMPLED_LINES); i++) {
        const char *text = table->lines[i].text;
        imf_split_cells(text, table->delimiter, row);
        if (found < table->rows && !is_comment(text) && imf_count_numbers(row) > 0)
            break;
        if (take_header(table, text, known, row))
            found = i;
    }
    return found;
}

static size_t numbers_in_line(const imf_table *table, size_t line, imf_table_row *row) {
    imf_split_cells(table->lines[line].text, table->delimiter, row);
    return is_comment(table->lines[line].text) ? 0 : imf_count_numbers(row);
}

/* Without known names, the data begins with the first row that is mostly numbers, or that has as
 * many as the row after it and the last row. Leaves that row in `row`. */
static size_t find_first_numbers(const imf_table *table, imf_table_row *row) {
    size_t usual = 0;
    for (size_t i = table->rows; usual == 0 && i-- > 0;)
        usual = numbers_in_line(table, i, row);
    const size_t usual_cells = row->count;
    for (size_t i = 0; usual > 0 && i < table->rows; i++) {
        const bool goes_on = i + 1 == table->rows || numbers_in_line(table, i + 1, row) == usual;
        const size_t numbers = numbers_in_line(table, i, row);
        if (2 * numbers > row->count || (goes_on && numbers == usual && row->count == usual_cells))
            return i;
    }
    return table->rows;
}

/* Splits a line into `count` names, if any delimiter does. */
static char split_into(const imf_table *table, const char *line, size_t count, imf_table_row *row) {
    for (int i = -1; i < (int)strlen(delimiters); i++) {
        const char delimiter = i < 0 ? table->delimiter : delimiters[i];
        split_names(line, delimiter, row);
        if (row->count == count && imf_count_numbers(row) == 0)
            return delimiter;
    }
    return 0;
}

static bool holds_units(const imf_table_row *row) {
    size_t count = 0, filled = 0;
    for (size_t column = 0; column < row->count; column++) {
        count += imf_is_unit(row->cells[column]);
        filled += row->cells[column][strspn(row->cells[column], "-=:")] != 0;
    }
    return count > 0 && count == filled;
}

static bool names_quantity(const char *cell, const void *unused) {
    (void)unused;
    return imf_column_name_of(cell).what != IMF_COLUMN_UNKNOWN;
}

/* The nearest line above `first` that has a name for each of the columns, and names a quantity. Any
 * other words count only just above the numbers or their units, and a comment of words between
 * spaces is then a remark. Gives `first` if there is none. */
static size_t find_other_header(imf_table *table, size_t first, size_t columns,
                                imf_table_row *row) {
    size_t found = first;
    for (size_t above = 1, nearest = first; above <= IMF_MIN(first, SAMPLED_LINES); above++) {
        const size_t i = first - above;
        const char *line = table->lines[i].text;
        const char delimiter = split_into(table, line, columns, row);
        if (!delimiter)
            continue;
        const bool units = holds_units(row);
        const bool named = !units && count_names(row, (vocabulary){names_quantity}) > 0;
        const bool remark = is_comment(line) ? delimiter == ' ' || (columns > 2 && !units)
                                             : delimiter != table->delimiter;
        if (named || (i + 1 == nearest && !remark)) {
            set_header(table, line, delimiter, row);
            found = i;
        }
        if (named)
            break;
        nearest -= units && i + 1 == nearest;
    }
    return found;
}

/* Joins a row of units, as some loggers write under the names, to those names. */
static bool take_units(imf_table *table, const char *line, imf_table_row *row) {
    imf_table_row *header = table->header;
    if (is_comment(line)) {
        if (!split_into(table, line, header->count, row) || !holds_units(row))
            return false;
    } else {
        imf_split_cells(line, table->delimiter, row);
        if (imf_count_numbers(row) > 0 || row->count > header->count)
            return false;
    }
    for (size_t column = 0; column < row->count; column++) {
        const size_t used = strlen(header->cells[column]);
        if (row->cells[column][0] && !strspn(row->cells[column], "-=:"))
            snprintf(header->cells[column] + used, IMF_CELL_SIZE - used, " (%s)",
                     row->cells[column]);
    }
    table->header_is_prose = false;
    return true;
}

/* ---- The rows ---- */

static void note_marks(imf_table *table, const imf_table_row *row) {
    for (size_t column = 0; column < row->count; column++) {
        const char *cell = row->cells[column], *point = strchr(cell, '.'),
                   *comma = strchr(cell, ',');
        const bool news = (point && !table->saw_point) || (comma && !table->saw_comma);
        double unused;
        if (!news || !imf_parse_cell(cell, &unused))
            continue;
        table->saw_point |= point && (!comma || point > comma) && !imf_cell_is_grouped(cell, '.');
        table->saw_comma |= comma && (!point || comma > point) && !imf_cell_is_grouped(cell, ',');
    }
}

static bool ends_in_blank(const char *line, char delimiter) {
    return line[strlen(line) - 1] == delimiter;
}

/* Keeps only the lines of data, from `first` on. Those before them become the notes. */
static imf_status keep_rows(imf_table *table, size_t first, const char *header_line,
                            imf_table_row *row, imf_error *error) {
    while (first < table->rows && is_comment(table->lines[first].text))
        first++;
    const size_t count = table->rows - first;
    table->note_count = first;
    table->lines += first;
    table->rows = 0;
    table->columns = table->header->count;
    for (size_t i = 0; i < count; i++) {
        const imf_table_line line = table->lines[i];
        if (is_comment(line.text) || strcmp(line.text, header_line) == 0)
            continue;
        imf_split_cells(line.text, table->delimiter, row);
        table->columns = table->columns ? table->columns : row->count;
        const bool may_be_short =
            table->delimiter != ' ' &&
            (table->header->count > 0 || ends_in_blank(line.text, table->delimiter));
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

imf_status imf_table_read(const imf_file *file, imf_is_name_fn *is_name, const void *context,
                          imf_table *table, imf_error *error) {
    *table = (imf_table){.header = calloc(2, sizeof *table->header)};
    if (!table->header)
        return IMF_FAIL_MEMORY(error);
    imf_table_row *scratch = &table->header[1];
    IMF_TRY(imf_text_file_load(file, IMF_TABLE_MAX_BYTES, &table->text, error));
    IMF_TRY(find_lines(table, error));
    choose_delimiter(table, scratch);
    size_t header = find_named_header(table, (vocabulary){is_name, context}, scratch);
    size_t first = header + 1;
    if (header == table->rows) {
        first = find_first_numbers(table, scratch);
        header = find_other_header(table, first, scratch->count, scratch);
    }
    if (header == first)
        return keep_rows(table, first, "", scratch, error);
    const char *header_line = table->lines[header].text;
    table->lines[header++].text = NULL;
    if (header < table->rows && take_units(table, table->lines[header].text, scratch))
        table->lines[header++].text = NULL;
    return keep_rows(table, IMF_MAX(first, header), header_line, scratch, error);
}

bool imf_table_has_numbers(const imf_table *table, size_t column) {
    for (size_t i = 0; i < IMF_MIN(table->rows, SAMPLED_LINES); i++) {
        char cell[IMF_CELL_SIZE];
        imf_cell_at(table->lines[i].text, table->delimiter, column, cell);
        if (imf_cell_is_number(cell))
            return true;
    }
    return false;
}

static bool is_left_out(const char *cell) {
    static const char *const marks[] = {"", "-", "NA", "N/A", "#N/A", "null", "None"};
    for (size_t i = 0; i < IMF_COUNT(marks); i++)
        if (strcasecmp(cell, marks[i]) == 0)
            return true;
    return imf_cell_is_not_finite(cell);
}

/* Whether 1,234 or 1.234 could be a thousand here. Semicolons go with decimal commas. */
static bool is_ambiguous(const imf_table *table, const char *cell) {
    if (imf_cell_is_grouped(cell, '.'))
        return table->saw_comma;
    return imf_cell_is_grouped(cell, ',') &&
           (table->saw_point || (!table->saw_comma && table->delimiter != ';'));
}

imf_status imf_table_column(const imf_table *table, size_t column, bool may_lack, double *values,
                            size_t stride, imf_error *error) {
    for (size_t i = 0; i < table->rows; i++) {
        char cell[IMF_CELL_SIZE];
        imf_cell_at(table->lines[i].text, table->delimiter, column, cell);
        const size_t line = table->lines[i].number;
        if (may_lack && is_left_out(cell)) {
            values[i * stride] = NAN;
            continue;
        }
        if (!imf_parse_cell(cell, &values[i * stride]))
            return IMF_FAIL(error, IMF_ERROR_INPUT, "line %zu, column %zu: \"%s\" is %s; repair it",
                            line, column + 1, cell,
                            imf_cell_is_not_finite(cell) ? "NaN or infinite" : "not a number");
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
    free(table->notes);
    free(table->header);
    *table = (imf_table){0};
}
