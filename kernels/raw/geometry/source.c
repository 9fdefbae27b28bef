/* Bounds what the filter reads by interval arithmetic, which never gives a smaller window more. */
#include <math.h>

#include "kernels/raw/geometry/geometry.h"

/* Bounds are loose over a wide range, so they are taken over cells of about this many pixels. */
enum { CELL_SIDE = 64 };

typedef struct {
    double low, high;
} range;

static range plus(range a, range b) {
    return (range){a.low + b.low, a.high + b.high};
}

static range joined(range a, range b) {
    return (range){IMF_MIN(a.low, b.low), IMF_MAX(a.high, b.high)};
}

/* factor * a + offset */
static range scaled(range a, double factor, double offset) {
    const double low = factor * a.low + offset, high = factor * a.high + offset;
    return factor < 0 ? (range){high, low} : (range){low, high};
}

static range times(range a, range b) {
    return joined(scaled(a, b.low, 0), scaled(a, b.high, 0));
}

static range squared(range a) {
    const range square = times(a, a);
    return (range){IMF_MAX(square.low, 0), square.high};
}

/* How far the warp moves along one axis, in radii; `own` is the offset along that axis. */
static range shift_of(range own, range other, const float radial[4], const float odd[2],
                      double along, double across) {
    const range r2 = plus(squared(own), squared(other));
    range f = {radial[3], radial[3]};
    for (int term = 2; term >= 0; term--)
        f = scaled(times(f, r2), 1, radial[term]);
    f = plus(f, times(scaled(r2, odd[1], odd[0]), (range){sqrt(r2.low), sqrt(r2.high)}));
    const range lean = plus(scaled(times(own, other), 2 * across, 0),
                            scaled(plus(r2, scaled(squared(own), 2, 0)), along, 0));
    return plus(times(f, own), lean);
}

static void add_cell(const imf_warp_constants *warp, range x, range y, range found[2]) {
    const range dx = scaled(scaled(x, 1, -warp->centre_x), warp->reciprocal_x, 0);
    const range dy = scaled(scaled(y, 1, -warp->centre_y), warp->reciprocal_y, 0);
    for (int plane = 0; plane < 4; plane++) {
        const float *radial = warp->radial[plane], *odd = warp->odd[plane],
                    *t = warp->tangential[plane];
        found[0] =
            joined(found[0],
                   plus(x, scaled(shift_of(dx, dy, radial, odd, t[1], t[0]), warp->radius_x, 0)));
        found[1] =
            joined(found[1],
                   plus(y, scaled(shift_of(dy, dx, radial, odd, t[0], t[1]), warp->radius_y, 0)));
    }
}

static range places_of(const imf_axis *axis, int first, int last) {
    const range held = {IMF_CLAMP(first, 0, axis->last), IMF_CLAMP(last, 0, axis->last)};
    return scaled(held, axis->step, axis->start);
}

static void warp_window(const imf_geometry_constants *k, imf_rect window, range found[2]) {
    const int side = (int)ceilf(CELL_SIDE / k->x.step);
    const int right = window.x + window.width, bottom = window.y + window.height;
    found[0] = found[1] = (range){INFINITY, -INFINITY};
    for (int y = window.y, next_y; y < bottom; y = next_y) {
        next_y = IMF_MIN(y - imf_modulo(y, side) + side, bottom);
        for (int x = window.x, next_x; x < right; x = next_x) {
            next_x = IMF_MIN(x - imf_modulo(x, side) + side, right);
            add_cell(&k->warp, places_of(&k->x, x, next_x - 1), places_of(&k->y, y, next_y - 1),
                     found);
        }
    }
}

/* The taps lie above place - reach, and less than a pixel beyond place + reach. */
static void set_extent(const imf_axis *axis, range places, int *first, int *count) {
    const double rounding = 0.25 + 1e-6 * axis->high;
    const double low = floor(fmin(places.low, axis->high) - axis->reach - rounding) + 1;
    const double high = floor(fmax(places.high, axis->low) - axis->reach + rounding) + axis->taps;
    *first = (int)IMF_CLAMP(low, axis->low, axis->high);
    *count = (int)IMF_CLAMP(high, axis->low, axis->high) - *first + 1;
}

imf_rect imf_geometry_source(const void *constants, imf_rect window) {
    const imf_geometry_constants *k = constants;
    range places[2] = {places_of(&k->x, window.x, window.x + window.width - 1),
                       places_of(&k->y, window.y, window.y + window.height - 1)};
    if (k->warped)
        warp_window(k, window, places);
    imf_rect source;
    set_extent(&k->x, places[0], &source.x, &source.width);
    set_extent(&k->y, places[1], &source.y, &source.height);
    return source;
}
