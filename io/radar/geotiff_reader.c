#include <stdlib.h>

#include "io/array.h"
#include "io/number_text.h"
#include "io/radar/geotiff_keys.h"
#include "io/read/tiff_source.h"

enum { MOST_BLOCK_BYTES = 1 << 30 };

/* Gives a tag's values, or NULL if there are fewer than `least`. The way that libtiff hands them
 * over depends on whether other code in the process, such as GDAL, has registered the tag. */
static const void *find_tag(TIFF *tiff, uint32_t id, TIFFDataType type, uint32_t least,
                            uint32_t *count) {
    const TIFFField *field = TIFFFindField(tiff, id, type);
    const void *values = NULL;
    uint16_t short_count = 0;
    *count = 0;
    if (!field)
        return NULL;
    if (!TIFFFieldPassCount(field)) {
        if (type == TIFF_ASCII && TIFFGetField(tiff, id, &values) && values)
            *count = (uint32_t)strlen(values) + 1;
    } else if (TIFFFieldReadCount(field) == TIFF_VARIABLE2) {
        TIFFGetField(tiff, id, count, &values);
    } else if (TIFFGetField(tiff, id, &short_count, &values)) {
        *count = short_count;
    }
    return *count >= least ? values : NULL;
}

static imf_status read_keys(TIFF *tiff, imf_geo_keys *keys, imf_error *error) {
    imf_geo_tags tags;
    tags.directory = find_tag(tiff, IMF_TAG_GEO_KEYS, TIFF_SHORT, 1, &tags.directory_count);
    tags.doubles = find_tag(tiff, IMF_TAG_GEO_DOUBLES, TIFF_DOUBLE, 1, &tags.double_count);
    tags.text = find_tag(tiff, IMF_TAG_GEO_TEXT, TIFF_ASCII, 1, &tags.text_count);
    return imf_geo_keys_read(&tags, keys, error);
}

static bool read_affine(TIFF *tiff, const imf_geo_keys *keys, double affine[2][3]) {
    uint32_t count;
    const double *matrix = find_tag(tiff, IMF_TAG_TRANSFORMATION, TIFF_DOUBLE, 16, &count);
    const double *scale = find_tag(tiff, IMF_TAG_PIXEL_SCALE, TIFF_DOUBLE, 2, &count);
    const double *tie = find_tag(tiff, IMF_TAG_TIE_POINT, TIFF_DOUBLE, 6, &count);
    if (!matrix && !(scale && tie))
        return false;
    for (int i = 0; i < 2; i++) {
        double *row = affine[i];
        if (matrix) {
            row[0] = matrix[4 * i];
            row[1] = matrix[4 * i + 1];
            row[2] = matrix[4 * i + 3];
        } else {
            row[i] = i == 0 ? scale[0] : -scale[1];
            row[2] = tie[3 + i] - row[i] * tie[i];
        }
        if (!keys->pixel_is_point)
            row[2] += (row[0] + row[1]) / 2;
    }
    return true;
}

/* ETRS89 and NAD83 lie within two metres of WGS 84, and are taken for it. */
static imf_status read_map(TIFF *tiff, const imf_geo_keys *keys, imf_map *map, imf_error *error) {
    if (!read_affine(tiff, keys, map->affine))
        return IMF_OK;
    const unsigned code = keys->system;
    const unsigned series = code / 100, zone = code % 100;
    const bool utm =
        zone >= 1 && (((series == 326 || series == 327) && zone <= 60) ||
                      (series == 258 && zone >= 28 && zone <= 38) || (series == 269 && zone <= 23));
    if (!keys->has_model && code == 0) {
        map->kind = IMF_MAP_LOCAL;
    } else if (code == 4326 || code == 4979 || code == 4258 || code == 4269) {
        map->kind = IMF_MAP_DEGREES;
    } else if (utm) {
        map->kind = IMF_MAP_MERCATOR;
        map->mercator = (imf_mercator){0, (6.0 * zone - 183) * IMF_DEGREE, 0.9996, 500e3,
                                       series == 327 ? 10000e3 : 0};
    } else {
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "its map (code %u) is neither latitude and longitude nor UTM; convert it "
                        "with gdalwarp -t_srs EPSG:4326",
                        code);
    }
    return IMF_OK;
}

imf_status imf_terrain_describe(const imf_file *file, imf_terrain *terrain, imf_error *error) {
    imf_tiff_source source;
    IMF_TRY(imf_tiff_source_open(&source, file, error));
    uint32_t width = 0, height = 0;
    TIFFGetField(source.tiff, TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(source.tiff, TIFFTAG_IMAGELENGTH, &height);
    imf_geo_keys keys;
    imf_status status = read_keys(source.tiff, &keys, error);
    const bool ellipsoidal =
        keys.vertical == 4979 || (keys.vertical >= 5001 && keys.vertical <= 5033);
    *terrain = (imf_terrain){width, height, .sea_level = ellipsoidal ? 0 : keys.vertical};
    if (status == IMF_OK)
        status = read_map(source.tiff, &keys, &terrain->map, error);
    imf_tiff_source_close(&source);
    return status;
}

/* A strip or a tile, as an array. */
static imf_status describe_block(TIFF *tiff, imf_array *block, imf_error *error) {
    uint16_t bits = 0, format = 0, channels = 0;
    uint32_t width = 0, height = 0, rows = 0;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &format);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &channels);
    const bool tiled = TIFFIsTiled(tiff), is_float = format == SAMPLEFORMAT_IEEEFP;
    TIFFGetField(tiff, tiled ? TIFFTAG_TILEWIDTH : TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetFieldDefaulted(tiff, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, &rows);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    *block = (imf_array){.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
                         .rank = 2,
                         .shape = {tiled ? rows : IMF_MIN(rows, height), width}};
    if (channels != 1 || format > SAMPLEFORMAT_IEEEFP || bits < 8 << is_float || bits > 64 ||
        (bits & (bits - 1)))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is not one band of real numbers; give a map of heights in metres");
    const int size_step = __builtin_ctz(bits) - 3;
    block->type = is_float ? IMF_NUMBER_F16 + size_step - 1
                           : IMF_NUMBER_U8 + 2 * size_step + (format == SAMPLEFORMAT_INT);
    if (imf_array_bytes(block) == 0 || imf_array_bytes(block) > MOST_BLOCK_BYTES)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "its strips or tiles are empty or above 1 GiB; convert it with "
                        "gdal_translate -co TILED=YES");
    return IMF_OK;
}

/* Delivers what the window holds of the block whose corner is (left, top). */
static imf_status read_block(const imf_tiff_source *source, const imf_array *block, size_t left,
                             size_t top, void *buffer, imf_terrain_window window, float *heights,
                             imf_error *error) {
    TIFF *tiff = source->tiff;
    const tmsize_t room = (tmsize_t)imf_array_bytes(block);
    const tmsize_t size =
        TIFFIsTiled(tiff)
            ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, 0), buffer, room)
            : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, 0), buffer, room);
    if (size < 0)
        return imf_tiff_source_fail(source, error);
    const imf_file decoded = imf_file_over(buffer, (size_t)size);
    const size_t x = IMF_MAX(left, window.left);
    const size_t count = IMF_MIN(left + block->shape[1], window.left + window.width) - x;
    const size_t end = IMF_MIN(top + block->shape[0], window.top + window.height);
    for (size_t y = IMF_MAX(top, window.top); y < end; y++)
        IMF_TRY(imf_array_read_floats(
            &decoded, block, (y - top) * block->shape[1] + x - left, count,
            heights + (y - window.top) * window.width + x - window.left, error));
    return IMF_OK;
}

static void mark_voids(TIFF *tiff, float *heights, size_t count) {
    uint32_t length;
    const char *text = find_tag(tiff, IMF_TAG_NO_DATA, TIFF_ASCII, 1, &length);
    char whole[64];
    double missing;
    snprintf(whole, sizeof whole, "%.*s", (int)IMF_MIN(length, sizeof whole), text ? text : "");
    if (!imf_read_number(whole, &missing))
        missing = INT16_MIN; /* the custom of maps that state none */
    for (size_t i = 0; i < count; i++)
        heights[i] = heights[i] == (float)missing ? NAN : heights[i];
}

/* The number in an item of GDAL's metadata, such as <Item role="scale">0.1</Item>. */
static double metadata_number(const char *metadata, const char *ending, double otherwise) {
    const char *item = strstr(metadata, ending);
    double number;
    return item && imf_read_number(item + strlen(ending), &number) ? number : otherwise;
}

/* By the EPSG code of the unit or of an American system of heights, or by GDAL's name. */
static double height_unit(const imf_geo_keys *keys, const char *metadata) {
    const unsigned unit = keys->unit, system = keys->vertical;
    if (unit == 9003 || system == 6360 || system == 5702 || strstr(metadata, "\"unittype\">US s"))
        return 1200 / 3937.0;
    return unit == 9002 || system == 8228 || strstr(metadata, "\"unittype\">f") ? 0.3048 : 1;
}

/* A scale and an offset are in GDAL's metadata or, with a system of heights, in the map's z. */
static void convert_to_metres(TIFF *tiff, const imf_geo_keys *keys, float *heights, size_t count) {
    uint32_t length;
    const char *text = find_tag(tiff, IMF_TAG_METADATA, TIFF_ASCII, 1, &length);
    const char *metadata = text && text[length - 1] == 0 ? text : "";
    const double *steps = find_tag(tiff, IMF_TAG_PIXEL_SCALE, TIFF_DOUBLE, 3, &length);
    const double *tie = find_tag(tiff, IMF_TAG_TIE_POINT, TIFF_DOUBLE, 6, &length);
    const bool mapped = keys->vertical && steps && tie && steps[2] != 0;
    const double scale = metadata_number(metadata, "role=\"scale\">", mapped ? steps[2] : 1);
    const double offset =
        metadata_number(metadata, "role=\"offset\">", mapped ? tie[5] - tie[2] * scale : 0);
    const double unit = height_unit(keys, metadata);
    for (size_t i = 0; i < count; i++)
        heights[i] = (float)((heights[i] * scale + offset) * unit);
}

static imf_status read_window(const imf_tiff_source *source, imf_terrain_window window,
                              float *heights, imf_error *error) {
    imf_geo_keys keys;
    IMF_TRY(read_keys(source->tiff, &keys, error));
    imf_array block;
    IMF_TRY(describe_block(source->tiff, &block, error));
    void *buffer = calloc(imf_array_bytes(&block), 1);
    imf_status status = buffer ? IMF_OK : IMF_FAIL_MEMORY(error);
    const size_t rows = block.shape[0], columns = block.shape[1];
    for (size_t top = window.top / rows * rows; top < window.top + window.height; top += rows)
        for (size_t left = window.left / columns * columns;
             status == IMF_OK && left < window.left + window.width; left += columns)
            status = read_block(source, &block, left, top, buffer, window, heights, error);
    free(buffer);
    IMF_TRY(status);
    mark_voids(source->tiff, heights, window.width * window.height);
    convert_to_metres(source->tiff, &keys, heights, window.width * window.height);
    return IMF_OK;
}

imf_status imf_terrain_read(const imf_file *file, imf_terrain_window window, float *heights,
                            imf_error *error) {
    imf_tiff_source source;
    IMF_TRY(imf_tiff_source_open(&source, file, error));
    const imf_status status = read_window(&source, window, heights, error);
    imf_tiff_source_close(&source);
    return status;
}
