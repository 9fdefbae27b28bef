/* GeoTIFF: radar images out, and terrain heights in. */
#ifndef IMF_IO_RADAR_GEOTIFF_H
#define IMF_IO_RADAR_GEOTIFF_H

#include "io/file_reader.h"
#include "io/radar/earth.h"

/* Tags of OGC GeoTIFF 1.1, and GDAL's tags for metadata and missing values. */
enum {
    IMF_TAG_PIXEL_SCALE = 33550,
    IMF_TAG_TIE_POINT = 33922,
    IMF_TAG_TRANSFORMATION = 34264,
    IMF_TAG_GEO_KEYS = 34735,
    IMF_TAG_GEO_DOUBLES = 34736,
    IMF_TAG_GEO_TEXT = 34737,
    IMF_TAG_METADATA = 42112,
    IMF_TAG_NO_DATA = 42113
};

typedef enum { IMF_MAP_NONE, IMF_MAP_LOCAL, IMF_MAP_DEGREES, IMF_MAP_MERCATOR } imf_map_kind;

/* Where a raster lies. Map coordinates are metres, or longitude and latitude in degrees. */
typedef struct {
    imf_map_kind kind;
    imf_mercator mercator;
    /* Coordinate i of the middle of the pixel in `column` and `row` (from the top) is
     * affine[i][0] column + affine[i][1] row + affine[i][2]. */
    double affine[2][3];
} imf_map;

/* Layers of floats or complex floats. */
typedef struct {
    bool is_complex;
    size_t width, height, layers;
    imf_map map; /* none, degrees or Mercator */
    const char *description;
    bool zero_is_no_data;
} imf_raster;

/* Writes a page for each layer, top row first; BigTIFF from 4 GB on. A large single layer is tiled,
 * and is followed by overviews. */
typedef struct imf_geotiff_writer imf_geotiff_writer;

/* The description must last until the writer is finished. */
imf_status imf_geotiff_open(imf_geotiff_writer **writer, const char *path, bool replace,
                            const imf_raster *raster, int threads, imf_error *error);
/* Rows are counted through the layers, each from the bottom up. They follow the rows before, or
 * start again at 0. */
imf_status imf_geotiff_add(imf_geotiff_writer *writer, size_t first_row, size_t rows,
                           const void *data, imf_error *error);
/* Publishes the file if `status` is IMF_OK, and otherwise removes it. It accepts NULL. */
imf_status imf_geotiff_finish(imf_geotiff_writer *writer, imf_status status, imf_error *error);

typedef struct {
    size_t width, height;
    imf_map map;
    unsigned sea_level; /* the EPSG code of heights that are not above the ellipsoid; else 0 */
} imf_terrain;

typedef struct {
    size_t left, top, width, height;
} imf_terrain_window;

/* Refuses a map that is neither geographic nor UTM. */
imf_status imf_terrain_describe(const imf_file *file, imf_terrain *terrain, imf_error *error);
/* Reads heights in metres, top row first, with NaN where the file has none. */
imf_status imf_terrain_read(const imf_file *file, imf_terrain_window window, float *heights,
                            imf_error *error);

#endif
