/* The WGS 84 ellipsoid, and where an image's coordinates lie on it. "Earth" coordinates are
 * Earth-centred and Earth-fixed, in metres. */
#ifndef IMF_IO_RADAR_EARTH_H
#define IMF_IO_RADAR_EARTH_H

#include "io/radar/vector.h"

typedef struct {
    double latitude, longitude; /* radians */
    double height;              /* metres above the ellipsoid */
} imf_geodetic;

imf_vector imf_earth_from_geodetic(imf_geodetic place);
imf_geodetic imf_geodetic_from_earth(imf_vector point);

/* A transverse Mercator projection of the ellipsoid. */
typedef struct {
    double latitude, longitude; /* of its origin, radians */
    double scale, false_easting, false_northing;
} imf_mercator;

/* Gives easting and northing. */
void imf_mercator_project(const imf_mercator *projection, imf_geodetic place, double map[2]);

/* Image coordinates on Earth. Pulses are given in a rigid frame, which is the image's own unless
 * the image is warped. */
typedef struct {
    bool located; /* if not, the rest is zero */
    imf_vector origin;
    imf_geodetic origin_place;
    imf_vector frame[3]; /* orthonormal, with z up; left-handed if x and y make it so */
    /* The image's x and y are either along these two directions, */
    imf_vector along[2];
    /* or, if it follows the ellipsoid, change latitude and longitude by these radians a metre. */
    bool follows_ellipsoid;
    double turn[2][2];
} imf_site;

/* A plane whose x is east and whose y is north. */
imf_site imf_site_level(imf_geodetic origin);
imf_site imf_site_plane(imf_vector origin, imf_vector x, imf_vector y);
imf_site imf_site_ellipsoid(imf_vector origin, const double turn[2][2]);
/* One that follows the ellipsoid, whose x is along the level part of `heading`. */
imf_site imf_site_ellipsoid_along(imf_vector origin, imf_vector heading);
bool imf_site_is_left_handed(const imf_site *site);
/* Whether image coordinates differ from the frame's. */
bool imf_site_is_warped(const imf_site *site);

imf_vector imf_site_earth_from_image(const imf_site *site, imf_vector point);
imf_vector imf_site_image_from_earth(const imf_site *site, imf_vector point);
imf_vector imf_site_frame_from_earth(const imf_site *site, imf_vector point);
/* The same for a direction or a velocity. */
imf_vector imf_site_rotate(const imf_site *site, imf_vector direction);
/* Accepts a site that is not located. */
imf_vector imf_site_frame_from_image(const imf_site *site, imf_vector point);
imf_vector imf_site_image_from_frame(const imf_site *site, imf_vector point);

typedef enum { IMF_LOOKS_RIGHT = -1, IMF_SIDE_UNKNOWN, IMF_LOOKS_LEFT } imf_look_side;

/* A line of sight from an antenna that moves, in a right-handed frame. */
typedef struct {
    imf_vector antenna, heading; /* the latter is a unit vector */
    imf_look_side side;
    double sine; /* of the angle ahead of square to the heading */
    double range;
} imf_sight;

/* Where it ends on the surface at height z, in image coordinates. One that is too short ends below
 * the antenna. */
imf_vector imf_site_meet_ground(const imf_site *site, const imf_sight *sight, double z);

/* The metres that the dry air of a standard atmosphere adds to the way from an antenna to a point.
 */
double imf_standard_delay(imf_vector antenna, imf_vector point);

#endif
