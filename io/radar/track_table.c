#include "io/radar/track_table.h"

#include <stdlib.h>
#include <strings.h>

#include "io/radar/columns.h"
#include "io/radar/earth.h"

enum { X = IMF_COLUMN_X, Y, Z, LATITUDE, LONGITUDE, HEIGHT, TIME };

/* ---- Columns that the user picks ---- */

static bool parse_pick(const char *text, size_t length, imf_column_pick *pick) {
    const size_t key_length = strcspn(text, "=");
    if (key_length >= length || length >= IMF_CELL_SIZE)
        return false;
    snprintf(pick->name, sizeof pick->name, "%.*s", (int)key_length, text);
    pick->role = imf_column_name_of(pick->name);
    const char *value = imf_skip_spaces(text + key_length + 1, 0);
    pick->sign = *value == '-' ? -1 : 1;
    value += *value == '-' || *value == '+';
    while (text + length > value && text[length - 1] == ' ')
        length--;
    snprintf(pick->name, sizeof pick->name, "%.*s", (int)(text + length - value), value);
    const bool numbered = !pick->name[strspn(pick->name, "0123456789")];
    pick->number = numbered ? strtoul(pick->name, NULL, 10) : 0;
    return pick->role.exact && pick->role.what <= IMF_COLUMN_TIME &&
           (!numbered || pick->number > 0);
}

imf_status imf_column_picks_parse(const char *text, imf_column_picks *picks, imf_error *error) {
    for (picks->count = 0;; text++) {
        const size_t length = strcspn(text, ",");
        imf_column_pick *pick = &picks->items[picks->count];
        if (picks->count++ == IMF_MAX_COLUMN_PICKS || !parse_pick(text, length, pick))
            return IMF_FAIL(error, IMF_ERROR_USAGE,
                            "expected time, x, y, z, lat, lon or height, each with a column's name "
                            "or its number from 1, as in time=2,x=7,y=-9,z=8");
        for (const imf_column_pick *other = picks->items; other < pick; other++)
            if (other->role.what == pick->role.what && other->role.antenna == pick->role.antenna)
                return IMF_FAIL(error, IMF_ERROR_USAGE, "%s is given twice",
                                imf_quantity_name(pick->role.what));
        text += length;
        if (!*text)
            return IMF_OK;
    }
}

/* The unit in brackets after a name may be left out. */
static bool is_picked_by_name(const char *cell, const imf_column_pick *pick) {
    const size_t length = strlen(pick->name);
    return pick->number == 0 && strncasecmp(cell, pick->name, length) == 0 &&
           strchr("([", *imf_skip_spaces(cell + length, 0));
}

static imf_status find_pick(const imf_table_row *header, size_t columns,
                            const imf_column_pick *pick, size_t *found, imf_error *error) {
    size_t matches = pick->number > 0 && pick->number <= columns;
    *found = pick->number - 1;
    for (size_t column = 0; header && column < header->count; column++) {
        if (is_picked_by_name(header->cells[column], pick)) {
            *found = column;
            matches++;
        }
    }
    if (matches == 1)
        return IMF_OK;
    return IMF_FAIL(
        error, IMF_ERROR_INPUT, "has %s column %s; give --columns a number from 1 to %zu for %s",
        matches ? "more than one" : "no", pick->name, columns, imf_quantity_name(pick->role.what));
}

/* ---- The layout ---- */

/* What each column is taken for. */
typedef struct {
    imf_column_name roles[IMF_TABLE_MAX_COLUMNS];
    double signs[IMF_TABLE_MAX_COLUMNS];
    size_t count;
} assignment;

static bool is_of_track(imf_column_name name) {
    return name.exact && name.what <= IMF_COLUMN_TIME;
}

static bool names_position(const char *cell, const void *request) {
    const imf_column_picks *picks = &((const imf_point_request *)request)->picks;
    const imf_column_name name = imf_column_name_of(cell);
    bool known = name.exact && name.what < IMF_COLUMN_HEIGHT;
    for (size_t i = 0; i < picks->count; i++)
        known |= is_picked_by_name(cell, &picks->items[i]);
    return known;
}

static imf_status assign_by_order(const imf_point_request *request, assignment *made,
                                  imf_error *error) {
    const size_t timed = request->timed, rest = made->count - timed;
    if (rest != 3 && !(rest == 1 && request->may_be_rail) && !(rest == 6 && request->may_be_pair))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is ambiguous: it has no header and %zu columns rather than %s; add a row "
                        "of names%s, and do not use commas as both decimal marks and separators",
                        made->count, timed ? "time, x, y, z" : "x, y, z",
                        request->may_be_rail ? " or give --columns" : "");
    made->roles[0] = (imf_column_name){IMF_COLUMN_TIME, -1, true};
    for (size_t i = 0; i < rest; i++)
        made->roles[timed + i] = (imf_column_name){i % 3, rest == 6 ? (int)i / 3 : -1, true};
    return IMF_OK;
}

/* A pick takes its role from any column that is named for it. */
static imf_status assign_picks(const imf_table_row *header, const imf_column_picks *picks,
                               assignment *made, imf_error *error) {
    bool picked[IMF_TABLE_MAX_COLUMNS] = {0};
    for (const imf_column_pick *pick = picks->items; pick < picks->items + picks->count; pick++) {
        size_t found;
        IMF_TRY(find_pick(header, made->count, pick, &found, error));
        if (picked[found])
            return IMF_FAIL(error, IMF_ERROR_USAGE, "--columns picks its column %zu twice",
                            found + 1);
        for (imf_column_name *role = made->roles; role < made->roles + made->count; role++)
            if (!picked[role - made->roles] &&
                (role->what == pick->role.what ||
                 (role->what == IMF_COLUMN_Z && pick->role.what == IMF_COLUMN_HEIGHT) ||
                 (role->what == IMF_COLUMN_HEIGHT && pick->role.what == IMF_COLUMN_Z) ||
                 (role->what < IMF_COLUMN_Z && pick->role.what == IMF_COLUMN_LATITUDE)) &&
                (pick->role.antenna < 0 || role->antenna == pick->role.antenna))
                role->exact = false;
        picked[found] = true;
        made->roles[found] = pick->role;
        made->signs[found] = pick->sign;
    }
    return IMF_OK;
}

static imf_status assign(const imf_table_row *header, const imf_point_request *request,
                         assignment *made, imf_error *error) {
    bool named = false;
    for (size_t column = 0; column < made->count; column++) {
        made->roles[column] = imf_column_name_of(header ? header->cells[column] : "");
        made->signs[column] = 1;
        named |= header && names_position(header->cells[column], request);
    }
    if (named || request->picks.count > 0)
        return assign_picks(header, &request->picks, made, error);
    /* A rail's one column may have any name for a length, such as "position (mm)". */
    const imf_quantity what = made->roles[0].what;
    if (!header || (made->count == 1 && request->may_be_rail &&
                    (what == IMF_COLUMN_UNKNOWN || what == IMF_COLUMN_RANGE)))
        return assign_by_order(request, made, error);
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "its header, which begins \"%s\", names no position; name the columns x, y, z "
                    "or latitude, longitude, height%s",
                    header->cells[0], request->may_be_rail ? ", or give --columns" : "");
}

static imf_status take_roles(const imf_table_row *header, const assignment *made,
                             const imf_point_request *request, imf_track_layout *layout,
                             imf_error *error) {
    int antenna = -1;
    for (const imf_column_name *role = made->roles; role < made->roles + made->count; role++) {
        if (is_of_track(*role) && role->what != IMF_COLUMN_TIME) {
            antenna = role->antenna == (int)request->antenna ? role->antenna : antenna;
            layout->has_receiver |= role->antenna == IMF_RECEIVER;
        }
    }
    for (size_t column = 0; column < made->count; column++) {
        const imf_column_name role = made->roles[column];
        const bool is_time = role.what == IMF_COLUMN_TIME;
        if (!is_of_track(role) || (!is_time && role.antenna != antenna))
            continue;
        const int other = layout->of[role.what].column;
        if (header && other >= 0 && (!is_time || request->timed))
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "is ambiguous: the columns \"%s\" and \"%s\" name the same thing; "
                            "rename or remove one%s",
                            header->cells[other], header->cells[column],
                            request->may_be_rail ? ", or give --columns" : "");
        layout->of[role.what].column = (int)column;
        layout->of[role.what].sign = made->signs[column];
    }
    return IMF_OK;
}

/* A coordinate may be missing only if no other column could be meant for it. */
static imf_status check_axes(const assignment *made, const imf_point_request *request,
                             const imf_track_layout *layout, imf_error *error) {
    bool others = false;
    for (size_t column = 0; request->picks.count == 0 && column < made->count; column++)
        others |= !is_of_track(made->roles[column]);
    const bool rail = made->count == 1u + request->timed && layout->of[X].column >= 0;
    for (int axis = 0; axis < 3 && !(rail && request->may_be_rail && !layout->on_earth); axis++) {
        const char *name = imf_quantity_name(axis + LATITUDE * layout->on_earth);
        if (layout->of[axis].column >= 0)
            continue;
        if (layout->on_earth || layout->has_receiver || others)
            return IMF_FAIL(error, IMF_ERROR_INPUT, "has no column named %s; add or rename one%s",
                            name, request->may_be_rail ? ", or give --columns" : "");
        imf_warn(request->warnings,
                 "the table of positions has no column %s, so that is taken as 0", name);
    }
    return IMF_OK;
}

imf_status imf_track_layout_find(const imf_table_row *header, size_t columns,
                                 const imf_point_request *request, imf_track_layout *layout,
                                 imf_error *error) {
    *layout = (imf_track_layout){0};
    for (int what = X; what <= TIME; what++)
        layout->of[what].column = -1;
    assignment made = {.count = IMF_MIN(columns, (size_t)IMF_TABLE_MAX_COLUMNS)};
    IMF_TRY(assign(header, request, &made, error));
    IMF_TRY(take_roles(header, &made, request, layout, error));
    layout->on_earth = layout->of[X].column < 0 && layout->of[Y].column < 0 &&
                       (layout->of[LATITUDE].column >= 0 || layout->of[LONGITUDE].column >= 0);
    if (layout->on_earth) {
        layout->of[X] = layout->of[LATITUDE];
        layout->of[Y] = layout->of[LONGITUDE];
    }
    if (layout->of[HEIGHT].column >= 0 && (layout->of[Z].column < 0 || layout->on_earth))
        layout->of[Z] = layout->of[HEIGHT];
    return check_axes(&made, request, layout, error);
}

/* ---- The points ---- */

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

static void drop_blank_rows(imf_points *points) {
    size_t kept = 0;
    for (size_t i = 0; i < points->count; i++) {
        if (!isnan(imf_length(points->at[i]) + points->times[i])) {
            points->at[kept] = points->at[i];
            if (points->velocities)
                points->velocities[kept] = points->velocities[i];
            points->times[kept++] = points->times[i];
        }
    }
    points->count = kept;
}

imf_status imf_points_settle(imf_points *points, const imf_track_layout *layout, bool timed,
                             imf_error *error) {
    points->has_receiver = layout->has_receiver;
    points->on_earth = layout->on_earth;
    if (timed && points->times)
        drop_blank_rows(points);
    if (points->count == 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "no row has a time and all its coordinates; check the columns");
    if (points->on_earth && points->count > 2)
        points->rounding = rounding_of_degrees(points);
    for (size_t i = 0; points->on_earth && i < points->count; i++) {
        const double *at = points->at[i].at;
        if (fabs(at[0]) > IMF_PI / 2 || fabs(at[1]) > 2 * IMF_PI)
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "point %zu (from 0): the latitude or longitude is out of range; give "
                            "decimal degrees",
                            i);
        points->at[i] = imf_earth_from_geodetic((imf_geodetic){at[0], at[1], at[2]});
    }
    return IMF_OK;
}

/* The column named as "vx", "vel_x" or "x_dot", or -1. */
static int velocity_column(const imf_table_row *header, int axis) {
    for (size_t column = 0; column < header->count; column++) {
        const char *name = header->cells[column];
        const bool of_axis = imf_column_name_of(name).what == (imf_quantity)axis;
        if ((*name | 32) == 'v' ? of_axis || imf_column_name_of(name + 1).what == (imf_quantity)axis
                                : of_axis && (strcasestr(name, "vel") || strcasestr(name, "dot")))
            return (int)column;
    }
    return -1;
}

/* They keep the table's own unit, which their user finds from the positions. */
static imf_status read_velocities(const imf_table *table, imf_points *points, imf_error *error) {
    for (int axis = 0; axis < 3; axis++)
        if (velocity_column(table->header, axis) < 0)
            return IMF_OK;
    points->velocities = calloc(table->rows, sizeof *points->velocities);
    if (!points->velocities)
        return IMF_FAIL_MEMORY(error);
    for (int axis = 0; axis < 3; axis++)
        IMF_TRY(imf_table_column(table, (size_t)velocity_column(table->header, axis), true,
                                 (double *)points->velocities + axis, 3, error));
    return IMF_OK;
}

static imf_status read_points(const imf_table *table, const imf_point_request *request,
                              imf_points *points, imf_error *error) {
    imf_track_layout layout;
    IMF_TRY(imf_track_layout_find(table->header->count ? table->header : NULL, table->columns,
                                  request, &layout, error));
    IMF_TRY(imf_points_allocate(points, table->rows, layout.of[TIME].column >= 0, error));
    for (int i = 0; i < 3 + request->timed; i++) {
        const int what = i < 3 ? i : TIME;
        if (layout.of[what].column < 0)
            continue;
        const bool angle = layout.on_earth && what < Z;
        const imf_column column = {(size_t)layout.of[what].column, angle ? LATITUDE + what : what,
                                   angle          ? IMF_DEGREE
                                   : what == TIME ? 1
                                                  : request->unit,
                                   request->timed && points->times};
        double *values = what == TIME ? points->times : (double *)points->at + what;
        const size_t stride = what == TIME ? 1 : 3;
        IMF_TRY(imf_column_read(table, column, values, stride, request->warnings, error));
        for (size_t row = 0; row < table->rows; row++)
            values[row * stride] *= layout.of[what].sign;
    }
    if (request->timed && points->times)
        IMF_TRY(read_velocities(table, points, error));
    return imf_points_settle(points, &layout, request->timed, error);
}

imf_status imf_track_table_read(const imf_file *file, const imf_point_request *request,
                                imf_points *points, imf_error *error) {
    imf_table table;
    imf_status status = imf_table_read(file, names_position, request, &table, error);
    if (status == IMF_OK)
        status = read_points(&table, request, points, error);
    imf_table_free(&table);
    return status;
}

/* A map's coordinates can be as long as the Earth's radius, but their z is a height. */
bool imf_points_look_earth_fixed(const imf_points *points) {
    const double lowest = 6.35e6, highest = 8.5e6, most_height = 2e4, most_easting = 1e6;
    bool unlike_map = false;
    for (size_t i = 0; i < points->count; i++) {
        const double *at = points->at[i].at, radius = imf_length(points->at[i]);
        if (radius < lowest || radius > highest)
            return false;
        unlike_map |= fabs(at[2]) > most_height || fabs(at[0]) > most_easting;
    }
    return unlike_map;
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
    free(points->velocities);
    *points = (imf_points){0};
}
