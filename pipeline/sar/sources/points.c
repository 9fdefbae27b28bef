#include "pipeline/sar/sources/points.h"

#include <stdlib.h>

#include "io/radar/earth.h"
#include "pipeline/sar/sources/stored.h"

/* A coordinate that never changes has the same error throughout, which does no harm. */
static double float32_rounding(const imf_points *points) {
    double largest = 0;
    for (size_t i = 1; i < points->count; i++)
        for (int axis = 0; axis < 3; axis++)
            if (points->at[i].at[axis] != points->at[0].at[axis])
                largest = fmax(largest, fabs(points->at[i].at[axis]));
    return largest * 0x1p-24;
}

/* Its rows and columns may run either way through an array. */
typedef struct {
    size_t rows, columns, row_step, column_step;
} matrix;

static matrix matrix_of(const imf_numbers *numbers, const imf_point_request *request) {
    const imf_array *array = &numbers->array;
    const size_t count = numbers->count, last = array->rank > 0 ? array->shape[array->rank - 1] : 1;
    const bool picked = request->picks.count > 0;
    const bool rows_fit = last == 3 || (request->timed && (last == 4 || last == 7)) ||
                          (request->may_be_pair && last == 6) || (picked && array->rank == 2);
    if (rows_fit)
        return (matrix){count / last, last, last, 1};
    if (array->rank == 2 && array->shape[0] == 3)
        return (matrix){last, 3, 1, last};
    if (request->may_be_rail && array->rank <= 2 && (last == count || last == 1))
        return (matrix){count, 1, 1};
    return (matrix){0};
}

static imf_status from_numbers(const imf_numbers *numbers, const imf_point_request *request,
                               imf_points *points, imf_error *error) {
    const imf_array *array = &numbers->array;
    const matrix m = numbers->count > 0 ? matrix_of(numbers, request) : (matrix){0};
    if (array->is_complex || array->rank > 3 || m.rows == 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "holds %s, but %s", imf_array_describe(array).text,
                        request->may_be_pair
                            ? "antennas are real [channel, 6] or [channel, 3]; reshape it"
                        : request->may_be_rail
                            ? "positions are real [n, 3], [n] along a rail, or [n, 4] with the "
                              "time first and --pulse-times; reshape it, or give --columns"
                            : "points are real [n, 3]; reshape it");
    imf_point_request own = *request;
    const bool has_velocities = own.timed && m.columns == 7 && own.picks.count == 0;
    own.timed &= m.columns == 4 || has_velocities || own.picks.count > 0;
    imf_track_layout layout;
    IMF_TRY(imf_track_layout_find(NULL, has_velocities ? 4 : m.columns, &own, &layout, error));
    const int time = layout.of[IMF_COLUMN_TIME].column;
    IMF_TRY(imf_points_allocate(points, m.rows, time >= 0, error));
    points->columns = array->rank == 3 && time < 0 ? array->shape[1] : 0;
    for (size_t i = 0; i < m.rows; i++) {
        const double *row = numbers->values + i * m.row_step;
        for (int axis = 0; axis < 3; axis++)
            if (layout.of[axis].column >= 0)
                points->at[i].at[axis] = (layout.on_earth && axis < 2 ? IMF_DEGREE : own.unit) *
                                         layout.of[axis].sign *
                                         row[(size_t)layout.of[axis].column * m.column_step];
        if (time >= 0)
            points->times[i] = layout.of[IMF_COLUMN_TIME].sign * row[(size_t)time * m.column_step];
    }
    points->velocities = has_velocities ? calloc(m.rows, sizeof *points->velocities) : NULL;
    if (has_velocities && !points->velocities)
        return IMF_FAIL_MEMORY(error);
    for (size_t i = 0; has_velocities && i < m.rows; i++)
        points->velocities[i] = imf_vector_of(numbers->values + i * m.row_step + 4);
    IMF_TRY(imf_points_settle(points, &layout, own.timed, error));
    if (array->type == IMF_NUMBER_F32)
        points->rounding = float32_rounding(points);
    return IMF_OK;
}

static imf_status load_array(const imf_named_file *named, const imf_point_request *request,
                             imf_points *points, imf_error *error) {
    imf_mat_variable variable;
    imf_numbers numbers;
    IMF_TRY(imf_named_file_array(named, false, &variable, error));
    imf_status status = imf_named_file_load(named, &variable, &numbers, error);
    if (status == IMF_OK)
        status = from_numbers(&numbers, request, points, error);
    free(numbers.values);
    return status;
}

imf_status imf_points_load(const imform_options *options, const char *name,
                           const imf_point_request *request, imf_points *points, imf_error *error) {
    *points = (imf_points){0};
    imf_file spill = {0};
    imf_named_file named;
    imf_status status = imf_named_file_open(&named, options, name, &spill, error);
    if (status == IMF_OK)
        status = named.contents == IMF_HOLDS_UNKNOWN
                     ? imf_track_table_read(&named.file, request, points, error)
                     : load_array(&named, request, points, error);
    imf_named_file_close(&named);
    imf_file_close(&spill);
    IMF_TRY(status);
    for (size_t i = 0; i < points->count; i++)
        if (!(imf_length(points->at[i]) < 1e13))
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "point %zu (from 0) is NaN, infinite or beyond 1e13 m; repair it", i);
    return IMF_OK;
}

static imf_vector position_at(const imf_points *track, double time) {
    size_t before = 0;
    for (size_t after = track->count - 1; after - before > 1;) {
        const size_t middle = (before + after) / 2;
        *(track->times[middle] <= time ? &before : &after) = middle;
    }
    const size_t used = IMF_MIN(track->count, track->on_orbit && !track->velocities ? 8 : 4);
    const size_t first = IMF_MIN(before - IMF_MIN(before, (used - 1) / 2), track->count - used);
    imf_vector position = track->at[before];
    for (size_t i = first; i < first + used; i++) {
        double share = 1, slope = 0; /* of Lagrange's polynomial; the latter at its own point */
        for (size_t j = first; j < first + used; j++) {
            if (j != i) {
                share *= (time - track->times[j]) / (track->times[i] - track->times[j]);
                slope += 1 / (track->times[i] - track->times[j]);
            }
        }
        if (track->velocities) { /* Hermite's polynomials follow from Lagrange's */
            const double after = time - track->times[i];
            position = imf_moved(position, track->velocities[i], after * share * share);
            share *= share * (1 - 2 * slope * after);
        }
        position = imf_moved(position, imf_minus(track->at[i], track->at[before]), share);
    }
    return position;
}

static imf_status check_times(const imf_points *track, const double *times, size_t count,
                              imf_error *error) {
    if (!track->times || track->count < 2)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "--pulse-times needs a track of two or more rows with a column named time; "
                        "name one, or give --columns");
    for (size_t i = 1; i < track->count; i++)
        if (!(track->times[i] > track->times[i - 1]))
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "the time of point %zu (from 0), %.15g s, is not after the one before; "
                            "sort the track and remove repeats",
                            i, track->times[i]);
    const double first = track->times[0], last = track->times[track->count - 1];
    const double slack = 1e-3 * (last - first) / (double)track->count;
    for (size_t p = 0; p < count; p++)
        if (!(times[p] >= first - slack && times[p] <= last + slack))
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "runs from %.15g to %.15g s, but pulse %zu is at %.15g s; give "
                            "--pulse-times on the track's clock, or --time-offset",
                            first, last, p, times[p]);
    return IMF_OK;
}

imf_status imf_points_interpolate(imf_points *points, const double *times, size_t count,
                                  imf_error *error) {
    IMF_TRY(check_times(points, times, count, error));
    imf_vector *at = calloc(count, sizeof *at);
    if (!at)
        return IMF_FAIL_MEMORY(error);
    for (size_t p = 0; p < count; p++)
        at[p] = position_at(points, times[p]);
    const bool has_receiver = points->has_receiver;
    imf_points_free(points);
    *points = (imf_points){.at = at, .count = count, .has_receiver = has_receiver};
    return IMF_OK;
}
