#include "io/look/cube.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "io/number_text.h"
#include "io/text_file.h"

static const double LARGEST_VALUE = 1e6;

typedef struct {
    char *rest; /* the text after the line */
    char *line; /* without its indent, comment and end; NULL after the last */
    size_t number;
} reader;

/* Moves to the next line that holds anything. */
static void advance(reader *in) {
    do {
        if (!*in->rest) {
            in->line = NULL;
            return;
        }
        in->line = in->rest + strspn(in->rest, " \t");
        char *end = in->line + strcspn(in->line, "\r\n");
        in->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != 0);
        in->number++;
        *end = 0;
        in->line[strcspn(in->line, "#")] = 0;
    } while (!*in->line);
}

static imf_status read_numbers(const reader *in, const char *text, double *numbers, int count,
                               imf_error *error) {
    for (int i = 0; i < count && text; i++) {
        text = imf_read_number(text + strspn(text, " \t"), &numbers[i]);
        if (text && (fabs(numbers[i]) > LARGEST_VALUE || !strchr(" \t", *text)))
            text = NULL;
    }
    if (text && !text[strspn(text, " \t")])
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "line %zu: expected %d number%s with a decimal point and spaces between, not "
                    "\"%.40s\"; repair it, or export the table again",
                    in->number, count, count == 1 ? "" : "s", in->line);
}

static imf_status read_size(const reader *in, const char *text, int most, imf_cube_axes *axes,
                            imf_error *error) {
    double size;
    IMF_TRY(read_numbers(in, text, &size, 1, error));
    if (size < 2 || size > most || size != floor(size))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "line %zu: the size %g is not a whole number from 2 to %d; export a table "
                        "of another size",
                        in->number, size, most);
    axes->size = (int)size;
    return IMF_OK;
}

static imf_status read_range(const reader *in, const char *text, imf_cube_axes *axes,
                             imf_error *error) {
    double ends[2];
    IMF_TRY(read_numbers(in, text, ends, 2, error));
    for (int c = 0; c < 3; c++)
        axes->low[c] = ends[0], axes->high[c] = ends[1];
    return IMF_OK;
}

/* The text after a keyword, if the line starts with it. */
static const char *after(const reader *in, const char *keyword) {
    const size_t length = strlen(keyword);
    return strncasecmp(in->line, keyword, length) == 0 ? in->line + length : NULL;
}

/* DOMAIN_MIN and DOMAIN_MAX are those of the file's first table, which is not known yet. */
static imf_status read_keyword(const reader *in, imf_cube *header, imf_cube_axes *domain,
                               imf_error *error) {
    if (after(in, "TITLE"))
        return IMF_OK;
    if (after(in, "LUT_1D_SIZE"))
        return read_size(in, after(in, "LUT_1D_SIZE"), IMF_CUBE_MAX_CURVE, &header->curves, error);
    if (after(in, "LUT_3D_SIZE"))
        return read_size(in, after(in, "LUT_3D_SIZE"), IMF_CUBE_MAX_SIDE, &header->cube, error);
    if (after(in, "LUT_1D_INPUT_RANGE"))
        return read_range(in, after(in, "LUT_1D_INPUT_RANGE"), &header->curves, error);
    if (after(in, "LUT_3D_INPUT_RANGE"))
        return read_range(in, after(in, "LUT_3D_INPUT_RANGE"), &header->cube, error);
    if (!after(in, "DOMAIN_MIN") && !after(in, "DOMAIN_MAX"))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "line %zu: \"%.40s\" is not a .cube keyword that imform knows; export a "
                        "plain .cube file for full-range values",
                        in->number, in->line);
    domain->size = 1;
    return read_numbers(in, in->line + strlen("DOMAIN_MIN"),
                        after(in, "DOMAIN_MIN") ? domain->low : domain->high, 3, error);
}

static imf_status read_header(reader *in, imf_cube *header, imf_error *error) {
    imf_cube_axes domain = {.high = {1, 1, 1}};
    header->curves = header->cube = domain;
    for (advance(in); in->line && isalpha((unsigned char)in->line[0]); advance(in))
        IMF_TRY(read_keyword(in, header, &domain, error));
    imf_cube_axes *first = header->curves.size ? &header->curves : &header->cube;
    if (first->size == 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "has no LUT_1D_SIZE or LUT_3D_SIZE before its numbers; give a .cube file");
    if (domain.size) {
        domain.size = first->size;
        *first = domain;
    }
    for (int c = 0; c < 3; c++)
        if (header->curves.high[c] - header->curves.low[c] < 1 / LARGEST_VALUE ||
            header->cube.high[c] - header->cube.low[c] < 1 / LARGEST_VALUE)
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "its domain does not end above where it starts; repair that line");
    return IMF_OK;
}

static imf_status fail_count(const imf_cube *header, const char *how, imf_error *error) {
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "has %s than the %zu rows that its size asks for; copy or export it again", how,
                    imf_cube_entries(header));
}

static imf_status read_entries(reader *in, imf_cube *cube, imf_error *error) {
    for (size_t i = 0; i < imf_cube_entries(cube); i++, advance(in)) {
        double rgb[3];
        if (!in->line)
            return fail_count(cube, "fewer", error);
        IMF_TRY(read_numbers(in, in->line, rgb, 3, error));
        for (int c = 0; c < 3; c++)
            cube->values[3 * i + c] = (float)rgb[c];
    }
    return in->line ? fail_count(cube, "more", error) : IMF_OK;
}

/* A table that counts in levels would leave the picture white. */
static imf_status check_outputs(const imf_cube *cube, imf_error *error) {
    const size_t end = 3 * imf_cube_entries(cube);
    const size_t first = cube->cube.size ? 3 * (size_t)cube->curves.size : 0;
    size_t beyond = 0;
    for (size_t i = first; i < end; i++)
        beyond += cube->values[i] > 4;
    if (2 * beyond < end - first)
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "half or more of its outputs are far above 1, which is white; export it with "
                    "values from 0 to 1");
}

static imf_status read_text(reader *in, imf_cube **cube, imf_error *error) {
    imf_cube header;
    IMF_TRY(read_header(in, &header, error));
    const size_t entries = imf_cube_entries(&header);
    if (entries > strlen(in->rest) + 1) /* so a short file never asks for much memory */
        return fail_count(&header, "fewer", error);
    *cube = malloc(sizeof header + 3 * entries * sizeof(float));
    if (!*cube)
        return IMF_FAIL_MEMORY(error);
    **cube = header;
    IMF_TRY(read_entries(in, *cube, error));
    return check_outputs(*cube, error);
}

imf_status imf_cube_read(const imf_file *file, imf_cube **cube, imf_error *error) {
    char *text;
    *cube = NULL;
    IMF_TRY(imf_text_file_load(file, IMF_CUBE_MAX_BYTES, &text, error));
    const imf_status status = read_text(&(reader){text}, cube, error);
    free(text);
    if (status != IMF_OK) {
        free(*cube);
        *cube = NULL;
    }
    return status;
}
