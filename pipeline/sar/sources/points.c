#include "pipeline/sar/sources/points.h"

#include <stdlib.h>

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

static imf_status from_numbers(const imf_numbers *numbers, const imf_point_request *request,
                               imf_points *points, imf_error *error) {
    const imf_array *array = &numbers->array;
    const size_t last = array->rank > 0 ? array->shape[array->rank - 1] : 0;
    const bool timed = request->timed && last == 4;
    const bool across = array->rank == 2 && array->shape[0] == 3 && last != 3 && !timed;
    if (array->is_complex || array->rank > 3 || numbers->count == 0 ||
        (last != 3 && !timed && !across))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "holds %s, but points are real [n, 3], or [n, 4] with the time first and "
                        "--pulse-times; reshape it",
                        imf_array_describe(array).text);
    const size_t width = 3 + timed, count = numbers->count / width;
    IMF_TRY(imf_points_allocate(points, count, timed, error));
    points->columns = array->rank == 3 && !timed ? array->shape[1] : 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t axis = 0; axis < 3; axis++)
            points->at[i].at[axis] =
                request->unit *
                numbers->values[across ? axis * count + i : i * width + timed + axis];
        if (timed)
            points->times[i] = numbers->values[i * width];
    }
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
    const size_t used = IMF_MIN(track->count, 4);
    const size_t first = IMF_MIN(before - (before > 0), track->count - used);
    imf_vector position = track->at[before];
    for (size_t i = first; i < first + used; i++) {
        double share = 1;
        for (size_t j = first; j < first + used; j++)
            if (j != i)
                share *= (time - track->times[j]) / (track->times[i] - track->times[j]);
        position = imf_moved(position, imf_minus(track->at[i], track->at[before]), share);
    }
    return position;
}

static imf_status check_times(const imf_points *track, const double *times, size_t count,
                              imf_error *error) {
    if (!track->times || track->count < 2)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "--pulse-times needs a track of two or more rows with a column named time");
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
                            "--pulse-times on the track's clock",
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
