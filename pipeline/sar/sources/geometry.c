/* Where the antennas were, for the user's own samples. */
#include <stdlib.h>

#include "pipeline/core/words.h"
#include "pipeline/sar/sources/orbit.h"
#include "pipeline/sar/sources/sources.h"

/* A count of 0 is still to be found, and then `first` too. */
static imf_axis scan_axis(const imform_options *options, const char *name) {
    double n[3];
    if (!imf_option_given(options, name))
        return (imf_axis){.count = 1};
    if (imf_parse_numbers(imf_option_text(options, name), ':', n, 3) == 1)
        return (imf_axis){.step = n[0]};
    return imf_axis_between(n[0], n[1], n[2]);
}

static void centre_axis(imf_axis *axis, size_t count) {
    if (axis->count == 0)
        *axis = (imf_axis){-axis->step * ((double)count - 1) / 2, axis->step, count};
}

/* The antennas already lie at their offsets from the position. */
static void move_antenna(double antenna[3], imf_vector position) {
    imf_vector_store(antenna, imf_moved(position, imf_vector_of(antenna), 1));
}

static imf_status set_regular_scan(imf_collection *c, const imform_options *options,
                                   imf_error *error) {
    const size_t count = c->echoes.pulse_count / c->channels;
    const size_t columns = c->scan_columns / c->channels;
    imf_axis x = scan_axis(options, "scan-x"), y = scan_axis(options, "scan-y");
    if (x.count == 0 && y.count == 0 && columns == 0)
        return IMF_FAIL(
            error, IMF_ERROR_USAGE,
            "the samples are not shaped [scan y, scan x, sample], so the length of a row "
            "is unknown; give --scan-x as A:B:STEP");
    centre_axis(&x, y.count ? IMF_MAX(count / y.count, 1) : columns);
    centre_axis(&y, IMF_MAX(count / x.count, 1));
    const bool shaped = c->scan_rows > 1 && columns > 1;
    if (imf_size_mul(x.count, y.count) != count || (shaped && x.count != columns))
        return IMF_FAIL(
            error, IMF_ERROR_USAGE,
            "the scan has %zu positions along x and %zu along y, but the samples are %s "
            "with %zu pulses; check --scan-x and --scan-y, and give --antennas if each position "
            "has several channels",
            x.count, y.count, c->format, c->echoes.pulse_count);
    const bool serpentine = imf_option_flag(options, "serpentine");
    const bool apart = imf_option_given(options, "rx-positions");
    const double z = imf_option_real(options, "scan-z");
    for (size_t p = 0; p < c->echoes.pulse_count; p++) {
        const size_t row = p / c->channels / x.count, along = p / c->channels % x.count;
        const size_t column = serpentine && row % 2 ? x.count - 1 - along : along;
        const imf_vector at = {{imf_axis_at(x, column), imf_axis_at(y, row), z}};
        move_antenna(c->pulses[p].tx, at);
        if (!apart)
            move_antenna(c->pulses[p].rx, at);
    }
    c->scan_rows = y.count;
    c->scan_columns = x.count * c->channels;
    return IMF_OK;
}

/* On the track's clock. Pulses that --pulses drops take the time of one that it keeps, as they need
 * not lie on the track. */
static imf_status load_pulse_times(const imf_collection *c, imf_task *task, double **times,
                                   imf_error *error) {
    const char *text = imf_option_text(task->run->options, "pulse-times");
    const double offset = imf_option_real(task->run->options, "time-offset");
    const size_t count = c->echoes.pulse_count;
    double n[2];
    if (imf_parse_numbers(text, ':', n, 2) == 2) {
        *times = calloc(count, sizeof **times);
        if (!*times)
            return IMF_FAIL_MEMORY(error);
        for (size_t p = 0, position = 0; p < count; position += ++p % c->channels == 0)
            (*times)[p] = n[0] + n[1] * (double)position;
    } else {
        IMF_TRY(imf_load_pulse_values(c, task, text, IMF_COLUMN_TIME, times, error));
    }
    for (size_t p = c->skipped_pulses; p < c->selection_end; p++)
        (*times)[p] += offset;
    for (size_t p = 0; p < count; p++)
        (*times)[p] = (*times)[IMF_CLAMP(p, c->skipped_pulses, c->selection_end - 1)];
    return IMF_OK;
}

static imf_status fail_count(const imf_collection *c, const imf_points *points, imf_error *error) {
    const imf_array *array = &c->parts[0].array;
    const bool pairs = !array->is_complex && array->shape[array->rank - 1] == 2;
    const char *remedy =
        points->times ? "give --pulse-times to interpolate this timed track"
        : pairs       ? "if the last axis holds I and Q, add --sample-order iq"
        : points->count == imf_array_count(array) / array->shape[0]
            ? "if the samples are [sample, pulse], add --transpose"
        : c->channels > 1 ? "give one position for each round of the channels"
        : c->echoes.pulse_count % points->count == 0
            ? "give one position for each pulse, or --antennas for several channels"
            : "give one position for each pulse";
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "holds %zu positions, but the samples have %zu pulses; %s", points->count,
                    c->echoes.pulse_count, remedy);
}

/* Without --origin, the ground is taken to be the ellipsoid under the middle of the track. */
static void leave_geodetic(imf_collection *c, imf_task *task, imf_points *points) {
    if (!c->site.located) {
        imf_vector sum = {{0}};
        for (size_t i = 0; i < points->count; i++)
            sum = imf_moved(sum, points->at[i], 1 / (double)points->count);
        imf_geodetic middle = imf_geodetic_from_earth(sum);
        middle.height = 0;
        c->site = imf_site_level(middle);
        const imf_warnings warnings = imf_task_warnings(task);
        imf_warn(
            &warnings,
            "the origin is taken to be %.7f,%.7f,0; if the ground is not at the track's height "
            "0, give --origin LAT,LON,HEIGHT",
            middle.latitude / IMF_DEGREE, middle.longitude / IMF_DEGREE);
    }
    for (size_t i = 0; i < points->count; i++)
        points->at[i] = imf_site_frame_from_earth(&c->site, points->at[i]);
}

/* With --ref-range origin, the reference takes up the same error. */
static void warn_of_rounding(const imf_collection *c, imf_task *task, const imf_points *points) {
    const double harmless_radians = 0.3; /* in root mean square: 0.4 dB off a peak */
    const double wavelength = IMF_LIGHT_SPEED / fmax(c->echoes.carrier, fabs(c->pulses[0].f0));
    const imf_warnings warnings = imf_task_warnings(task);
    if (4 * IMF_PI / wavelength * points->rounding / sqrt(12) > harmless_radians &&
        strcmp(imf_option_text(task->run->options, "ref-range"), "origin") != 0)
        imf_warn(&warnings,
                 "the positions are rounded to about %.2g m, and the wavelength is %.2g m, so the "
                 "picture may be blurred; save them %s",
                 points->rounding, wavelength,
                 points->on_earth ? "with nine decimals of a degree" : "as float64");
}

/* The pulses' times need not be in order. */
static void warn_of_gap(imf_task *task, const imf_points *track, const double *times,
                        size_t count) {
    const double *at = track->times;
    size_t widest = 0;
    for (size_t i = 1; i + 1 < track->count; i++)
        widest = at[i + 1] - at[i] > at[widest + 1] - at[widest] ? i : widest;
    const double gap = at[widest + 1] - at[widest];
    const double usual = (at[track->count - 1] - at[0] - gap) / (double)(track->count - 2);
    size_t inside = 0;
    for (size_t p = 0; gap > 5 * usual && p < count; p++)
        inside += times[p] > at[widest] + usual && times[p] < at[widest + 1] - usual;
    const imf_warnings warnings = imf_task_warnings(task);
    if (inside > 0)
        imf_warn(&warnings,
                 "the track has a gap from %.15g to %.15g s, so the places of %zu pulses are "
                 "guessed; fill it in, or leave them out with --pulses or --weights",
                 at[widest], at[widest + 1], inside);
}

static imf_status adopt_track(imf_collection *c, imf_task *task, imf_points *points,
                              const double *times, imf_antenna antenna, imf_error *error) {
    const size_t count = c->echoes.pulse_count;
    const imf_warnings warnings = imf_task_warnings(task);
    const bool earth_fixed = imf_are_earth_fixed(points, task);
    const double lowest_orbit = 6.5e6;
    points->on_orbit = earth_fixed && imf_length(points->at[0]) > lowest_orbit;
    imf_check_velocities(points, &warnings);
    if (points->on_earth)
        leave_geodetic(c, task, points);
    const bool fixed = points->count == 1 && imf_option_given(task->run->options, "rx-positions");
    warn_of_rounding(c, task, points);
    if (times && points->times && points->count > 2)
        warn_of_gap(task, points, times + c->skipped_pulses, c->selection_end - c->skipped_pulses);
    if (times && !fixed)
        IMF_TRY(imf_points_interpolate(points, times, count, error));
    if (earth_fixed)
        IMF_TRY(imf_leave_earth(c, task->run->options, points, error));
    if (points->count != count && points->count != count / c->channels && !fixed)
        return fail_count(c, points, error);
    const size_t sharing = count / points->count, columns = points->columns * sharing;
    if (columns && c->scan_columns && columns != c->scan_columns)
        return IMF_FAIL(
            error, IMF_ERROR_INPUT,
            "has rows of %zu positions, but the samples have rows of %zu; give both the "
            "same shape",
            points->columns, c->scan_columns / sharing);
    if (columns) {
        c->scan_columns = columns;
        c->scan_rows = count / columns;
    }
    const bool apart = points->has_receiver || imf_option_given(task->run->options, "rx-positions");
    for (size_t p = 0; p < count; p++) {
        if (antenna == IMF_TRANSMITTER)
            move_antenna(c->pulses[p].tx, points->at[p / sharing]);
        if (antenna == IMF_RECEIVER || !apart)
            move_antenna(c->pulses[p].rx, points->at[p / sharing]);
    }
    return IMF_OK;
}

static imf_status set_tracks(imf_collection *c, imf_task *task, const double *times,
                             imf_error *error) {
    const imform_options *options = task->run->options;
    const imf_warnings warnings = imf_task_warnings(task);
    const char *names[] = {imf_option_text(options, "positions"),
                           imf_option_text(options, "rx-positions")};
    imf_point_request request = {.unit = imf_position_unit(options),
                                 .timed = times != NULL,
                                 .warnings = &warnings,
                                 .may_be_rail = true};
    if (imf_option_given(options, "columns"))
        IMF_TRY(imf_column_picks_parse(imf_option_text(options, "columns"), &request.picks, error));
    for (imf_antenna antenna = IMF_TRANSMITTER; antenna <= IMF_RECEIVER; antenna++) {
        if (!names[antenna])
            continue;
        request.antenna = antenna;
        imf_points points;
        imf_status status = imf_points_load(options, names[antenna], &request, &points, error);
        if (status == IMF_OK)
            status = adopt_track(c, task, &points, times, antenna, error);
        if (points.has_receiver && !names[IMF_RECEIVER])
            names[IMF_RECEIVER] = names[antenna];
        imf_points_free(&points);
        IMF_TRY(imf_about(names[antenna], status, error));
    }
    return IMF_OK;
}

static imf_status check_needs(const imform_options *options, imf_error *error) {
    static const char *const needs[][3] = {{"time-offset", "pulse-times", "pulse-times"},
                                           {"columns", "positions", "rx-positions"}};
    for (size_t i = 0; i < IMF_COUNT(needs); i++)
        if (imf_option_given(options, needs[i][0]) && !imf_option_given(options, needs[i][1]) &&
            !imf_option_given(options, needs[i][2]))
            return IMF_FAIL(error, IMF_ERROR_USAGE, "--%s needs --%s; add it, or leave out --%s",
                            needs[i][0], needs[i][1], needs[i][0]);
    return IMF_OK;
}

static imf_status set_positions(imf_collection *c, imf_task *task, imf_error *error) {
    const imform_options *options = task->run->options;
    const bool regular = imf_option_given(options, "scan-x") || imf_option_given(options, "scan-y");
    const bool listed = imf_option_given(options, "positions");
    const bool has_antennas = imf_option_given(options, "antennas");
    const bool stands = has_antennas && c->echoes.pulse_count == c->channels;
    if ((regular && listed) || !(regular || listed || stands) ||
        (!regular &&
         (imf_option_flag(options, "serpentine") || imf_option_given(options, "scan-z"))))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "an array of samples needs either --positions FILE, or a regular scan "
                        "(--scan-x, --scan-y, --scan-z, --serpentine)");
    if (regular && !imf_option_given(options, "rx-positions") && !has_antennas &&
        imf_option_integer(options, "position-unit") != 0)
        return IMF_FAIL(
            error, IMF_ERROR_USAGE,
            "--position-unit is for files; leave it out, and give --scan-x, --scan-y and "
            "--scan-z in metres");
    IMF_TRY(check_needs(options, error));
    const imf_warnings warnings = imf_task_warnings(task);
    if (imf_option_given(options, "pulse-times") && !listed &&
        !imf_option_given(options, "rx-positions"))
        imf_warn(&warnings, "--pulse-times has no effect without a track in --positions");
    if (regular)
        IMF_TRY(set_regular_scan(c, options, error));
    if (imf_option_given(options, "pulse-times"))
        IMF_TRY(load_pulse_times(c, task, &c->times, error));
    return set_tracks(c, task, c->times, error);
}

static imf_status set_reference(imf_collection *c, imf_task *task, imf_error *error) {
    const char *choice = imf_option_text(task->run->options, "ref-range");
    static const imf_range_window windows[] = {IMF_RANGES_EITHER, IMF_RANGES_FROM_ZERO,
                                               IMF_RANGES_CENTRED};
    c->range_window = windows[1 + imf_word_index("zero|origin", choice)];
    double *ranges = NULL, fixed = 0;
    if (imf_parse_numbers(choice, ':', &fixed, 1) == 1)
        c->range_window = fixed == 0 ? IMF_RANGES_FROM_ZERO : IMF_RANGES_EITHER;
    else if (c->range_window == IMF_RANGES_EITHER)
        IMF_TRY(imf_load_pulse_values(c, task, choice, IMF_COLUMN_RANGE, &ranges, error));
    for (size_t p = 0; c->range_window != IMF_RANGES_FROM_ZERO && p < c->echoes.pulse_count; p++) {
        imf_pulse *pulse = &c->pulses[p];
        pulse->ref =
            ranges ? ranges[p]
            : fixed != 0
                ? fixed
                : (imf_length(imf_vector_of(pulse->tx)) + imf_length(imf_vector_of(pulse->rx))) / 2;
    }
    free(ranges);
    return IMF_OK;
}

imf_status imf_set_geometry(imf_collection *c, imf_task *task, imf_error *error) {
    IMF_TRY(set_positions(c, task, error));
    return set_reference(c, task, error);
}
