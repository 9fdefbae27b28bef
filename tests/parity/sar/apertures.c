#include "tests/parity/sar/apertures.h"

#include <math.h>
#include <string.h>

imf_taper taper_for(taper_kind kind) {
    static const imf_taper tapers[] = {
        {0}, {5, {1, 0.6887, -0.0304, 0.0086, -0.0015}}, {2, {1, 0.9999}}};
    return tapers[kind];
}

imf_scene_warp warp_for(double radius) {
    imf_scene_warp warp = {0};
    warp.surface[0].terms[1][0] = 1;
    warp.surface[0].terms[0][1] = 0.2;
    warp.surface[0].terms[1][1] = -0.7 / radius;
    warp.surface[1].terms[0][1] = 0.97;
    warp.surface[1].terms[2][0] = 0.35 / radius;
    warp.surface[2].terms[2][0] = warp.surface[2].terms[0][2] = -0.5 / radius;
    warp.up[0].terms[1][0] = warp.up[1].terms[0][1] = 1 / radius;
    warp.up[2].terms[0][0] = 1;
    return warp;
}

static double value_of(const imf_polynomial *polynomial, double x, double y) {
    double sum = 0, power = 1;
    for (int m = 0; m < IMF_POLYNOMIAL_TERMS; m++, power *= x) {
        double term = power;
        for (int n = 0; n < IMF_POLYNOMIAL_TERMS; n++, term *= y)
            sum += polynomial->terms[m][n] * term;
    }
    return sum;
}

void point_of(const imf_grid *grid, size_t index, double at[3]) {
    const size_t column = index % grid->x.count, row = index / grid->x.count % grid->y.count;
    const size_t layer = index / grid->x.count / grid->y.count;
    const double x = at[0] = grid->x.first + (double)column * grid->x.step;
    const double y = at[1] = grid->y.first + (double)row * grid->y.step;
    const double z = at[2] = grid->z.first + (double)layer * grid->z.step +
                             (grid->heights ? grid->heights[row * grid->x.count + column] : 0);
    for (int axis = 0; grid->warp && axis < 3; axis++)
        at[axis] =
            value_of(&grid->warp->surface[axis], x, y) + z * value_of(&grid->warp->up[axis], x, y);
    if (grid->voxels)
        memcpy(at, grid->voxels + 3 * index, 3 * sizeof *at);
}

static double place_of(const imf_echoes *echoes, size_t p, const double at[3]) {
    const imf_beam *beam = &echoes->beams[p];
    if (echoes->dwell) {
        const double duration = value_of(&echoes->dwell->duration, at[0], at[1]);
        return duration > 0
                   ? 2 * (beam->time - value_of(&echoes->dwell->centre, at[0], at[1])) / duration
                   : INFINITY;
    }
    double along = 0, squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double way = at[axis] - (echoes->pulses[p].tx[axis] + echoes->pulses[p].rx[axis]) / 2;
        along += way * beam->axis[axis];
        squared += way * way;
    }
    return (2 * along / sqrt(squared) - beam->low - beam->high) / (beam->high - beam->low);
}

double aperture_weight(const imf_echoes *echoes, size_t pulse, const double at[3]) {
    const double place = echoes->beams ? place_of(echoes, pulse, at) : 0;
    double weight = 1;
    for (int m = 1; m < echoes->taper.count; m++)
        weight += echoes->taper.terms[m] * cos(IMF_PI * m * place);
    return fabs(place) <= 1 ? weight : 0;
}
