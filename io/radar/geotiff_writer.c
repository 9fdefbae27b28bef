#include <stdlib.h>
#include <tiff.h>

#include "io/bulk_writer.h"
#include "io/encode/tiff_directory.h"
#include "io/radar/geotiff_keys.h"
#include "io/radar/overview.h"

enum {
    LARGEST_UNTILED = 4096 * 4096, /* pixels */
    TILE_SIDE = 512,
    FIRST_REDUCTION = 4, /* A first overview at half size would add a quarter to the writing. */
    MOST_RESOLUTIONS = 24,
    PART_BYTES = 1 << 20
};

/* The pixels at one resolution. An untiled layer is like a single tile. */
typedef struct {
    size_t width, height, tile_width, tile_height;
    uint64_t offset;
    imf_overview reducer; /* which makes it from the resolution before */
} resolution;

struct imf_geotiff_writer {
    imf_bulk_writer output;
    imf_raster raster;
    imf_packed_geo_keys keys;
    int threads;
    resolution resolutions[MOST_RESOLUTIONS];
    size_t resolution_count;
};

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

static size_t pixel_bytes(const imf_raster *raster) {
    return raster->is_complex ? sizeof(imf_complex) : sizeof(float);
}

static size_t tiles_across(const resolution *level) {
    return IMF_DIV_UP(level->width, level->tile_width);
}

static size_t tile_count(const resolution *level) {
    return tiles_across(level) * IMF_DIV_UP(level->height, level->tile_height);
}

static uint64_t tile_bytes(const imf_raster *raster, const resolution *level) {
    return level->tile_width * level->tile_height * pixel_bytes(raster);
}

/* Gives the offset at which the pixels end. Tiles start at whole pages of memory. */
static uint64_t lay_out(imf_geotiff_writer *self) {
    const imf_raster *raster = &self->raster;
    size_t width = raster->width, height = raster->height;
    if (raster->layers > 1 || width * height <= LARGEST_UNTILED ||
        IMF_MIN(width, height) < TILE_SIDE) {
        self->resolutions[self->resolution_count++] =
            (resolution){width, height, width, height, IMF_BIGTIFF_HEADER_BYTES};
        return IMF_BIGTIFF_HEADER_BYTES + raster->layers * tile_bytes(raster, self->resolutions);
    }
    uint64_t offset = 4096;
    imf_overview reducer = {0};
    for (size_t factor = FIRST_REDUCTION;; factor = 2) {
        resolution *level = &self->resolutions[self->resolution_count++];
        *level = (resolution){width, height, TILE_SIDE, TILE_SIDE, offset, reducer};
        offset += tile_count(level) * tile_bytes(raster, level);
        if (tile_count(level) == 1)
            return offset;
        reducer = (imf_overview){width, height, pixel_bytes(raster) / sizeof(float), factor};
        width = IMF_DIV_UP(width, factor);
        height = IMF_DIV_UP(height, factor);
    }
}

imf_status imf_geotiff_open(imf_geotiff_writer **writer, const char *path, bool replace,
                            const imf_raster *raster, int threads, imf_error *error) {
    imf_geotiff_writer *self = *writer = calloc(1, sizeof *self);
    if (!self)
        return IMF_FAIL_MEMORY(error);
    self->raster = *raster;
    self->threads = threads;
    if (raster->map.kind != IMF_MAP_NONE)
        IMF_TRY(imf_geo_keys_pack(&raster->map, &self->keys, error));
    return imf_bulk_writer_open(&self->output, path, replace, lay_out(self), error);
}

/* Rows that lie in one row of tiles. A part is one tile's share of them, or some of the rows of an
 * untiled layer. */
typedef struct {
    imf_geotiff_writer *writer;
    const resolution *level;
    uint64_t offset; /* of the top row, in the first tile */
    const char *top;
    size_t rows, part_rows;
} tile_row;

static imf_status write_part(const void *work, size_t part, imf_error *error) {
    const tile_row *it = work;
    const imf_raster *raster = &it->writer->raster;
    const resolution *level = it->level;
    const size_t pixel = pixel_bytes(raster), stride = level->tile_width * pixel;
    const size_t tile = part % tiles_across(level), left = tile * level->tile_width;
    const size_t skipped = part / tiles_across(level) * it->part_rows;
    const imf_file_rows rows = {it->top - skipped * level->width * pixel + left * pixel,
                                -(ptrdiff_t)(level->width * pixel),
                                IMF_MIN(level->tile_width, level->width - left) * pixel,
                                IMF_MIN(it->part_rows, it->rows - skipped), stride};
    return imf_bulk_write_rows(&it->writer->output,
                               it->offset + tile * tile_bytes(raster, level) + skipped * stride,
                               rows, error);
}

static imf_status write_rows(imf_geotiff_writer *self, const resolution *level, imf_float_rows band,
                             imf_error *error) {
    const size_t pixel = pixel_bytes(&self->raster), stride = level->tile_width * pixel;
    const uint64_t each = tile_bytes(&self->raster, level);
    for (size_t done = 0, count; done < band.rows; done += count) {
        const size_t layer = (band.first_row + done) / level->height;
        const size_t bottom = level->height - 1 - (band.first_row + done) % level->height;
        count = IMF_MIN(band.rows - done, bottom % level->tile_height + 1);
        const size_t top = bottom + 1 - count;
        const size_t first_tile =
            layer * tile_count(level) + top / level->tile_height * tiles_across(level);
        const tile_row work = {self,
                               level,
                               level->offset + first_tile * each +
                                   top % level->tile_height * stride,
                               (const char *)band.data + (done + count - 1) * level->width * pixel,
                               count,
                               IMF_DIV_UP(PART_BYTES, stride)};
        IMF_TRY(imf_bulk_write_parts(&self->output, self->threads,
                                     tiles_across(level) * IMF_DIV_UP(count, work.part_rows),
                                     write_part, &work, error));
    }
    return IMF_OK;
}

imf_status imf_geotiff_add(imf_geotiff_writer *self, size_t first_row, size_t rows,
                           const void *data, imf_error *error) {
    imf_float_rows band = {data, first_row, rows};
    for (size_t i = 0; i < self->resolution_count && band.rows > 0; i++) {
        if (i > 0)
            IMF_TRY(
                imf_overview_add(&self->resolutions[i].reducer, band, self->threads, &band, error));
        IMF_TRY(write_rows(self, &self->resolutions[i], band, error));
    }
    return IMF_OK;
}

/* A page of the file: a layer, or an overview. */
typedef struct {
    const resolution *level;
    size_t layer;
    bool big;
} page_place;

/* `table` has room for each tile's offset and size. */
static void describe_tiles(imf_tiff_directory *page, const imf_geotiff_writer *self, page_place at,
                           uint64_t *table) {
    const size_t count = tile_count(at.level);
    const uint64_t each = tile_bytes(&self->raster, at.level);
    for (size_t i = 0; i < 2 * count; i++) {
        const uint64_t value = i < count ? at.level->offset + (at.layer * count + i) * each : each;
        if (at.big)
            table[i] = value;
        else
            ((uint32_t *)table)[i] = (uint32_t)value;
    }
    const bool tiled = self->resolution_count > 1;
    const imf_tag_type type = at.big ? IMF_TAG_LONG8 : IMF_TAG_LONG;
    const void *sizes = at.big ? (void *)(table + count) : (void *)((uint32_t *)table + count);
    imf_directory_add(page, (imf_tiff_tag){tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS, type,
                                           count, table});
    imf_directory_add(page, (imf_tiff_tag){tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS,
                                           type, count, sizes});
    imf_directory_add_long(page, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
                           (uint32_t)at.level->tile_height);
    if (tiled)
        imf_directory_add_long(page, TIFFTAG_TILEWIDTH, (uint32_t)at.level->tile_width);
}

static void describe_pixels(imf_tiff_directory *page, const imf_geotiff_writer *self,
                            page_place at) {
    const imf_raster *raster = &self->raster;
    imf_directory_add_long(page, TIFFTAG_IMAGEWIDTH, (uint32_t)at.level->width);
    imf_directory_add_long(page, TIFFTAG_IMAGELENGTH, (uint32_t)at.level->height);
    imf_directory_add_short(page, TIFFTAG_BITSPERSAMPLE, raster->is_complex ? 64 : 32);
    imf_directory_add_short(page, TIFFTAG_SAMPLEFORMAT,
                            raster->is_complex ? SAMPLEFORMAT_COMPLEXIEEEFP : SAMPLEFORMAT_IEEEFP);
    imf_directory_add_short(page, TIFFTAG_SAMPLESPERPIXEL, 1);
    imf_directory_add_short(page, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    imf_directory_add_short(page, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    imf_directory_add_text(page, IMF_TAG_NO_DATA, raster->zero_is_no_data ? "0" : NULL);
    if (at.level != self->resolutions)
        imf_directory_add_long(page, TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE);
    else if (at.layer == 0)
        imf_directory_add_text(page, TIFFTAG_IMAGEDESCRIPTION, raster->description);
}

/* Writes a page's directory at `*offset`, and moves that on. */
static imf_status write_directory(imf_geotiff_writer *self, page_place at, uint64_t next,
                                  uint64_t *offset, imf_error *error) {
    uint64_t *table = calloc(2 * tile_count(at.level), sizeof *table);
    if (!table)
        return IMF_FAIL_MEMORY(error);
    imf_tiff_tree tree = {.main.next = next};
    map_values values;
    describe_pixels(&tree.main, self, at);
    describe_tiles(&tree.main, self, at, table);
    if (self->raster.map.kind != IMF_MAP_NONE && at.level == self->resolutions)
        add_map(&tree.main, &self->raster.map, &self->keys, &values);
    uint8_t *bytes = NULL;
    size_t size = 0;
    imf_status status = imf_tiff_tree_build(&tree, *offset, at.big, &bytes, &size, error);
    if (status == IMF_OK)
        status = imf_writer_write_at(&self->output.file, *offset, bytes, size, error);
    *offset += size;
    free(bytes);
    free(table);
    return status;
}

/* The directories follow all the pixels, the last page's first, so that each knows the next. */
static imf_status write_directories(imf_geotiff_writer *self, imf_error *error) {
    const imf_raster *raster = &self->raster;
    const size_t pages = raster->layers * self->resolution_count;
    uint64_t offset = self->output.size, next = 0;
    const bool big =
        offset + 1024 * pages + 16 * tile_count(self->resolutions) + strlen(raster->description) >
        UINT32_MAX;
    for (size_t page = pages; page-- > 0;) {
        const page_place at = {&self->resolutions[page % self->resolution_count],
                               page / self->resolution_count, big};
        const uint64_t start = offset;
        IMF_TRY(write_directory(self, at, next, &offset, error));
        next = start;
    }
    uint8_t header[IMF_BIGTIFF_HEADER_BYTES] = {0};
    imf_tiff_header(header, next, big);
    return imf_writer_write_at(&self->output.file, 0, header, sizeof header, error);
}

imf_status imf_geotiff_finish(imf_geotiff_writer *self, imf_status status, imf_error *error) {
    if (!self)
        return status;
    if (status == IMF_OK)
        status = write_directories(self, error);
    status = imf_bulk_writer_finish(&self->output, status, error);
    for (size_t i = 0; i < self->resolution_count; i++)
        imf_overview_free(&self->resolutions[i].reducer);
    free(self);
    return status;
}
