/* A warped image, such as one that follows the ellipsoid, as polynomials in its x and y. */
#include "pipeline/sar/setup/steps.h"

/* A tile reaches this many pixels from its middle. */
enum { TILE_REACH = 32, CHECKED_A_SIDE = 9 };
static const double HIGH_GROUND = 1e4; /* metres */

typedef struct {
    const imf_site *site;
    int axis;
} coordinate;

static double on_surface(const void *context, double x, double y) {
    const coordinate *of = context;
    return imf_site_frame_from_image(of->site, (imf_vector){{x, y, 0}}).at[of->axis];
}

static double upward(const void *context, double x, double y) {
    const coordinate *of = context;
    const imf_vector high = imf_site_frame_from_image(of->site, (imf_vector){{x, y, HIGH_GROUND}});
    return (high.at[of->axis] - on_surface(context, x, y)) / HIGH_GROUND;
}

static double expanded(const imf_polynomial *polynomial, double x, double y, double dx, double dy) {
    const imf_quadratic near = imf_polynomial_near(polynomial, x, y);
    return near.value + dx * (near.x + dx * near.xx + dy * near.xy) + dy * (near.y + dy * near.yy);
}

/* Metres by which a corner of the tile around a point is out, for kernels that expand the warp to
 * the second order there. */
static double corner_error(const imf_scene_warp *warp, const imf_site *site, double x, double y,
                           double dx, double dy) {
    imf_vector found;
    for (int axis = 0; axis < 3; axis++)
        found.at[axis] = expanded(&warp->surface[axis], x, y, dx, dy) +
                         HIGH_GROUND * expanded(&warp->up[axis], x, y, dx, dy);
    return imf_distance(
        found, imf_site_frame_from_image(site, (imf_vector){{x + dx, y + dy, HIGH_GROUND}}));
}

static double highest_frequency(const imf_echoes *echoes) {
    const imf_pulse *pulse = &echoes->pulses[echoes->pulse_count / 2];
    return echoes->range_step != 0
               ? fabs(echoes->carrier)
               : fmax(fabs(pulse->f0),
                      fabs(pulse->f0 + pulse->df * (double)imf_frequency_count(echoes)));
}

bool imf_fit_warp(imf_radar_setup *setup, double accuracy_db) {
    const imf_grid *grid = &setup->layout;
    const imf_site *site = &setup->collection.site;
    const double reach[2] = {TILE_REACH * grid->x.step, TILE_REACH * grid->y.step};
    const double low[2] = {grid->x.first, grid->y.first};
    const double high[2] = {imf_axis_at(grid->x, grid->x.count - 1),
                            imf_axis_at(grid->y, grid->y.count - 1)};
    const double wide_low[2] = {low[0] - reach[0], low[1] - reach[1]},
                 wide_high[2] = {high[0] + reach[0], high[1] + reach[1]};
    for (int axis = 0; axis < 3; axis++) {
        const coordinate of = {site, axis};
        setup->warp.surface[axis] = imf_polynomial_fit(on_surface, &of, wide_low, wide_high);
        setup->warp.up[axis] = imf_polynomial_fit(upward, &of, wide_low, wide_high);
    }
    const double radians_per_m =
        4 * IMF_PI * highest_frequency(&setup->collection.echoes) / IMF_LIGHT_SPEED;
    for (int i = 0; i < 2 * CHECKED_A_SIDE * CHECKED_A_SIDE; i++) {
        const int column = i / 2 % CHECKED_A_SIDE, row = i / 2 / CHECKED_A_SIDE;
        const double x = low[0] + (high[0] - low[0]) * column / (CHECKED_A_SIDE - 1);
        const double y = low[1] + (high[1] - low[1]) * row / (CHECKED_A_SIDE - 1);
        const double wrong =
            corner_error(&setup->warp, site, x, y, reach[0], i % 2 ? reach[1] : -reach[1]);
        if (!(wrong * radians_per_m < 0.1 * pow(10, -accuracy_db / 20)))
            return false;
    }
    return true;
}
