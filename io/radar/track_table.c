#include "io/radar/track_table.h"

#include <stdlib.h>

#include "io/radar/earth.h"
#include "io/radar/table.h"

typedef enum { X, Y, Z, LATITUDE, LONGITUDE, HEIGHT, TIME, QUANTITY_COUNT } quantity;

/* Lists of words, each between spaces. */
static const char *const quantity_words[QUANTITY_COUNT] = {
    " x east easting xpos posx ", " y north northing ypos posy ",
    " z up zpos posz ",           " lat latitude ",
    " lon long lng longitude ",   " h height alt altitude hae elev elevation ",
    " t time timestamp gpstime ",
};
static const char filler_words[] = " pos position coord coordinate axis ant antenna apc gps gnss "
                                   "platform radar local ellipsoid ellipsoidal ";

static const struct {
    const char *words;
    double size;
    quantity like;
} units[] = {
    {" m meter meters metre metres ", 1, X},
    {" cm centimeters centimetres ", 1e-2, X},
    {" mm millimeter millimeters millimetre millimetres ", 1e-3, X},
    {" um \xC2\xB5m \xCE\xBCm \xB5m microns ", 1e-6, X},
    {" km ", 1e3, X},
    {" in inch inches ", 0.0254, X},
    {" ft feet ", 0.3048, X},
    {" deg degree degrees \xC2\xB0 \xB0 ", IMF_DEGREE, LATITUDE},
    {" rad radians ", 1, LATITUDE},
    {" s sec seconds ", 1, TIME},
    {" ms ", 1e-3, TIME},
    {" us \xC2\xB5s \xCE\xBCs \xB5s ", 1e-6, TIME},
    {" ns ", 1e-9, TIME},
};

/* What a column's name says. */
typedef struct {
    quantity what; /* QUANTITY_COUNT if it is none of them */
    int antenna;   /* an imf_antenna, or -1 */
    double unit;   /* 0 if none is stated, and NaN if it is unknown or of the wrong kind */
} meaning;

static bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

static bool is_in_word(char c) {
    return is_upper(c) || is_lower(c) || (c >= '0' && c <= '9') || (unsigned char)c > 127;
}

/* Copies a word in lower case between spaces, and returns its end. "PosX" is two words. */
static const char *take_word(const char *text, char word[IMF_CELL_SIZE + 2]) {
    size_t length = 0;
    word[length++] = ' ';
    do {
        word[length++] = is_upper(*text) ? (char)(*text - 'A' + 'a') : *text;
        text++;
    } while (is_in_word(*text) && !(is_lower(text[-1]) && is_upper(*text)));
    word[length++] = ' ';
    word[length] = 0;
    return text;
}

static double unit_of(const char *word, quantity what) {
    const quantity like = what == TIME                            ? TIME
                          : what == LATITUDE || what == LONGITUDE ? LATITUDE
                                                                  : X;
    for (size_t i = 0; i < IMF_COUNT(units); i++)
        if (units[i].like == like && strstr(units[i].words, word))
            return units[i].size;
    return NAN;
}

static quantity quantity_of(const char *word) {
    quantity what = X;
    while (what < QUANTITY_COUNT && !strstr(quantity_words[what], word))
        what++;
    return what;
}

static meaning meaning_of(const char *name) {
    const meaning none = {QUANTITY_COUNT};
    meaning found = {QUANTITY_COUNT, -1};
    bool bracketed = false;
    while (*name) {
        if (!is_in_word(*name)) {
            bracketed |= *name == '(' || *name == '[';
            name++;
            continue;
        }
        char word[IMF_CELL_SIZE + 2];
        name = take_word(name, word);
        const bool named = found.what != QUANTITY_COUNT;
        if (strstr(" tx rx ", word))
            found.antenna = word[1] == 'r' ? IMF_RECEIVER : IMF_TRANSMITTER;
        else if (strstr(filler_words, word) || (strcmp(word, " in ") == 0 && *name == ' '))
            continue;
        else if (!named && !bracketed && quantity_of(word) != QUANTITY_COUNT)
            found.what = quantity_of(word);
        else if (named && (bracketed || (found.unit == 0 && !isnan(unit_of(word, found.what)))))
            found.unit = found.unit == 0 || found.unit == unit_of(word, found.what)
                             ? unit_of(word, found.what)
                             : NAN;
        else
            return none;
    }
    return found;
}

static bool names_position(const char *cell) {
    return meaning_of(cell).what < HEIGHT;
}

static bool names_positions(const imf_table_row *row) {
    for (size_t column = 0; column < row->count; column++)
        if (names_position(row->cells[column]))
            return true;
    return false;
}

typedef struct {
    int column; /* -1 if there is none */
    double unit;
} source;

typedef struct {
    source of[QUANTITY_COUNT];
    size_t unknown_columns;
} sources;

static imf_status match_names(const imf_table_row *header, const imf_point_request *request,
                              sources *found, imf_points *points, imf_error *error) {
    bool has_own = false;
    for (size_t column = 0; column < header->count; column++) {
        const meaning m = meaning_of(header->cells[column]);
        found->unknown_columns += m.what == QUANTITY_COUNT;
        has_own |= m.what < TIME && m.antenna == (int)request->antenna;
        points->has_receiver |= m.what < TIME && m.antenna == IMF_RECEIVER;
    }
    for (size_t column = 0; column < header->count; column++) {
        const meaning m = meaning_of(header->cells[column]);
        if (m.what == QUANTITY_COUNT ||
            (m.what != TIME && m.antenna != (has_own ? (int)request->antenna : -1)))
            continue;
        source *own = &found->of[m.what];
        const bool optional = m.what == TIME && !request->timed;
        if (own->column >= 0 && !optional)
            return IMF_FAIL(
                error, IMF_ERROR_INPUT,
                "is ambiguous: the columns \"%s\" and \"%s\" name the same thing; rename "
                "or remove one",
                header->cells[own->column], header->cells[column]);
        if (isnan(m.unit) && !optional)
            return IMF_FAIL(
                error, IMF_ERROR_INPUT,
                "the unit of the column \"%s\" is unknown; use m, cm, mm, um, km, in or "
                "ft, deg or rad, and s, ms, us or ns",
                header->cells[column]);
        *own = (source){(int)column, m.unit};
    }
    return IMF_OK;
}

static imf_status match_order(const imf_table *table, bool timed, sources *found,
                              imf_error *error) {
    if (table->header->count > 0)
        return IMF_FAIL(
            error, IMF_ERROR_INPUT,
            "its header, which begins \"%s\", names no position; name the columns x, y, "
            "z or latitude, longitude, height",
            table->header->cells[0]);
    if (table->columns != 3u + timed)
        return IMF_FAIL(
            error, IMF_ERROR_INPUT,
            "is ambiguous: it has no header and %zu columns rather than %s; add a row of "
            "names, and do not use commas as both decimal marks and separators",
            table->columns, timed ? "time, x, y, z" : "x, y, z");
    found->of[TIME].column = timed ? 0 : -1;
    for (int axis = 0; axis < 3; axis++)
        found->of[X + axis].column = timed + axis;
    return IMF_OK;
}

/* Moves the three coordinates to X, Y and Z, with their units. */
static imf_status settle_axes(sources *found, const imf_point_request *request, imf_points *points,
                              imf_error *error) {
    source *of = found->of;
    points->on_earth = of[X].column < 0 && of[Y].column < 0 &&
                       (of[LATITUDE].column >= 0 || of[LONGITUDE].column >= 0);
    if (points->on_earth) {
        of[X] = of[LATITUDE];
        of[Y] = of[LONGITUDE];
    }
    if (of[HEIGHT].column >= 0 && (of[Z].column < 0 || points->on_earth))
        of[Z] = of[HEIGHT];
    for (int axis = 0; axis < 3; axis++) {
        const char *name = (const char *[]){
            "x", "y", "z", "latitude", "longitude", "height"}[axis + 3 * points->on_earth];
        if (of[axis].unit == 0)
            of[axis].unit = points->on_earth && axis < 2 ? IMF_DEGREE : request->unit;
        if (of[axis].column >= 0)
            continue;
        if (points->on_earth || points->has_receiver || found->unknown_columns > 0)
            return IMF_FAIL(error, IMF_ERROR_INPUT, "has no column named %s; add or rename one",
                            name);
        imf_warn(request->warnings,
                 "the table of positions has no column %s, so that is taken as 0", name);
    }
    return IMF_OK;
}

/* The length of the last decimal of the degrees, from the fourth to the eighth; else 0. */
static double rounding_of_degrees(const imf_points *points) {
    const double metres_a_degree = 111e3;
    for (int decimals = 4; decimals <= 8; decimals++) {
        const double scale = pow(10, decimals);
        bool whole = true;
        for (size_t i = 0; whole && i < 2 * points->count; i++)
            whole = fabs(remainder(points->at[i / 2].at[i % 2] / IMF_DEGREE * scale, 1)) < 1e-4;
        if (whole)
            return metres_a_degree / scale;
    }
    return 0;
}

static imf_status convert_to_earth(const imf_table *table, imf_points *points, imf_error *error) {
    points->rounding = points->count > 2 ? rounding_of_degrees(points) : 0;
    for (size_t i = 0; i < points->count; i++) {
        const double *at = points->at[i].at;
        if (fabs(at[0]) > IMF_PI / 2 || fabs(at[1]) > 2 * IMF_PI)
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "line %zu: the latitude or longitude is out of range; give decimal "
                            "degrees",
                            table->lines[i].number);
        points->at[i] = imf_earth_from_geodetic((imf_geodetic){at[0], at[1], at[2]});
    }
    return IMF_OK;
}

static imf_status read_source(const imf_table *table, source from, double *values, size_t stride,
                              imf_error *error) {
    if (from.column < 0)
        return IMF_OK;
    IMF_TRY(imf_table_column(table, (size_t)from.column, values, stride, error));
    for (size_t i = 0; from.unit != 0 && i < table->rows; i++)
        values[i * stride] *= from.unit;
    return IMF_OK;
}

static imf_status read_points(const imf_table *table, const imf_point_request *request,
                              imf_points *points, imf_error *error) {
    sources found = {0};
    for (int what = 0; what < QUANTITY_COUNT; what++)
        found.of[what].column = -1;
    IMF_TRY(names_positions(table->header)
                ? match_names(table->header, request, &found, points, error)
                : match_order(table, request->timed, &found, error));
    IMF_TRY(settle_axes(&found, request, points, error));
    IMF_TRY(imf_points_allocate(points, table->rows, found.of[TIME].column >= 0, error));
    for (int axis = 0; axis < 3; axis++)
        IMF_TRY(read_source(table, found.of[axis], (double *)points->at + axis, 3, error));
    if (request->timed)
        IMF_TRY(read_source(table, found.of[TIME], points->times, 1, error));
    return points->on_earth ? convert_to_earth(table, points, error) : IMF_OK;
}

imf_status imf_track_table_read(const imf_file *file, const imf_point_request *request,
                                imf_points *points, imf_error *error) {
    imf_table table;
    imf_status status = imf_table_read(file, names_position, &table, error);
    if (status == IMF_OK)
        status = read_points(&table, request, points, error);
    imf_table_free(&table);
    return status;
}

imf_status imf_points_allocate(imf_points *points, size_t count, bool timed, imf_error *error) {
    points->count = count;
    points->at = calloc(count, sizeof *points->at);
    points->times = timed ? calloc(count, sizeof *points->times) : NULL;
    return points->at && (points->times || !timed) ? IMF_OK : IMF_FAIL_MEMORY(error);
}

void imf_points_free(imf_points *points) {
    free(points->at);
    free(points->times);
    *points = (imf_points){0};
}
