/* GeoTIFF's keys, which say what a map's coordinates mean. libgeotiff packs and unpacks them. It
 * brings in PROJ, which takes longer to load than a small job takes to run, so it is loaded only
 * for a file that has keys. */
#ifndef IMF_IO_RADAR_GEOTIFF_KEYS_H
#define IMF_IO_RADAR_GEOTIFF_KEYS_H

#include "io/radar/geotiff.h"

/* The values of the three TIFF tags that hold keys. A count of 0 means that a tag is absent. */
typedef struct {
    const uint16_t *directory;
    const double *doubles;
    const char *text;
    uint32_t directory_count, double_count, text_count;
} imf_geo_tags;

/* The keys that matter for heights. Codes are EPSG's, and 0 where the file has none. */
typedef struct {
    bool has_model;          /* the file says that it is a map of the Earth */
    bool pixel_is_point;     /* coordinates count from the first pixel's middle, not its corner */
    unsigned system;         /* the geographic or the projected one, as the model says */
    unsigned vertical, unit; /* the system and the unit of heights */
} imf_geo_keys;

imf_status imf_geo_keys_read(const imf_geo_tags *tags, imf_geo_keys *keys, imf_error *error);

typedef struct {
    uint16_t directory[64];
    double doubles[8];
    size_t directory_count, double_count;
} imf_packed_geo_keys;

/* Gives the tags' values for a map in degrees or in a transverse Mercator projection of WGS 84. */
imf_status imf_geo_keys_pack(const imf_map *map, imf_packed_geo_keys *packed, imf_error *error);

#endif
