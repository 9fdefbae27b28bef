#include "pipeline/sar/setup/aperture.h"

#include <stdlib.h>

#include "pipeline/sar/design/apertures.h"

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
    return count > 0 ? values[count / 2] : 0;
}

static imf_vector position_of(const imf_aperture *a, size_t pulse) {
    return imf_pulse_position(&a->collection->pulses[pulse]);
}

/* The probes are jittered, so that they do not all fall into one column of a scan. */
static void choose_probes(imf_aperture *a) {
    const imf_echoes *echoes = &a->collection->echoes;
    size_t valid = 0;
    for (size_t p = 0; p < echoes->pulse_count; p++)
        valid += echoes->pulses[p].weight != 0;
    const size_t count = IMF_MIN(valid, IMF_MAX_PROBES);
    for (size_t p = 0, seen = 0, wanted = 0; a->probe_count < count; p++) {
        if (echoes->pulses[p].weight == 0 || seen++ < wanted)
            continue;
        a->probes[a->probe_count++] = p;
        const double next = (double)a->probe_count, jitter = fmod(next * 0.6180339887, 1);
        wanted = a->probe_count + 1 == count
                     ? valid - 1
                     : (size_t)((next + jitter) * (double)valid / (double)count);
    }
}

static void measure_band(imf_aperture *a) {
    const imf_collection *c = a->collection;
    a->band[0] = a->unambiguous = INFINITY;
    for (size_t i = 0; i < a->probe_count; i++) {
        const imf_pulse *pulse = imf_probe(a, i);
        const double first = pulse->f0 + pulse->df * (c->band[0] - 0.5);
        const double last = pulse->f0 + pulse->df * (c->band[1] + 0.5);
        a->band[0] = fmin(a->band[0], fmin(first, last));
        a->band[1] = fmax(a->band[1], fmax(first, last));
        if (c->echoes.sample_count > 1)
            a->unambiguous =
                fmin(a->unambiguous, IMF_LIGHT_SPEED / fabs(pulse->df) / (c->real_samples ? 4 : 2));
        a->mean_reference += pulse->ref / (double)a->probe_count;
    }
    if (c->echoes.range_step != 0) { /* their bandwidth is unknown: say two bins to a cell */
        a->band[0] = c->echoes.carrier - IMF_LIGHT_SPEED / c->echoes.range_step / 8;
        a->band[1] = c->echoes.carrier + IMF_LIGHT_SPEED / c->echoes.range_step / 8;
    }
}

/* The longest way from a probe to `from`, or to the line through it if `along` is not zero. */
static imf_vector farthest_offset(const imf_aperture *a, imf_vector from, imf_vector along) {
    imf_vector farthest = {{0}};
    for (size_t i = 0; i < a->probe_count; i++) {
        imf_vector offset = imf_minus(position_of(a, a->probes[i]), from);
        offset = imf_moved(offset, along, -imf_dot(offset, along));
        if (imf_length(offset) > imf_length(farthest))
            farthest = offset;
    }
    return farthest;
}

/* The length of the rows if the pulses are a lattice, raster or serpentine; else 0. */
static size_t find_scan_columns(const imf_aperture *a) {
    const size_t count = a->collection->echoes.pulse_count;
    if (count < 4)
        return 0;
    const imf_vector start = position_of(a, 0), first = imf_minus(position_of(a, 1), start);
    size_t columns = 2;
    while (columns < count &&
           imf_distance(imf_minus(position_of(a, columns), position_of(a, columns - 1)), first) <
               imf_length(first) / 2)
        columns++;
    if (columns == count || count % columns != 0)
        return 0;
    const imf_vector along = imf_unit(imf_minus(position_of(a, columns - 1), start));
    for (size_t i = 0; i < a->probe_count; i++) {
        const size_t pulse = a->probes[i], column = pulse % columns;
        const imf_vector here = position_of(a, pulse);
        const double off =
            fmin(fabs(imf_dot(imf_minus(here, position_of(a, column)), along)),
                 fabs(imf_dot(imf_minus(here, position_of(a, columns - 1 - column)), along)));
        if (off > imf_length(first) / 2)
            return 0;
    }
    return columns;
}

/* A sheet is told from a curve by the long way through it, and by positions near its middle. */
static void classify(imf_aperture *a, double width, double to_centre) {
    const imf_collection *c = a->collection;
    a->shape = width > 0.1 * a->length ? IMF_APERTURE_CURVE : IMF_APERTURE_LINE;
    if (width <= 1e-3 * a->length)
        return;
    const size_t columns =
        c->scan_rows > 1 && c->scan_columns > 1 ? c->scan_columns : find_scan_columns(a);
    const bool filled = to_centre < 0.15 * a->length && width > 0.1 * a->length &&
                        a->spacing * (double)c->echoes.pulse_count > 4 * a->length;
    if (columns > 0 || filled)
        a->shape = IMF_APERTURE_SHEET;
    a->scan_columns = columns;
    a->scan_rows = columns ? c->echoes.pulse_count / columns : 0;
}

void imf_aperture_measure(imf_aperture *a, const imf_collection *collection) {
    *a = (imf_aperture){collection};
    choose_probes(a);
    measure_band(a);
    const imf_vector start = position_of(a, a->probes[0]), none = {{0}};
    double steps[IMF_MAX_PROBES], to_centre = INFINITY;
    a->low = a->high = start;
    for (size_t i = 0; i < a->probe_count; i++) {
        const size_t pulse = a->probes[i];
        const imf_vector here = position_of(a, pulse);
        a->centre = imf_moved(a->centre, here, 1 / (double)a->probe_count);
        steps[i] = imf_distance(here, position_of(a, pulse - (pulse > 0)));
        for (int axis = 0; axis < 3; axis++) {
            a->low.at[axis] = fmin(a->low.at[axis], here.at[axis]);
            a->high.at[axis] = fmax(a->high.at[axis], here.at[axis]);
        }
    }
    for (size_t i = 0; i < a->probe_count; i++)
        to_centre = fmin(to_centre, imf_distance(position_of(a, a->probes[i]), a->centre));
    a->spacing = median(steps, a->probe_count);
    const imf_vector end = imf_moved(start, farthest_offset(a, start, none), 1);
    const imf_vector back = farthest_offset(a, end, none);
    a->length = imf_length(back);
    a->along = imf_unit(imf_scaled(back, -1));
    const imf_vector across = farthest_offset(a, end, a->along);
    a->normal = imf_unit(imf_cross(a->along, across));
    classify(a, imf_length(across), to_centre);
}

bool imf_pulse_sees(const imf_collection *c, size_t pulse, imf_vector point) {
    return fabs(imf_place_in_aperture(&c->echoes, pulse, point.at)) <= 1;
}

imf_vector imf_look_at(const imf_pulse *pulse, imf_vector point) {
    return imf_midway(imf_unit(imf_minus(point, imf_vector_of(pulse->tx))),
                      imf_unit(imf_minus(point, imf_vector_of(pulse->rx))));
}

double imf_cell_size(const imf_aperture *a, imf_vector point, imf_vector direction) {
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < a->probe_count; i++) {
        if (!imf_pulse_sees(a->collection, a->probes[i], point))
            continue;
        const double share = imf_dot(imf_look_at(imf_probe(a, i), point), direction);
        low = fmin(low, fmin(share * a->band[0], share * a->band[1]));
        high = fmax(high, fmax(share * a->band[0], share * a->band[1]));
    }
    return high - low > 1e-9 * a->band[1] ? IMF_LIGHT_SPEED / 2 / (high - low) : INFINITY;
}

double imf_aperture_angle(const imf_aperture *a, imf_vector point) {
    const imf_vector first = imf_unit(imf_look_at(imf_probe(a, 0), point));
    double chord = 0;
    for (size_t i = 1; i < a->probe_count; i++)
        chord = fmax(chord, imf_distance(first, imf_unit(imf_look_at(imf_probe(a, i), point))));
    return 2 * asin(fmin(chord / 2, 1));
}

void imf_unambiguous_ranges(const imf_aperture *a, double range, double window[2]) {
    const imf_collection *c = a->collection;
    if (isfinite(c->swath[1] + a->unambiguous)) { /* the period that holds what was recorded */
        window[0] = (c->swath[0] + c->swath[1] - a->unambiguous) / 2;
        window[1] = window[0] + a->unambiguous;
        return;
    }
    const bool from_zero = c->range_window == IMF_RANGES_FROM_ZERO || c->real_samples ||
                           (c->range_window == IMF_RANGES_EITHER && range > a->unambiguous / 4);
    window[0] = from_zero ? 0 : -a->unambiguous / 2;
    window[1] = from_zero ? a->unambiguous : a->unambiguous / 2;
}

double imf_cycles_between(const imf_aperture *aperture, imf_vector a, imf_vector b) {
    enum { PAIRS = 63 };
    double changes[PAIRS];
    size_t count = 0;
    const imf_collection *c = aperture->collection;
    for (size_t i = 1; i < aperture->probe_count; i += IMF_DIV_UP(aperture->probe_count, PAIRS)) {
        const size_t p = aperture->probes[i];
        const imf_pulse *now = &c->pulses[p], *before = now - 1;
        const bool seen = imf_pulse_sees(c, p, a) && imf_pulse_sees(c, p, b);
        if (seen)
            changes[count++] = fabs(imf_pulse_range(now, a) - imf_pulse_range(now, b) -
                                    imf_pulse_range(before, a) + imf_pulse_range(before, b));
    }
    return median(changes, count) * (aperture->band[0] + aperture->band[1]) / IMF_LIGHT_SPEED;
}
