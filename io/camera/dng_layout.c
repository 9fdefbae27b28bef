/* How a DNG's samples are stored, and whether they are all there. */
#include <inttypes.h>
#include <stdlib.h>

#include "io/camera/dng.h"
#include "io/camera/ljpeg.h"
#include "io/camera/raw_info.h"

static imf_status check_compression(const imf_dng_layout *layout, imf_error *error) {
    switch (layout->compression) {
    case IMF_DNG_PLAIN:
    case IMF_DNG_DEFLATE:
    case IMF_DNG_JPEG_XL:
        return IMF_OK;
    case IMF_DNG_LOSSLESS_JPEG:
    case IMF_DNG_LOSSY_JPEG:
        return layout->floating ? IMF_FAIL_DAMAGED(error, "it claims floats in JPEG") : IMF_OK;
    case IMF_DNG_VC5:
        return IMF_FAIL_UNSUPPORTED(error, "GoPro's GPR (VC-5) compression");
    default: {
        char what[64];
        snprintf(what, sizeof what, "TIFF compression number %d", layout->compression);
        return IMF_FAIL_UNSUPPORTED(error, what);
    }
    }
}

static imf_status read_predictor(const imf_tiff_ifd *raw, imf_dng_layout *layout,
                                 imf_error *error) {
    static const int codes[2][3] = {{2, 34892, 34893}, {3, 34894, 34895}}; /* integers, floats */
    const int predictor = imf_tiff_integer(raw, IMF_TAG_PREDICTOR, 1);
    if (predictor > 1 && layout->compression == IMF_DNG_PLAIN)
        return IMF_FAIL_UNSUPPORTED(error, "a predictor on uncompressed samples");
    if (predictor == 1 || layout->compression != IMF_DNG_DEFLATE)
        return IMF_OK;
    for (int i = 0; i < 3; i++)
        if (predictor == codes[layout->floating][i] && layout->bits % 8 == 0)
            layout->predictor_step = 1 << i;
    return layout->predictor_step ? IMF_OK : IMF_FAIL_UNSUPPORTED(error, "an unknown predictor");
}

/* As Adobe's reader does, it takes more fields than there are rows or columns for one. */
static int read_fields(const imf_tiff_ifd *raw, int tag, int length) {
    const int fields = imf_tiff_integer(raw, tag, 1);
    return fields >= 1 && fields < length ? fields : 1;
}

static imf_status read_order(const imf_tiff_ifd *raw, imf_dng_layout *layout, imf_error *error) {
    enum { SEPARATE = 2, LOW_BIT_FIRST = 2 };
    const int planar = layout->channels > 1 ? imf_tiff_integer(raw, IMF_TAG_PLANAR, 1) : 1;
    double subtile[2] = {1, 1};
    imf_tiff_numbers(raw, IMF_TAG_SUBTILE_SIZE, subtile, 2);
    if (planar > SEPARATE || subtile[0] > 1 || subtile[1] > 1)
        return IMF_FAIL_UNSUPPORTED(error, "samples in sub-tiles or in an unknown order");
    if (layout->compression == IMF_DNG_PLAIN && layout->bits % 8 != 0 &&
        imf_tiff_integer(raw, IMF_TAG_FILL_ORDER, 1) == LOW_BIT_FIRST)
        return IMF_FAIL_UNSUPPORTED(error, "packed samples with the lowest bit first");
    layout->planes = planar == SEPARATE ? layout->channels : 1;
    layout->row_fields = read_fields(raw, IMF_TAG_ROW_INTERLEAVE, layout->height);
    layout->column_fields = read_fields(raw, IMF_TAG_COLUMN_INTERLEAVE, layout->width);
    return IMF_OK;
}

static bool channels_agree(const imf_tiff_ifd *raw, int tag, int channels) {
    double values[3];
    const size_t count = imf_tiff_numbers(raw, tag, values, channels);
    return count < 2 || (values[1] == values[0] && values[count - 1] == values[0]);
}

static imf_status read_sample_format(const imf_tiff_ifd *raw, imf_dng_layout *layout,
                                     imf_error *error) {
    enum { UNSIGNED = 1, FLOATING = 3 };
    const int format = imf_tiff_integer(raw, IMF_TAG_SAMPLE_FORMAT, UNSIGNED);
    const int bits = layout->bits = imf_tiff_integer(raw, IMF_TAG_BITS, 0);
    layout->channels = imf_tiff_integer(raw, IMF_TAG_CHANNELS, 1);
    layout->floating = format == FLOATING;
    layout->big_endian = raw->tiff->big_endian;
    layout->compression = imf_tiff_integer(raw, IMF_TAG_COMPRESSION, IMF_DNG_PLAIN);
    if (layout->compression == IMF_DNG_OLD_DEFLATE)
        layout->compression = IMF_DNG_DEFLATE;
    IMF_TRY(check_compression(layout, error));
    if (layout->floating ? bits != 16 && bits != 24 && bits != 32
                         : format != UNSIGNED || bits < 1 || bits > 16)
        return IMF_FAIL_UNSUPPORTED(error, "samples that are neither floats nor unsigned integers "
                                           "of up to 16 bits");
    if (layout->channels != 1 && layout->channels != 3)
        return IMF_FAIL_UNSUPPORTED(error, "neither one nor three samples a pixel");
    if (!channels_agree(raw, IMF_TAG_BITS, layout->channels) ||
        !channels_agree(raw, IMF_TAG_SAMPLE_FORMAT, layout->channels))
        return IMF_FAIL_UNSUPPORTED(error, "channels with different kinds of sample");
    IMF_TRY(read_order(raw, layout, error));
    return read_predictor(raw, layout, error);
}

static imf_status read_size(const imf_tiff_ifd *raw, imf_dng_layout *layout, imf_error *error) {
    const double width = imf_tiff_number(raw, IMF_TAG_WIDTH, 0);
    const double height = imf_tiff_number(raw, IMF_TAG_HEIGHT, 0);
    IMF_TRY(imf_raw_check_size(width, height, error));
    layout->width = (int)width;
    layout->height = (int)height;
    double area[4] = {0, 0, height, width}; /* top, left, bottom, right */
    imf_tiff_exactly(raw, IMF_TAG_ACTIVE_AREA, area, 4);
    if (area[0] < 0 || area[1] < 0 || area[2] < area[0] + 1 || area[3] < area[1] + 1 ||
        area[2] > height || area[3] > width)
        return IMF_FAIL_DAMAGED(error, "its active area lies outside the picture");
    layout->active = (imf_rect){(int)area[1], (int)area[0], (int)area[3] - (int)area[1],
                                (int)area[2] - (int)area[0]};
    return IMF_OK;
}

static imf_status read_blocks(const imf_tiff_ifd *raw, imf_dng_layout *layout, imf_error *error) {
    const bool tiled = layout->tiled = imf_tiff_find(raw, IMF_TAG_TILE_OFFSETS) != NULL;
    const int strip_rows = imf_tiff_integer(raw, IMF_TAG_STRIP_ROWS, 0);
    layout->block_width = tiled ? imf_tiff_integer(raw, IMF_TAG_TILE_WIDTH, 0) : layout->width;
    layout->block_height = tiled            ? imf_tiff_integer(raw, IMF_TAG_TILE_HEIGHT, 0)
                           : strip_rows > 0 ? IMF_MIN(strip_rows, layout->height)
                                            : layout->height;
    IMF_TRY(imf_raw_check_size(layout->block_width, layout->block_height, error));
    layout->blocks_across = IMF_DIV_UP(layout->width, layout->block_width);
    const size_t count = (size_t)layout->planes * layout->blocks_across *
                         IMF_DIV_UP(layout->height, layout->block_height);
    const int offsets = tiled ? IMF_TAG_TILE_OFFSETS : IMF_TAG_STRIP_OFFSETS;
    const int sizes = tiled ? IMF_TAG_TILE_SIZES : IMF_TAG_STRIP_SIZES;
    if (count > raw->tiff->file->size / 4 || imf_tiff_count(raw, offsets) < count ||
        imf_tiff_count(raw, sizes) < count)
        return IMF_FAIL_DAMAGED(error, "it has too few strips or tiles for its size");
    layout->offsets = calloc(2 * count, sizeof(double));
    if (!layout->offsets)
        return IMF_FAIL_MEMORY(error);
    layout->sizes = layout->offsets + count;
    layout->block_count = count;
    imf_tiff_numbers(raw, offsets, layout->offsets, count);
    imf_tiff_numbers(raw, sizes, layout->sizes, count);
    return IMF_OK;
}

/* The fewest bytes that can hold a block, so that a small file cannot claim a vast picture. */
static uint64_t least_size(const imf_dng_layout *layout, imf_rect block) {
    const uint64_t plain = imf_dng_row_bytes(layout) * block.height;
    if (layout->compression == IMF_DNG_PLAIN)
        return plain;
    if (layout->compression == IMF_DNG_LOSSLESS_JPEG)
        return plain / layout->bits; /* a bit a sample */
    if (layout->compression == IMF_DNG_JPEG_XL)
        return plain / 1000000; /* a flat group of 1024 x 1024 pixels takes a few bytes */
    return plain / 1100;        /* beyond the best ratios of deflate and of lossy JPEG */
}

static imf_status check_blocks(const imf_dng_layout *layout, const imf_file *file,
                               imf_error *error) {
    const char *kind = layout->tiled ? "tile" : "strip";
    for (size_t i = 0; i < layout->block_count; i++) {
        const uint64_t offset = imf_tiff_offset(layout->offsets[i]);
        const uint64_t size = imf_tiff_offset(layout->sizes[i]);
        if (size == 0 || offset == 0 || size < least_size(layout, imf_dng_block(layout, i)))
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "is damaged: %s %zu is missing or too short for its pixels; copy it "
                            "again from its source",
                            kind, i + 1);
        if (!imf_file_holds(file, offset, size))
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "is cut short: it has %" PRIu64
                            " bytes, but %s %zu ends at byte %" PRIu64
                            "; copy it again from its source",
                            file->size, kind, i + 1, offset + size);
    }
    return IMF_OK;
}

imf_status imf_dng_read_layout(const imf_tiff_ifd *raw, imf_dng *dng, imf_error *error) {
    imf_dng_layout *layout = &dng->layout;
    IMF_TRY(read_size(raw, layout, error));
    IMF_TRY(read_sample_format(raw, layout, error));
    IMF_TRY(read_blocks(raw, layout, error));
    IMF_TRY(check_blocks(layout, dng->file, error));
    if (layout->compression == IMF_DNG_LOSSLESS_JPEG) {
        imf_ljpeg_header header;
        IMF_TRY(imf_ljpeg_read_header(dng->file, imf_tiff_offset(layout->offsets[0]),
                                      imf_tiff_offset(layout->sizes[0]), &header, error));
        dng->needs_libraw = !header.supported;
    }
    return IMF_OK;
}
