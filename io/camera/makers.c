#include "io/camera/makers.h"

#include <stdlib.h>

#include "io/camera/ljpeg.h"
#include "io/camera/raw_info.h"
#include "io/camera/tiff_reader.h"

typedef struct {
    const imf_libraw_storage *storage;
    const imf_file *file;
    imf_maker_format *format;
    imf_coded_frame *frame;
    imf_rect whole; /* the stored picture */
} survey;

static bool is_named(const survey *it, const char *decoder) {
    return strncmp(it->storage->decoder, decoder, sizeof it->storage->decoder) == 0;
}

static uint64_t bytes_from_data(const survey *it) {
    return it->file->size - it->storage->data_offset;
}

/* ---- Rows of equal length ---- */

static imf_status add_rows(const survey *it, const char *name, imf_coding coding, int bits,
                           int alignment, uint32_t limit, imf_error *error) {
    imf_coded_frame *frame = it->frame;
    if (it->whole.width * bits % 8 != 0)
        return IMF_OK;
    it->format->name = name;
    frame->coding = coding;
    frame->bits = bits;
    frame->row_bytes = IMF_ROUND_UP(it->whole.width * bits / 8, alignment);
    if ((uint64_t)frame->row_bytes * it->whole.height > bytes_from_data(it))
        return IMF_FAIL_CUT_SHORT(error);
    return imf_streams_add_rows(frame, it->storage->data_offset, it->whole, limit, error);
}

static imf_status add_words(const survey *it, uint32_t limit, imf_error *error) {
    const bool little_endian = it->storage->byte_order == 0x4949;
    return add_rows(it, "uncompressed",
                    little_endian ? IMF_CODING_LOW_BIT_FIRST : IMF_CODING_HIGH_BIT_FIRST, 16, 1,
                    limit, error);
}

static imf_status add_packed(const survey *it, imf_error *error) {
    enum { LOW_BIT_FIRST_FLAGS = 80 };
    const imf_libraw_storage *storage = it->storage;
    const bool low_first = storage->flags == LOW_BIT_FIRST_FLAGS && storage->bits == 12;
    if (is_named(it, "nikon_load_padded_packed_raw"))
        return add_rows(it, "packed", IMF_CODING_LOW_BIT_FIRST, 12, 16, IMF_CURVE_SIZE, error);
    if (is_named(it, "nikon_14bit_load_raw"))
        return add_rows(it, "packed", IMF_CODING_LOW_BIT_FIRST, 14, 16, IMF_CURVE_SIZE, error);
    if (!is_named(it, "packed_load_raw") || (storage->bits != 12 && storage->bits != 14) ||
        (storage->flags != 0 && !low_first))
        return IMF_OK;
    return add_rows(it, "packed", low_first ? IMF_CODING_LOW_BIT_FIRST : IMF_CODING_HIGH_BIT_FIRST,
                    (int)storage->bits, 1, IMF_CURVE_SIZE, error);
}

/* ---- Nikon ---- */

/* For 12 and 14 bits: lossy, lossy after the split, and lossless. */
static const imf_huffman_code nikon_codes[2][3] = {
    {{{0, 1, 5, 1, 1, 1, 1, 1, 1, 2}, {5, 4, 3, 6, 2, 7, 1, 0, 8, 9, 11, 10, 12}},
     {{0, 1, 5, 1, 1, 1, 1, 1, 1, 2}, {0x39, 0x5a, 0x38, 0x27, 0x16, 5, 4, 3, 2, 1, 0, 11, 12, 12}},
     {{0, 1, 4, 2, 3, 1, 2}, {5, 4, 6, 3, 7, 2, 8, 1, 9, 0, 10, 11, 12}}},
    {{{0, 1, 4, 3, 1, 1, 1, 1, 1, 2}, {5, 6, 4, 7, 8, 3, 9, 2, 1, 0, 10, 11, 12, 13, 14}},
     {{0, 1, 5, 1, 1, 1, 1, 1, 1, 1, 2},
      {8, 0x5c, 0x4b, 0x3a, 0x29, 7, 6, 5, 4, 3, 2, 1, 0, 13, 14}},
     {{0, 1, 4, 2, 2, 3, 1, 2}, {7, 6, 8, 5, 9, 4, 10, 3, 11, 12, 2, 0, 1, 13, 14}}}};

const imf_huffman_code *imf_nikon_lossless_code(void) {
    return &nikon_codes[1][2];
}

/* The table in the maker's note. */
typedef struct {
    bool lossless;
    uint16_t initial[4];
    uint32_t levels; /* that stored values may take */
    int split_row;   /* from which the code is coarser, or 0 */
} nikon_table;

static imf_status read_nikon_table(const survey *it, nikon_table *table, imf_error *error) {
    enum { LONG_PREAMBLE = 2110, SPLIT_AT = 562 };
    const imf_libraw_storage *storage = it->storage;
    uint8_t head[2 + LONG_PREAMBLE + sizeof table->initial] = {0};
    const uint64_t offset = IMF_MIN(storage->table_offset, it->file->size);
    imf_bytes bytes = imf_bytes_over(head, IMF_MIN(it->file->size - offset, sizeof head),
                                     storage->byte_order != 0x4949);
    IMF_TRY(imf_file_read(it->file, offset, head, bytes.size, error));
    const uint64_t kind = imf_bytes_uint(&bytes, 1), version = imf_bytes_uint(&bytes, 1);
    *table = (nikon_table){kind == 0x46, .levels = 1u << storage->bits};
    bytes.position += kind == 0x49 || version == 0x58 ? LONG_PREAMBLE : 0;
    for (size_t i = 0; i < IMF_COUNT(table->initial); i++)
        table->initial[i] = (uint16_t)imf_bytes_uint(&bytes, 2);
    if (kind == 0x44 && (version == 0x20 || version == 0x40)) {
        table->levels /= version == 0x40 ? 4 : 1;
        bytes.position = SPLIT_AT;
        table->split_row = (int)imf_bytes_uint(&bytes, 2);
    }
    while (table->levels > 2 &&
           storage->curve[table->levels - 2] == storage->curve[table->levels - 1])
        table->levels--;
    return bytes.overrun ? IMF_FAIL_CUT_SHORT(error) : IMF_OK;
}

/* Values past either end of the curve, which the coarser code can give, take that end's. */
static void take_nikon_curve(const survey *it) {
    uint16_t *curve = it->format->curve;
    const uint16_t *given = it->storage->curve;
    memcpy(curve, given, sizeof it->storage->curve);
    for (int i = IMF_LIBRAW_CURVE_SIZE; i <= INT16_MAX; i++)
        curve[i] = given[IMF_LIBRAW_CURVE_SIZE - 1];
    for (int i = INT16_MAX + 1; i < IMF_CURVE_SIZE; i++)
        curve[i] = given[0];
    it->frame->curves = curve;
    it->frame->curve_count = 1;
}

static imf_status add_nikon_huffman(const survey *it, imf_error *error) {
    enum { OVERSHOOT = 16 };
    const imf_libraw_storage *storage = it->storage;
    if ((storage->bits != 12 && storage->bits != 14) || it->whole.width % 2 != 0)
        return IMF_OK;
    nikon_table table;
    IMF_TRY(read_nikon_table(it, &table, error));
    const imf_huffman_code *codes = nikon_codes[storage->bits == 14];
    const int rows = it->frame->window.y + it->frame->window.height;
    it->format->name = table.lossless ? "lossless" : "lossy";
    it->frame->coding = IMF_CODING_NIKON;
    it->frame->chained = table.split_row > 0 && table.split_row < rows;
    if (storage->has_curve || it->frame->chained)
        take_nikon_curve(it);
    imf_coded_stream stream = {storage->data_offset,
                               IMF_MIN(bytes_from_data(it), 4 * (uint64_t)rows * it->whole.width),
                               it->frame->chained ? table.split_row : rows,
                               it->whole.width,
                               table.levels,
                               .block = it->whole,
                               .components = 2,
                               .predictor = 1,
                               .code_count = 1,
                               .codes = {codes[table.lossless ? 2 : 0]}};
    memcpy(stream.initial, table.initial, sizeof table.initial);
    IMF_TRY(imf_streams_add(it->frame, &stream, error));
    stream.skipped = (uint32_t)stream.rows * stream.row_samples;
    stream.rows = rows - stream.rows;
    stream.bias = OVERSHOOT;
    stream.limit += 2 * OVERSHOOT;
    stream.codes[0] = codes[1];
    return it->frame->chained ? imf_streams_add(it->frame, &stream, error) : IMF_OK;
}

static imf_status add_nikon(const survey *it, imf_error *error) {
    if (is_named(it, "nikon_load_raw"))
        return add_nikon_huffman(it, error);
    if (is_named(it, "unpacked_load_raw") && it->storage->flags == 0)
        return add_words(it, IMF_CURVE_SIZE, error);
    return add_packed(it, error);
}

/* ---- Canon ---- */

static imf_status add_canon(const survey *it, imf_error *error) {
    enum { SHIFTED_WIDTH = 3984 }; /* LibRaw moves that camera's columns by two. */
    const imf_libraw_storage *storage = it->storage;
    const int slices = storage->slices[0], slice_width = storage->slices[1];
    const bool slices_fit = slice_width > 0 && storage->slices[2] > 0 &&
                            (int64_t)slices * slice_width + storage->slices[2] == it->whole.width;
    if (!is_named(it, "lossless_jpeg_load_raw") || storage->flags != 0 || storage->has_curve ||
        it->whole.width == SHIFTED_WIDTH || (slices > 0 && !slices_fit))
        return IMF_OK;
    imf_ljpeg_header header;
    IMF_TRY(
        imf_ljpeg_read_header(it->file, storage->data_offset, bytes_from_data(it), &header, error));
    if (!header.supported ||
        imf_ljpeg_samples(&header) != (uint64_t)it->whole.width * it->whole.height)
        return IMF_OK;
    it->format->name = "lossless JPEG";
    it->frame->coding = IMF_CODING_JPEG;
    it->frame->slices = slices;
    it->frame->slice_width = slice_width;
    return imf_ljpeg_add_streams(it->frame, it->file, &header, it->whole, error);
}

/* ---- Sony ---- */

static imf_status add_sony_tile(const survey *it, imf_rect tile, double offset, double size,
                                imf_error *error) {
    if (!imf_file_holds(it->file, imf_tiff_offset(offset), imf_tiff_offset(size)))
        return IMF_FAIL_CUT_SHORT(error);
    imf_ljpeg_header header;
    IMF_TRY(imf_ljpeg_read_header(it->file, imf_tiff_offset(offset), imf_tiff_offset(size), &header,
                                  error));
    if (!header.supported || header.components != 4 || 2 * header.width != tile.width ||
        2 * header.height < tile.height)
        return IMF_FAIL_UNSUPPORTED(error, "tiles that are not a whole mosaic's");
    return imf_ljpeg_add_streams(it->frame, it->file, &header, tile, error);
}

static imf_status add_sony_tiles(const survey *it, const imf_tiff_ifd *directory,
                                 imf_error *error) {
    const int width = imf_tiff_integer(directory, IMF_TAG_TILE_WIDTH, 0);
    const int height = imf_tiff_integer(directory, IMF_TAG_TILE_HEIGHT, 0);
    IMF_TRY(imf_raw_check_size(width, height, error));
    const size_t across = IMF_DIV_UP(it->whole.width, width);
    const size_t count = across * IMF_DIV_UP(it->whole.height, height);
    if (count > it->file->size / 4)
        return IMF_FAIL_DAMAGED(error, "it has too few tiles for its size");
    double *places = calloc(2 * count, sizeof *places);
    if (!places)
        return IMF_FAIL_MEMORY(error);
    imf_tiff_numbers(directory, IMF_TAG_TILE_OFFSETS, places, count);
    imf_tiff_numbers(directory, IMF_TAG_TILE_SIZES, places + count, count);
    imf_status status = IMF_OK;
    for (size_t i = 0; status == IMF_OK && i < count; i++) {
        const int top = (int)(i / across) * height;
        const imf_rect tile = {(int)(i % across) * width, top, width,
                               IMF_MIN(height, it->whole.height - top)};
        status = add_sony_tile(it, tile, places[i], places[count + i], error);
    }
    free(places);
    return status;
}

/* Before version 0.21, LibRaw takes the tiles for one stream. */
static imf_status add_sony_lossless(const survey *it, imf_error *error) {
    imf_tiff tiff;
    imf_tiff_ifd directory;
    const bool is_tiff = imf_tiff_begin(&tiff, it->file, 0);
    for (imf_tiff_walk walk = {0}; is_tiff && imf_tiff_walk_next(&walk, &tiff, &directory);) {
        if (!imf_tiff_find(&directory, IMF_TAG_TILE_OFFSETS) ||
            imf_tiff_integer(&directory, IMF_TAG_WIDTH, 0) < it->whole.width)
            continue;
        it->format->name = "lossless JPEG";
        it->format->beyond_libraw = !is_named(it, "sony_ljpeg_load_raw");
        it->frame->coding = IMF_CODING_JPEG;
        it->frame->squares = true;
        return add_sony_tiles(it, &directory, error);
    }
    return IMF_OK;
}

static imf_status add_sony(const survey *it, float white, imf_error *error) {
    uint32_t limit = 2;
    while (limit < IMF_CURVE_SIZE && (float)limit < white)
        limit *= 2;
    if (is_named(it, "unpacked_load_raw") && it->storage->flags == 0)
        return add_words(it, limit, error);
    if (is_named(it, "sony_ljpeg_load_raw") || is_named(it, "lossless_jpeg_load_raw"))
        return add_sony_lossless(it, error);
    if (!is_named(it, "sony_arw2_load_raw") || it->whole.width % 32 != 0)
        return add_packed(it, error);
    for (int i = 0; i < 1 << 11; i++)
        it->format->curve[i] = it->storage->curve[2 * i];
    it->frame->curves = it->format->curve;
    it->frame->curve_count = 1;
    return add_rows(it, "compressed", IMF_CODING_SONY_BLOCKS, 8, 1, IMF_CURVE_SIZE, error);
}

/* ---- Any of them ---- */

static bool lies_within(imf_rect area, int width, int height) {
    return area.x >= 0 && area.y >= 0 && area.width > 0 && area.height > 0 &&
           area.x <= width - area.width && area.y <= height - area.height;
}

imf_status imf_maker_find_streams(const imf_libraw_facts *facts, const imf_file *file,
                                  imf_maker_format *format, imf_error *error) {
    const imf_libraw_storage *storage = &facts->storage;
    const survey it = {
        storage, file, format, &format->frame, {0, 0, storage->width, storage->height}};
    imf_coded_frame *frame = &format->frame;
    frame->window = (imf_rect){storage->left, storage->top, facts->info.width, facts->info.height};
    if (!storage->is_plain_bayer || storage->data_offset >= file->size ||
        (uint64_t)storage->width * storage->height > IMF_RAW_MAX_PIXELS ||
        !lies_within(frame->window, storage->width, storage->height))
        return IMF_OK;
    for (int m = 0; m < IMF_MASKS_MAX; m++)
        if (lies_within(storage->masks[m], storage->width, storage->height))
            frame->masks[frame->mask_count++] = storage->masks[m];
    const char *make = facts->info.capture.make;
    return strcmp(make, "Nikon") == 0   ? add_nikon(&it, error)
           : strcmp(make, "Canon") == 0 ? add_canon(&it, error)
           : strcmp(make, "Sony") == 0  ? add_sony(&it, facts->info.white, error)
                                        : IMF_OK;
}
