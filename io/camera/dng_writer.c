#include "io/camera/dng_writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/camera/ljpeg_writer.h"
#include "io/camera/tiff_tags.h"
#include "io/encode/tiff_directory.h"

enum { TILE = 256, DENOMINATOR = 1000000, ILLUMINANT_D65 = 21 };

typedef struct {
    imf_writer *writer;
    const imf_raw_frame *frame;
    imf_dng_storage storage;
    int bits;
    uint64_t size; /* of the file so far */
    size_t count;  /* of blocks: one strip, or the tiles */
    uint32_t *offsets, *sizes;
    void *scratch;
} dng_output;

static imf_status append(dng_output *out, const void *bytes, size_t size, imf_error *error) {
    out->size += size;
    if (out->size > UINT32_MAX)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "would be over 4 GiB; choose a smaller size");
    return imf_writer_append(out->writer, bytes, size, error);
}

static size_t pack_row(const uint16_t *row, int width, int bits, uint8_t *bytes) {
    size_t size = 0;
    uint32_t pending = 0;
    int count = 0;
    for (int x = 0; x < width; x++) {
        pending = pending << bits | row[x];
        for (count += bits; count >= 8; count -= 8)
            bytes[size++] = (uint8_t)(pending >> (count - 8));
    }
    if (count > 0)
        bytes[size++] = (uint8_t)(pending << (8 - count));
    return size;
}

static imf_status write_strip(dng_output *out, imf_error *error) {
    const imf_picture *samples = &out->frame->samples;
    for (int y = 0; y < samples->height; y++) {
        const uint16_t *row = imf_picture_row(samples, y);
        IMF_TRY(out->bits == 16
                    ? append(out, row, samples->width * sizeof *row, error)
                    : append(out, out->scratch,
                             pack_row(row, samples->width, out->bits, out->scratch), error));
    }
    return IMF_OK;
}

/* Past the edge, the last sample is repeated. */
static imf_status write_tile(dng_output *out, size_t index, imf_error *error) {
    const imf_picture *samples = &out->frame->samples;
    const int across = IMF_DIV_UP(samples->width, TILE);
    const int left = (int)(index % across) * TILE, top = (int)(index / across) * TILE;
    uint16_t *tile = out->scratch;
    for (int y = 0; y < TILE; y++) {
        const uint16_t *row = imf_picture_row(samples, IMF_MIN(top + y, samples->height - 1));
        for (int x = 0; x < TILE; x++)
            tile[y * TILE + x] = row[IMF_MIN(left + x, samples->width - 1)];
    }
    /* LibRaw misreads two components when exactly two tiles span the picture. */
    const int components = samples->width == 2 * TILE ? 1 : 2;
    uint8_t *bytes = (uint8_t *)(tile + TILE * TILE);
    return append(out, bytes,
                  imf_ljpeg_encode(tile, TILE / components, TILE, components, out->bits, bytes),
                  error);
}

static int slice_width(const imf_raw_info *info) {
    return info->width / 4 * 2;
}

/* Canon codes the left part of every row, and then the right part. */
static size_t encode_slices(const imf_raw_frame *frame, uint16_t *sliced, uint8_t *bytes) {
    const int width = frame->info.width, height = frame->info.height,
              left = slice_width(&frame->info);
    for (int y = 0; y < height; y++) {
        const uint16_t *row = imf_picture_row(&frame->samples, y);
        memcpy(sliced + (size_t)y * left, row, left * sizeof *row);
        memcpy(sliced + (size_t)height * left + (size_t)y * (width - left), row + left,
               (width - left) * sizeof *row);
    }
    return imf_ljpeg_encode(sliced, width / 2, height, 2, 14, bytes);
}

static imf_status write_as_maker(dng_output *out, imf_error *error) {
    const imf_raw_info *info = &out->frame->info;
    if (info->kind != IMF_SENSOR_BAYER || info->width % 2 != 0 ||
        IMF_MIN(info->width, info->height) < 32 || IMF_MAX(info->width, info->height) > 32000)
        return IMF_FAIL(
            error, IMF_ERROR_USAGE,
            "must be a Bayer mosaic of even width, with sides of 32 to 32000; write a DNG");
    const size_t count = (size_t)info->width * info->height;
    uint16_t *sliced = malloc(count * sizeof *sliced + imf_ljpeg_bound(count));
    if (!sliced)
        return IMF_FAIL_MEMORY(error);
    uint8_t *bytes = (uint8_t *)(sliced + count);
    const size_t size =
        out->storage == IMF_STORE_CR2
            ? encode_slices(out->frame, sliced, bytes)
            : imf_nikon_encode(out->frame->samples.data, info->width, info->height, bytes);
    const imf_status status = append(out, bytes, size, error);
    free(sliced);
    return status;
}

static void add_array(imf_tiff_directory *tags, int id, imf_tag_type type, size_t count,
                      const void *values) {
    imf_directory_add(tags, (imf_tiff_tag){(uint16_t)id, type, count, values});
}

static void add_layout(const dng_output *out, imf_tiff_directory *tags) {
    const imf_raw_info *info = &out->frame->info;
    const bool tiled = out->storage == IMF_STORE_LOSSLESS;
    imf_directory_add_long(tags, IMF_TAG_SUBFILE_TYPE, 0);
    imf_directory_add_long(tags, IMF_TAG_WIDTH, info->width);
    imf_directory_add_long(tags, IMF_TAG_HEIGHT, info->height);
    imf_directory_add_short(tags, IMF_TAG_BITS, out->bits);
    imf_directory_add_short(tags, IMF_TAG_COMPRESSION,
                            tiled ? IMF_DNG_LOSSLESS_JPEG : IMF_DNG_PLAIN);
    imf_directory_add_short(tags, IMF_TAG_CHANNELS, 1);
    imf_directory_add_short(tags, IMF_TAG_PLANAR, 1);
    imf_directory_add_short(tags, IMF_TAG_ORIENTATION, info->orientation);
    if (tiled)
        imf_directory_add_long(tags, IMF_TAG_TILE_WIDTH, TILE);
    imf_directory_add_long(tags, tiled ? IMF_TAG_TILE_HEIGHT : IMF_TAG_STRIP_ROWS,
                           tiled ? TILE : info->height);
    add_array(tags, tiled ? IMF_TAG_TILE_OFFSETS : IMF_TAG_STRIP_OFFSETS, IMF_TAG_LONG, out->count,
              out->offsets);
    add_array(tags, tiled ? IMF_TAG_TILE_SIZES : IMF_TAG_STRIP_SIZES, IMF_TAG_LONG, out->count,
              out->sizes);
}

/* What the colour tags point to. */
typedef struct {
    uint16_t pattern_size[2];
    uint8_t pattern[IMF_PATTERN_MAX * IMF_PATTERN_MAX];
    int32_t matrix[9][2], neutral[3][2];
} colour_values;

static void add_colour(const imf_raw_info *info, colour_values *values, imf_tiff_directory *tags) {
    const int count = info->pattern_width * info->pattern_height;
    *values = (colour_values){{(uint16_t)info->pattern_height, (uint16_t)info->pattern_width}};
    for (int i = 0; i < count; i++)
        values->pattern[i] = info->pattern[i / info->pattern_width][i % info->pattern_width];
    for (int i = 0; i < 9; i++) {
        const double entry = info->colour.illuminants[0].xyz_to_camera[i / 3][i % 3];
        values->matrix[i][0] = (int32_t)lround(entry * DENOMINATOR);
        values->neutral[i / 3][0] = (int32_t)lround(DENOMINATOR / info->colour.gains[i / 3]);
        values->matrix[i][1] = values->neutral[i / 3][1] = DENOMINATOR;
    }
    add_array(tags, IMF_TAG_PATTERN_SIZE, IMF_TAG_SHORT, 2, values->pattern_size);
    add_array(tags, IMF_TAG_PATTERN, IMF_TAG_BYTE, count, values->pattern);
    add_array(tags, IMF_TAG_COLOUR_MATRIX, IMF_TAG_SIGNED_RATIONAL, 9, values->matrix);
    add_array(tags, IMF_TAG_NEUTRAL, IMF_TAG_RATIONAL, 3, values->neutral);
    imf_directory_add_short(tags, IMF_TAG_ILLUMINANT, ILLUMINANT_D65);
}

static void add_maker(const dng_output *out, uint16_t slices[3], imf_tiff_tree *tree) {
    enum { OLD_JPEG = 6, NIKON_HUFFMAN = 34713, MAKER_NOTE = 37500, SLICES = 50752 };
    /* A TIFF structure with one tag: the table of a lossless code, whose predictions start at 0. */
    static const char nikon_note[] = "Nikon\0\2\20\0\0II*\0\10\0\0\0"
                                     "\1\0\226\0\7\0\16\0\0\0\32\0\0\0\0\0\0\0"
                                     "F0\0\0\0\0\0\0\0\0\0\0\0";
    const bool nikon = out->storage == IMF_STORE_NEF;
    slices[0] = 1;
    slices[1] = (uint16_t)slice_width(&out->frame->info);
    slices[2] = (uint16_t)(out->frame->info.width - slices[1]);
    imf_directory_add_text(&tree->main, IMF_TAG_MAKE, nikon ? "NIKON CORPORATION" : "Canon");
    imf_directory_add_text(&tree->main, IMF_TAG_MODEL, nikon ? "NIKON D750" : "Canon EOS 80D");
    imf_directory_add_short(&tree->main, IMF_TAG_COMPRESSION, nikon ? NIKON_HUFFMAN : OLD_JPEG);
    if (nikon)
        add_array(&tree->exif, MAKER_NOTE, IMF_TAG_UNDEFINED, sizeof nikon_note, nikon_note);
    else
        add_array(&tree->main, SLICES, IMF_TAG_SHORT, 3, slices);
}

static imf_status write_directory(dng_output *out, imf_error *error) {
    static const uint8_t version[4] = {1, 4, 0, 0};
    const imf_raw_info *info = &out->frame->info;
    imf_tiff_tree tree = {0};
    colour_values values;
    add_layout(out, &tree.main);
    imf_directory_add_short(&tree.main, IMF_TAG_PHOTOMETRIC,
                            info->colours > 1 ? IMF_PHOTOMETRIC_MOSAIC : IMF_PHOTOMETRIC_LINEAR);
    if (info->colours > 1)
        add_colour(info, &values, &tree.main);
    imf_directory_add_text(&tree.main, IMF_TAG_MAKE, info->capture.make);
    imf_directory_add_text(&tree.main, IMF_TAG_MODEL, info->capture.model);
    uint16_t slices[3];
    if (out->storage >= IMF_STORE_NEF) {
        add_maker(out, slices, &tree);
    } else {
        add_array(&tree.main, IMF_TAG_DNG_VERSION, IMF_TAG_BYTE, 4, version);
        imf_directory_add_text(&tree.main, IMF_TAG_UNIQUE_MODEL, info->capture.model);
    }
    imf_directory_add_long(&tree.main, IMF_TAG_BLACK, (uint32_t)info->black[0][0][0]);
    imf_directory_add_long(&tree.main, IMF_TAG_WHITE, (uint32_t)info->white);

    IMF_TRY(append(out, "", out->size % 2, error));
    uint8_t header[IMF_TIFF_HEADER_BYTES], *bytes;
    size_t size;
    imf_tiff_header(header, out->size, false);
    IMF_TRY(imf_tiff_tree_build(&tree, out->size, false, &bytes, &size, error));
    const imf_status status = append(out, bytes, size, error);
    free(bytes);
    IMF_TRY(status);
    return imf_writer_write_at(out->writer, 0, header, sizeof header, error);
}

static imf_status write_all(dng_output *out, imf_error *error) {
    static const uint8_t room_for_header[IMF_TIFF_HEADER_BYTES] = {0};
    IMF_TRY(append(out, room_for_header, sizeof room_for_header, error));
    for (size_t i = 0; i < out->count; i++) {
        out->offsets[i] = (uint32_t)out->size;
        IMF_TRY(out->storage >= IMF_STORE_NEF        ? write_as_maker(out, error)
                : out->storage == IMF_STORE_LOSSLESS ? write_tile(out, i, error)
                                                     : write_strip(out, error));
        out->sizes[i] = (uint32_t)out->size - out->offsets[i];
    }
    return write_directory(out, error);
}

imf_status imf_dng_write(imf_writer *writer, const imf_raw_frame *frame, imf_dng_storage storage,
                         imf_error *error) {
    const imf_raw_info *info = &frame->info;
    dng_output out = {writer, frame, storage, .count = 1};
    out.bits = storage == IMF_STORE_PLAIN ? 16 : 1 + ilogbf(info->white);
    if (storage == IMF_STORE_LOSSLESS)
        out.count = (size_t)IMF_DIV_UP(info->width, TILE) * IMF_DIV_UP(info->height, TILE);
    out.offsets = calloc(2 * out.count, sizeof *out.offsets);
    out.scratch =
        malloc(sizeof(uint16_t) * (TILE * TILE + info->width) + imf_ljpeg_bound(TILE * TILE));
    imf_status status = out.offsets && out.scratch ? IMF_OK : IMF_FAIL_MEMORY(error);
    if (status == IMF_OK) {
        out.sizes = out.offsets + out.count;
        status = write_all(&out, error);
    }
    free(out.offsets);
    free(out.scratch);
    return status;
}
