#include "io/radar/geotiff_keys.h"

#include <geo_simpletags.h>
#include <geo_tiffp.h>
#include <geovalues.h>
#include <string.h>

#include "io/shared_library.h"

enum { KEY_SHORTS = 4, MOST_SHORTS = 1000 }; /* libgeotiff keeps no more than that */

#define GEOTIFF_FUNCTIONS(X)                                                                       \
    X(ST_Create)                                                                                   \
    X(ST_Destroy)                                                                                  \
    X(ST_GetKey)                                                                                   \
    X(ST_SetKey)                                                                                   \
    X(GTIFSetSimpleTagsMethods)                                                                    \
    X(GTIFNewWithMethodsEx)                                                                        \
    X(GTIFFree)                                                                                    \
    X(GTIFKeyGetSHORT)                                                                             \
    X(GTIFKeySet)                                                                                  \
    X(GTIFWriteKeys)
IMF_SHARED_LIBRARY(geotiff, IMF_GEOTIFF_SONAME, GEOTIFF_FUNCTIONS)

/* libgeotiff works on tags in memory, so nothing is registered with the process's libtiff. */
static imf_status create_tags(ST_TIFF **tags, imf_error *error) {
    if (!load_geotiff())
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "a GeoTIFF needs " IMF_GEOTIFF_SONAME
                        ", which cannot be loaded; install libgeotiff, or use a .npy file");
    *tags = geotiff.ST_Create();
    return *tags ? IMF_OK : IMF_FAIL_MEMORY(error);
}

static void discard_message(GTIF *keys, int level, const char *format, ...) {
    (void)keys, (void)level, (void)format;
}

static GTIF *open_keys(ST_TIFF *tags) {
    TIFFMethod methods;
    geotiff.GTIFSetSimpleTagsMethods(&methods);
    return geotiff.GTIFNewWithMethodsEx(tags, &methods, discard_message, NULL);
}

static void set_tag(ST_TIFF *tags, int id, int type, const void *values, uint32_t count) {
    if (count > 0)
        geotiff.ST_SetKey(tags, id, (int)IMF_MIN(count, UINT16_MAX), type, (void *)values);
}

static unsigned code_of(GTIF *keys, geokey_t key) {
    unsigned short code = 0;
    geotiff.GTIFKeyGetSHORT(keys, key, &code, 0, 1);
    return code;
}

static imf_status fail_damaged(imf_error *error) {
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "its GeoTIFF keys are damaged; state its map again with gdal_translate -a_srs");
}

imf_status imf_geo_keys_read(const imf_geo_tags *tags, imf_geo_keys *keys, imf_error *error) {
    *keys = (imf_geo_keys){0};
    const uint32_t count = tags->directory_count;
    if (count == 0)
        return IMF_OK;
    /* libgeotiff trusts the number of keys that the directory's header gives. */
    if (count < KEY_SHORTS || count > MOST_SHORTS || tags->directory[3] >= count / KEY_SHORTS)
        return fail_damaged(error);
    ST_TIFF *copy;
    IMF_TRY(create_tags(&copy, error));
    set_tag(copy, GTIFF_GEOKEYDIRECTORY, STT_SHORT, tags->directory, count);
    set_tag(copy, GTIFF_DOUBLEPARAMS, STT_DOUBLE, tags->doubles, tags->double_count);
    set_tag(copy, GTIFF_ASCIIPARAMS, STT_ASCII, tags->text, tags->text_count);
    GTIF *found = open_keys(copy);
    const imf_status status = found ? IMF_OK : fail_damaged(error);
    if (found) {
        const unsigned model = code_of(found, GTModelTypeGeoKey);
        *keys = (imf_geo_keys){
            .has_model = model != 0,
            .pixel_is_point = code_of(found, GTRasterTypeGeoKey) == RasterPixelIsPoint,
            .system = code_of(found, model == ModelTypeGeographic ? GeographicTypeGeoKey
                                                                  : ProjectedCSTypeGeoKey),
            .vertical = code_of(found, VerticalCSTypeGeoKey),
            .unit = code_of(found, VerticalUnitsGeoKey)};
        geotiff.GTIFFree(found);
    }
    geotiff.ST_Destroy(copy);
    return status;
}

static void set_code(GTIF *keys, geokey_t key, int code) {
    geotiff.GTIFKeySet(keys, key, TYPE_SHORT, 1, code);
}

static void set_number(GTIF *keys, geokey_t key, double number) {
    geotiff.GTIFKeySet(keys, key, TYPE_DOUBLE, 1, number);
}

static void set_map(GTIF *keys, const imf_map *map) {
    const bool degrees = map->kind == IMF_MAP_DEGREES;
    set_code(keys, GTModelTypeGeoKey, degrees ? ModelTypeGeographic : ModelTypeProjected);
    set_code(keys, GTRasterTypeGeoKey, RasterPixelIsArea);
    set_code(keys, GeographicTypeGeoKey, GCS_WGS_84);
    if (degrees)
        return;
    set_code(keys, ProjectedCSTypeGeoKey, KvUserDefined);
    set_code(keys, ProjectionGeoKey, KvUserDefined);
    set_code(keys, ProjCoordTransGeoKey, CT_TransverseMercator);
    set_code(keys, ProjLinearUnitsGeoKey, Linear_Meter);
    set_number(keys, ProjNatOriginLongGeoKey, map->mercator.longitude / IMF_DEGREE);
    set_number(keys, ProjNatOriginLatGeoKey, map->mercator.latitude / IMF_DEGREE);
    set_number(keys, ProjFalseEastingGeoKey, map->mercator.false_easting);
    set_number(keys, ProjFalseNorthingGeoKey, map->mercator.false_northing);
    set_number(keys, ProjScaleAtNatOriginGeoKey, map->mercator.scale);
}

/* Copies a tag's values and gives their number, which is 0 if they are absent or do not fit. */
static size_t get_tag(ST_TIFF *tags, int id, void *target, size_t room, size_t item_size) {
    int count;
    void *values;
    if (!geotiff.ST_GetKey(tags, id, &count, NULL, &values) || count * item_size > room)
        return 0;
    memcpy(target, values, count * item_size);
    return (size_t)count;
}

imf_status imf_geo_keys_pack(const imf_map *map, imf_packed_geo_keys *packed, imf_error *error) {
    ST_TIFF *tags;
    IMF_TRY(create_tags(&tags, error));
    GTIF *keys = open_keys(tags);
    if (keys) {
        set_map(keys, map);
        geotiff.GTIFWriteKeys(keys);
        geotiff.GTIFFree(keys);
    }
    packed->directory_count = get_tag(tags, GTIFF_GEOKEYDIRECTORY, packed->directory,
                                      sizeof packed->directory, sizeof(uint16_t));
    packed->double_count =
        get_tag(tags, GTIFF_DOUBLEPARAMS, packed->doubles, sizeof packed->doubles, sizeof(double));
    geotiff.ST_Destroy(tags);
    return packed->directory_count ? IMF_OK : IMF_FAIL_MEMORY(error);
}
