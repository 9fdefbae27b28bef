#include "io/radar/earth.h"

#define SEMI_MAJOR 6378137.0
#define FLATTENING (1 / 298.257223563)
#define ECCENTRICITY2 (FLATTENING * (2 - FLATTENING))

static double normal_radius(double sine) {
    return SEMI_MAJOR / sqrt(1 - ECCENTRICITY2 * sine * sine);
}

imf_vector imf_earth_from_geodetic(imf_geodetic place) {
    const double sine = sin(place.latitude), radius = normal_radius(sine);
    const double from_axis = (radius + place.height) * cos(place.latitude);
    return (imf_vector){{from_axis * cos(place.longitude), from_axis * sin(place.longitude),
                         (radius * (1 - ECCENTRICITY2) + place.height) * sine}};
}

imf_geodetic imf_geodetic_from_earth(imf_vector point) {
    const double from_axis = hypot(point.at[0], point.at[1]);
    /* The height above the point where the normal meets the axis. Each round gains two digits. */
    double rise = point.at[2] / (1 - ECCENTRICITY2), radius = SEMI_MAJOR;
    for (int round = 0; round < 6; round++) {
        const double sine = rise / sqrt(rise * rise + from_axis * from_axis);
        radius = normal_radius(sine);
        rise = point.at[2] + ECCENTRICITY2 * radius * sine;
    }
    return (imf_geodetic){atan2(rise, from_axis), atan2(point.at[1], point.at[0]),
                          hypot(rise, from_axis) - radius};
}

/* Krueger's series to the third power, good to a millimetre within 3000 km of the meridian. */
static void project_from_equator(double latitude, double longitude, double map[2]) {
    const double n = FLATTENING / (2 - FLATTENING), e = sqrt(ECCENTRICITY2);
    const double terms[3] = {n / 2 - 2 * n * n / 3 + 5 * n * n * n / 16,
                             13 * n * n / 48 - 3 * n * n * n / 5, 61 * n * n * n / 240};
    const double radius = SEMI_MAJOR / (1 + n) * (1 + n * n / 4 + n * n * n * n / 64);
    const double t = sinh(asinh(tan(latitude)) - e * atanh(e * sin(latitude)));
    const double xi = atan2(t, cos(longitude)), eta = atanh(sin(longitude) / sqrt(1 + t * t));
    map[0] = radius * eta;
    map[1] = radius * xi;
    for (int j = 1; j <= 3; j++) {
        map[0] += radius * terms[j - 1] * cos(2 * j * xi) * sinh(2 * j * eta);
        map[1] += radius * terms[j - 1] * sin(2 * j * xi) * cosh(2 * j * eta);
    }
}

void imf_mercator_project(const imf_mercator *projection, imf_geodetic place, double map[2]) {
    double origin[2] = {0, 0};
    if (projection->latitude != 0)
        project_from_equator(projection->latitude, 0, origin);
    project_from_equator(place.latitude, place.longitude - projection->longitude, map);
    map[0] = projection->false_easting + projection->scale * map[0];
    map[1] = projection->false_northing + projection->scale * (map[1] - origin[1]);
}

imf_site imf_site_plane(imf_vector origin, imf_vector x, imf_vector y) {
    const imf_vector z = imf_unit(imf_cross(x, y));
    return (imf_site){.located = true,
                      .origin = origin,
                      .origin_place = imf_geodetic_from_earth(origin),
                      .frame = {imf_unit(x), imf_cross(z, imf_unit(x)), z},
                      .along = {x, y}};
}

imf_site imf_site_level(imf_geodetic origin) {
    const double sine = sin(origin.latitude);
    const imf_vector east = {{-sin(origin.longitude), cos(origin.longitude), 0}};
    const imf_vector north = {{-sine * east.at[1], sine * east.at[0], cos(origin.latitude)}};
    return imf_site_plane(imf_earth_from_geodetic(origin), east, north);
}

imf_site imf_site_ellipsoid(imf_vector origin, const double turn[2][2]) {
    imf_site curved = {.origin_place = imf_geodetic_from_earth(origin),
                       .follows_ellipsoid = true,
                       .turn = {{turn[0][0], turn[0][1]}, {turn[1][0], turn[1][1]}}};
    const imf_vector x = imf_site_earth_from_image(&curved, (imf_vector){{1, 0, 0}});
    const imf_vector y = imf_site_earth_from_image(&curved, (imf_vector){{0, 1, 0}});
    imf_site site = imf_site_plane(origin, imf_minus(x, origin), imf_minus(y, origin));
    site.follows_ellipsoid = true;
    for (int i = 0; i < 4; i++)
        site.turn[i / 2][i % 2] = turn[i / 2][i % 2];
    return site;
}

bool imf_site_is_warped(const imf_site *site) {
    const double rounding = 1e-9; /* a micrometre in a kilometre */
    return site->follows_ellipsoid || imf_distance(site->along[0], site->frame[0]) > rounding ||
           imf_distance(site->along[1], site->frame[1]) > rounding;
}

imf_vector imf_site_earth_from_image(const imf_site *site, imf_vector point) {
    const double x = point.at[0], y = point.at[1], z = point.at[2];
    if (site->follows_ellipsoid)
        return imf_earth_from_geodetic((imf_geodetic){
            site->origin_place.latitude + x * site->turn[0][0] + y * site->turn[1][0],
            site->origin_place.longitude + x * site->turn[0][1] + y * site->turn[1][1],
            site->origin_place.height + z});
    const imf_vector level =
        imf_moved(imf_moved(site->origin, site->along[0], x), site->along[1], y);
    return imf_moved(level, site->frame[2], z);
}

imf_vector imf_site_rotate(const imf_site *site, imf_vector direction) {
    return (imf_vector){{imf_dot(direction, site->frame[0]), imf_dot(direction, site->frame[1]),
                         imf_dot(direction, site->frame[2])}};
}

imf_vector imf_site_frame_from_earth(const imf_site *site, imf_vector point) {
    return imf_site_rotate(site, imf_minus(point, site->origin));
}

imf_vector imf_site_frame_from_image(const imf_site *site, imf_vector point) {
    return imf_site_is_warped(site)
               ? imf_site_frame_from_earth(site, imf_site_earth_from_image(site, point))
               : point;
}
