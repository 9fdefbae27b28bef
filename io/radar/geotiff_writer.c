#include <stdlib.h>
#include <tiff.h>

#include "io/encode/tiff_directory.h"
#include "io/file_writer.h"
#include "io/radar/geotiff_keys.h"

enum { BAND_BYTES = 1 << 20 };

/* What a directory's tags point to. */
typedef struct {
    double matrix[4][4], scale[3], tie[6];
} map_values;

static void add_doubles(imf_tiff_directory *directory, uint16_t id, const void *values,
                        size_t size) {
    imf_directory_add(directory, (imf_tiff_tag){id, IMF_TAG_DOUBLE, size / sizeof(double), values});
}

static void add_map(imf_tiff_directory *directory, const imf_map *map,
                    const imf_packed_geo_keys *keys, map_values *v) {
    *v = (map_values){.matrix[3][3] = 1, .scale = {map->affine[0][0], -map->affine[1][1]}};
    for (int i = 0; i < 2; i++) { /* GeoTIFF counts from the first pixel's corner */
        const double *row = map->affine[i];
        v->matrix[i][0] = row[0];
        v->matrix[i][1] = row[1];
        v->matrix[i][3] = v->tie[3 + i] = row[2] - (row[0] + row[1]) / 2;
    }
    if (fabs(map->affine[0][1]) < 1e-7 * v->scale[1] &&
        fabs(map->affine[1][0]) < 1e-7 * v->scale[0]) {
        add_doubles(directory, IMF_TAG_PIXEL_SCALE, v->scale, sizeof v->scale);
        add_doubles(directory, IMF_TAG_TIE_POINT, v->tie, sizeof v->tie);
    } else {
        add_doubles(directory, IMF_TAG_TRANSFORMATION, v->matrix, sizeof v->matrix);
    }
    imf_directory_add(directory, (imf_tiff_tag){IMF_TAG_GEO_KEYS, IMF_TAG_SHORT,
                                                keys->directory_count, keys->directory});
    if (keys->double_count > 0)
        add_doubles(directory, IMF_TAG_GEO_DOUBLES, keys->doubles,
                    keys->double_count * sizeof(double));
}

static size_t row_bytes_of(const imf_raster *raster) {
    return raster->width * (raster->is_complex ? sizeof(imf_complex) : sizeof(float));
}

static void describe_page(imf_tiff_directory *page, const imf_raster *raster, size_t layer,
                          bool big) {
    const uint64_t size = row_bytes_of(raster) * raster->height;
    const imf_tag_type offset_type = big ? IMF_TAG_LONG8 : IMF_TAG_LONG;
    imf_directory_add_long(page, TIFFTAG_IMAGEWIDTH, (uint32_t)raster->width);
    imf_directory_add_long(page, TIFFTAG_IMAGELENGTH, (uint32_t)raster->height);
    imf_directory_add_long(page, TIFFTAG_ROWSPERSTRIP, (uint32_t)raster->height);
    imf_directory_add_short(page, TIFFTAG_BITSPERSAMPLE, raster->is_complex ? 64 : 32);
    imf_directory_add_short(page, TIFFTAG_SAMPLEFORMAT,
                            raster->is_complex ? SAMPLEFORMAT_COMPLEXIEEEFP : SAMPLEFORMAT_IEEEFP);
    imf_directory_add_short(page, TIFFTAG_SAMPLESPERPIXEL, 1);
    imf_directory_add_short(page, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    imf_directory_add_short(page, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    imf_directory_add_text(page, TIFFTAG_IMAGEDESCRIPTION, layer == 0 ? raster->description : NULL);
    imf_directory_add(page, (imf_tiff_tag){TIFFTAG_STRIPOFFSETS, offset_type, 1,
                                           .own.long8 = IMF_BIGTIFF_HEADER_BYTES + layer * size});
    imf_directory_add(page,
                      (imf_tiff_tag){TIFFTAG_STRIPBYTECOUNTS, offset_type, 1, .own.long8 = size});
}

/* The directories follow all the pixels, the last page's first, so that each knows the next. */
static imf_status write_directories(imf_writer *writer, const imf_raster *raster, uint64_t offset,
                                    bool big, imf_error *error) {
    imf_packed_geo_keys keys = {0};
    if (raster->map.kind != IMF_MAP_NONE)
        IMF_TRY(imf_geo_keys_pack(&raster->map, &keys, error));
    uint64_t next = 0;
    for (size_t layer = raster->layers; layer-- > 0;) {
        imf_tiff_tree tree = {.main.next = next};
        map_values values;
        describe_page(&tree.main, raster, layer, big);
        if (raster->map.kind != IMF_MAP_NONE)
            add_map(&tree.main, &raster->map, &keys, &values);
        uint8_t *bytes;
        size_t size;
        IMF_TRY(imf_tiff_tree_build(&tree, offset, big, &bytes, &size, error));
        const imf_status status = imf_writer_write_at(writer, offset, bytes, size, error);
        free(bytes);
        IMF_TRY(status);
        next = offset;
        offset += size;
    }
    uint8_t header[IMF_BIGTIFF_HEADER_BYTES] = {0};
    imf_tiff_header(header, next, big);
    return imf_writer_write_at(writer, 0, header, sizeof header, error);
}

static imf_status write_pixels(imf_writer *writer, const imf_raster *raster, imf_error *error) {
    const size_t row_bytes = row_bytes_of(raster), rows = raster->height * raster->layers;
    const size_t band_rows = IMF_DIV_UP((size_t)BAND_BYTES, row_bytes);
    char *band = malloc(band_rows * row_bytes);
    imf_status status = band ? IMF_OK : IMF_FAIL_MEMORY(error);
    for (size_t first = 0; status == IMF_OK && first < rows; first += band_rows) {
        const size_t count = IMF_MIN(band_rows, rows - first);
        for (size_t i = 0; i < count; i++) {
            const size_t y = (first + i) % raster->height;
            const size_t source = first + i - y + (raster->height - 1 - y);
            memcpy(band + i * row_bytes, (const char *)raster->data + source * row_bytes,
                   row_bytes);
        }
        status = imf_writer_write_at(writer, IMF_BIGTIFF_HEADER_BYTES + first * row_bytes, band,
                                     count * row_bytes, error);
    }
    free(band);
    return status;
}

imf_status imf_geotiff_write(const char *path, bool replace, const imf_raster *raster,
                             imf_error *error) {
    const uint64_t end =
        IMF_BIGTIFF_HEADER_BYTES + row_bytes_of(raster) * raster->height * raster->layers;
    const bool big = end + 1024 * raster->layers + strlen(raster->description) > UINT32_MAX;
    imf_writer writer;
    IMF_TRY(imf_writer_open(&writer, path, replace, error));
    imf_status status = write_pixels(&writer, raster, error);
    if (status == IMF_OK)
        status = write_directories(&writer, raster, end, big, error);
    return imf_writer_finish(&writer, status, error);
}
