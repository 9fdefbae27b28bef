#include "pipeline/sar/sources/orbit.h"

#include <stdlib.h>

imf_status imf_lay_beside_orbit(imf_collection *c, imf_vector position, imf_vector heading,
                                double height, imf_error *error) {
    const double range = imf_middle_range(c);
    imf_geodetic nadir = imf_geodetic_from_earth(position);
    const double altitude = nadir.height - height;
    if (!(range > altitude && altitude > 0 && imf_length(heading) > 0))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "the antenna is %.6g m above the ground, but the middle of the swath is "
                        "%.6g m away, or the antenna does not move; check the first range and the "
                        "positions",
                        altitude, range);
    nadir.height = height;
    const imf_site below = imf_site_ellipsoid_along(imf_earth_from_geodetic(nadir), heading);
    const imf_sight sight = {imf_site_frame_from_earth(&below, position),
                             imf_unit(imf_site_rotate(&below, heading)), c->side, 0, range};
    const imf_vector middle =
        imf_site_earth_from_image(&below, imf_site_meet_ground(&below, &sight, 0));
    c->site = imf_site_ellipsoid_along(middle, heading);
    return IMF_OK;
}

/* Without --origin, only raw echoes tell where the scene is. Any other image is then in the Earth's
 * own frame. */
bool imf_are_earth_fixed(const imf_points *points, imf_task *task) {
    enum { AUTOMATIC, LOCAL, EARTH_FIXED };
    const imform_options *options = task->run->options;
    const int64_t frame = imf_option_integer(options, "position-frame");
    if (frame != AUTOMATIC || points->on_earth)
        return frame == EARTH_FIXED && !points->on_earth;
    const bool own_frame =
        !imf_option_given(options, "origin") &&
        (imf_option_given(options, "voxels") || !imf_option_given(options, "chirp"));
    if (own_frame || !imf_points_look_earth_fixed(points))
        return false;
    imf_run_note(task->run,
                 "the positions are taken to be Earth-fixed; --position-frame overrides it");
    return true;
}

static void drop_velocities(imf_points *track) {
    free(track->velocities);
    track->velocities = NULL;
}

/* A dense track needs none, and its sensor's may be noisy. Those in an inertial frame are off by
 * 6%.
 */
void imf_check_velocities(imf_points *track, const imf_warnings *warnings) {
    const double dense_seconds = 2, most_misfit = 0.03;
    if (!track->velocities || track->count < 2 ||
        (!track->on_orbit && track->times[1] - track->times[0] < dense_seconds)) {
        drop_velocities(track);
        return;
    }
    const double speed =
        imf_distance(track->at[1], track->at[0]) / (track->times[1] - track->times[0]);
    const double unit = pow(10, round(log10(speed / imf_length(track->velocities[0]))));
    bool suit = true;
    for (size_t i = 0; i < track->count; i++)
        track->velocities[i] = imf_scaled(track->velocities[i], unit);
    for (size_t i = 1; i < track->count; i++) {
        const imf_vector mean = imf_midway(track->velocities[i - 1], track->velocities[i]);
        const imf_vector reached =
            imf_moved(track->at[i - 1], mean, track->times[i] - track->times[i - 1]);
        suit &= imf_distance(reached, track->at[i]) <=
                most_misfit * imf_distance(track->at[i - 1], track->at[i]);
    }
    if (suit)
        return;
    imf_warn(warnings, "the track's velocities do not follow its positions, and are left out; give "
                       "both in the same frame");
    drop_velocities(track);
}

imf_status imf_leave_earth(imf_collection *c, const imform_options *options, imf_points *points,
                           imf_error *error) {
    if (!c->site.located) {
        if (!c->echoes.filter.response || !imf_option_given(options, "look"))
            return IMF_FAIL(error, IMF_ERROR_USAGE,
                            "Earth-fixed positions need the scene's place; give --origin, or with "
                            "--chirp the side as --look");
        const size_t middle = points->count / 2,
                     reach = IMF_MIN(middle, points->count - 1 - middle);
        c->side = imf_option_integer(options, "look") == 0 ? IMF_LOOKS_LEFT : IMF_LOOKS_RIGHT;
        IMF_TRY(imf_lay_beside_orbit(
            c, points->at[middle],
            imf_minus(points->at[middle + reach], points->at[middle - reach]), 0, error));
    }
    for (size_t i = 0; i < points->count; i++)
        points->at[i] = imf_site_frame_from_earth(&c->site, points->at[i]);
    return IMF_OK;
}
