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
    const imf_vector normal = imf_unit(imf_cross(x, y));
    /* A steep plane, such as a wall's, has no side that is up. */
    const bool points_down = imf_dot(normal, imf_unit(origin)) < -0.1;
    return (imf_site){.located = true,
                      .origin = origin,
                      .origin_place = imf_geodetic_from_earth(origin),
                      .frame = {imf_unit(x), imf_cross(normal, imf_unit(x)),
                                imf_scaled(normal, points_down ? -1 : 1)},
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

imf_site imf_site_ellipsoid_along(imf_vector origin, imf_vector heading) {
    const imf_geodetic place = imf_geodetic_from_earth(origin);
    const imf_site level = imf_site_level(place);
    const imf_vector local = imf_site_rotate(&level, heading);
    const double bearing = atan2(local.at[0], local.at[1]), east = sin(bearing),
                 north = cos(bearing);
    const double sine = sin(place.latitude), radius = normal_radius(sine);
    const double meridian =
        radius * (1 - ECCENTRICITY2) / (1 - ECCENTRICITY2 * sine * sine) + place.height;
    const double parallel = (radius + place.height) * cos(place.latitude);
    return imf_site_ellipsoid(origin, (const double[2][2]){{north / meridian, east / parallel},
                                                           {east / meridian, -north / parallel}});
}

bool imf_site_is_left_handed(const imf_site *site) {
    return imf_dot(imf_cross(site->frame[0], site->frame[1]), site->frame[2]) < 0;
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

/* The x and y at which x first + y second is `sum`, and z. */
static imf_vector resolve(const double first[2], const double second[2], const double sum[2],
                          double z) {
    const double area = first[0] * second[1] - first[1] * second[0];
    return (imf_vector){{(sum[0] * second[1] - sum[1] * second[0]) / area,
                         (first[0] * sum[1] - first[1] * sum[0]) / area, z}};
}

imf_vector imf_site_image_from_earth(const imf_site *site, imf_vector point) {
    if (site->follows_ellipsoid) {
        const imf_geodetic place = imf_geodetic_from_earth(point), *origin = &site->origin_place;
        const double turned[2] = {place.latitude - origin->latitude,
                                  remainder(place.longitude - origin->longitude, 2 * IMF_PI)};
        return resolve(site->turn[0], site->turn[1], turned, place.height - origin->height);
    }
    const imf_vector x = imf_site_rotate(site, site->along[0]),
                     y = imf_site_rotate(site, site->along[1]);
    const imf_vector local = imf_site_frame_from_earth(site, point);
    return resolve(x.at, y.at, local.at, local.at[2]);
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

imf_vector imf_site_image_from_frame(const imf_site *site, imf_vector point) {
    imf_vector on_earth = site->origin;
    for (int axis = 0; axis < 3; axis++)
        on_earth = imf_moved(on_earth, site->frame[axis], point.at[axis]);
    return imf_site_is_warped(site) ? imf_site_image_from_earth(site, on_earth) : point;
}

/* The sight's end lies on a circle around the heading, and rises from straight down. */
imf_vector imf_site_meet_ground(const imf_site *site, const imf_sight *sight, double z) {
    const imf_vector left = imf_unit(imf_cross((imf_vector){{0, 0, 1}}, sight->heading));
    const imf_vector down = imf_cross(left, sight->heading);
    const imf_vector centre = imf_moved(sight->antenna, sight->heading, sight->range * sight->sine);
    const double radius = sight->range * sqrt(1 - sight->sine * sight->sine);
    double low = 0, high = IMF_PI;
    imf_vector found = centre;
    for (int round = 0; round < 48; round++) {
        const double angle = (low + high) / 2;
        found =
            imf_site_image_from_frame(site, imf_moved(imf_moved(centre, down, radius * cos(angle)),
                                                      left, sight->side * radius * sin(angle)));
        *(found.at[2] < z ? &low : &high) = angle;
    }
    found.at[2] = z;
    return found;
}

/* Saastamoinen's delay straight up from a height, in metres: 2.2768 mm for each hectopascal. */
static double zenith_delay(double height) {
    return 2.2768e-3 * 1013.25 * pow(fmax(1 - 2.2557e-5 * height, 0), 5.2568);
}

/* The layers are taken to be flat, which holds down to about 5 degrees above the horizon. */
double imf_standard_delay(imf_vector antenna, imf_vector point) {
    const imf_geodetic place = imf_geodetic_from_earth(point);
    const double rise = imf_dot(imf_site_level(place).frame[2], imf_minus(antenna, point));
    const double thickness = fmax(fabs(rise), 1);
    const double mean =
        (zenith_delay(place.height) - zenith_delay(place.height + thickness)) / thickness;
    return mean * imf_distance(antenna, point);
}
