#include "pipeline/sar/design/apertures.h"

#include "kernels/sar/backproject/textbook.h"
#include "kernels/sar/backproject/weights.h"

enum { WINDOW_SAMPLES = 512, TRACK_PIECES = 32 };

static double least_of(const imf_taper *taper) {
    double least = INFINITY;
    for (int i = 0; i <= WINDOW_SAMPLES; i++)
        least = fmin(least, imf_taper_at(taper, (double)i / WINDOW_SAMPLES));
    return least;
}

imf_taper imf_taper_of(double (*window)(double place, const void *context), const void *context,
                       int harmonics) {
    const double pedestal = 1e-4;
    imf_taper taper = {IMF_MIN(harmonics + 1, IMF_MOST_TAPER_TERMS)};
    for (int i = 0; i < WINDOW_SAMPLES; i++) {
        const double place = (i + 0.5) / WINDOW_SAMPLES, value = window(place, context);
        for (int m = 0; m < taper.count; m++)
            taper.terms[m] += (m ? 2 : 1) * value * cos(IMF_PI * m * place);
    }
    const double mean = taper.terms[0] + fmax(pedestal * taper.terms[0] - least_of(&taper), 0);
    taper.terms[0] = 1;
    for (int m = 1; m < taper.count; m++)
        taper.terms[m] /= mean;
    return taper;
}

static imf_dwell_times times_at(const imf_echoes *echoes, const double at[3]) {
    return echoes->dwell ? imf_dwell_at(echoes->dwell, at[0], at[1]) : (imf_dwell_times){0};
}

static double place_of(const imf_echoes *echoes, size_t pulse, imf_dwell_times times,
                       const double at[3]) {
    return echoes->dwell ? imf_place_in_dwell(times, echoes->beams[pulse].time)
                         : imf_place_in_beam(&echoes->pulses[pulse], &echoes->beams[pulse], at);
}

double imf_place_in_aperture(const imf_echoes *echoes, size_t pulse, const double at[3]) {
    return echoes->beams ? place_of(echoes, pulse, times_at(echoes, at), at) : 0;
}

/* The share of the taper that lies between the aperture's middle and a place. */
static double share_up_to(const imf_taper *taper, double place) {
    if (!(fabs(place) < 1))
        return copysign(0.5, place);
    double integral = place;
    for (int m = 1; m < taper->count; m++)
        integral += taper->terms[m] * sin(IMF_PI * m * place) / (IMF_PI * m);
    return integral / 2;
}

/* A cone belongs to a scan, whose pulses form no track with two ends. */
double imf_recorded_share(const imf_echoes *echoes, const double at[3]) {
    if (!echoes->beams || (!echoes->dwell && echoes->beams[0].high == 1))
        return 1;
    const imf_dwell_times times = times_at(echoes, at);
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t piece = 0; piece <= TRACK_PIECES; piece++) {
        size_t pulse = (echoes->pulse_count - 1) * piece / TRACK_PIECES;
        const size_t step = piece < TRACK_PIECES / 2 ? 1 : SIZE_MAX; /* towards the middle */
        while (pulse < echoes->pulse_count && echoes->pulses[pulse].weight == 0)
            pulse += step;
        if (pulse >= echoes->pulse_count)
            continue;
        const double place = place_of(echoes, pulse, times, at);
        lowest = fmin(lowest, place);
        highest = fmax(highest, place);
    }
    return fmax(share_up_to(&echoes->taper, highest) - share_up_to(&echoes->taper, lowest), 0);
}

/* The largest sizes of x and y, with room for a warp's bulge and for tiles beyond the grid's end.
 */
static void find_reach(const imf_grid *grid, double reach[2]) {
    const size_t points = imf_grid_points(grid), row = grid->x.count;
    const size_t corners[] = {0, row - 1, points - row, points - 1};
    reach[0] = reach[1] = 0;
    for (size_t i = 0; i < (grid->voxels ? points : IMF_COUNT(corners)); i++) {
        double at[3];
        imf_grid_point(grid, grid->voxels ? i : corners[i], at);
        for (int axis = 0; axis < 2; axis++)
            reach[axis] = fmax(reach[axis], 1.1 * fabs(at[axis]));
    }
    if (!grid->voxels) {
        reach[0] += IMF_PLANE_WIDTH * fabs(grid->x.step);
        reach[1] += IMF_PLANE_GPU_ROWS * fabs(grid->y.step);
    }
}

/* The polynomial of the terms' sizes curves at least as much as the polynomial itself. */
static float bend_of(imf_polynomial polynomial, const double reach[2]) {
    for (int m = 0; m < IMF_POLYNOMIAL_TERMS; m++)
        for (int n = 0; n < IMF_POLYNOMIAL_TERMS; n++)
            polynomial.terms[m][n] = fabs(polynomial.terms[m][n]);
    const imf_quadratic near = imf_polynomial_near(&polynomial, reach[0], reach[1]);
    return (float)(fmax(near.xx, near.yy) + near.xy / 2);
}

imf_apertures imf_apertures_of(const imf_echoes *echoes, const imf_grid *grid) {
    imf_apertures apertures = {0};
    if (!echoes->beams)
        return apertures;
    if (echoes->dwell) {
        double reach[2];
        find_reach(grid, reach);
        apertures = (imf_apertures){
            true,
            *echoes->dwell,
            {bend_of(echoes->dwell->centre, reach), bend_of(echoes->dwell->duration, reach)}};
    }
    apertures.taper = echoes->taper;
    for (int m = 1; m < echoes->taper.count; m++) {
        apertures.taper_terms[m] = (float)echoes->taper.terms[m];
        apertures.taper_remainder +=
            (float)(fabs(echoes->taper.terms[m]) * pow(IMF_PI * m, IMF_WEIGHT_TERMS) /
                    tgamma(IMF_WEIGHT_TERMS + 1));
    }
    apertures.taper_floor = (float)fmax(least_of(&echoes->taper), 0.01);
    return apertures;
}
