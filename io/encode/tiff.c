/* TIFF: strips, plain or deflated after a predictor, and then the directory. A file that ends
 * beyond 4 GiB becomes a BigTIFF. */
#include <stdlib.h>
#include <string.h>

#include "io/encode/codec.h"
#include "io/encode/deflate.h"
#include "io/encode/exif.h"

enum {
    TAG_WIDTH = 256,
    TAG_HEIGHT = 257,
    TAG_BITS = 258,
    TAG_COMPRESSION = 259,
    TAG_PHOTOMETRIC = 262,
    TAG_DOCUMENT_NAME = 269,
    TAG_DESCRIPTION = 270,
    TAG_STRIP_OFFSETS = 273,
    TAG_CHANNELS = 277,
    TAG_STRIP_ROWS = 278,
    TAG_STRIP_SIZES = 279,
    TAG_PLANAR = 284,
    TAG_PREDICTOR = 317,
    TAG_SAMPLE_FORMAT = 339,
    TAG_PROFILE = 34675
};

static imf_status begin(imf_picture_file *file, imf_error *error) {
    static const uint8_t room_for_either_header[IMF_BIGTIFF_HEADER_BYTES] = {0};
    if (file->encoding.compression == IMF_COMPRESS_NONE)
        imf_writer_expect(&file->writer, (uint64_t)file->row_bytes * (uint64_t)file->format.height);
    return imf_picture_file_append(file, room_for_either_header, IMF_BIGTIFF_HEADER_BYTES, error);
}

static size_t memory_needed(const imf_picture_format *format, const imf_encoding *encoding,
                            int rows) {
    const size_t size = imf_format_row_bytes(format) * (size_t)rows;
    if (encoding->compression == IMF_COMPRESS_NONE)
        return size;
    return IMF_ROUND_UP(imf_deflate_memory(encoding->compression, size), 64) + size +
           imf_deflate_bound(size);
}

static void difference_bytes(const uint8_t *restrict row, size_t count, size_t step,
                             uint8_t *restrict target) {
    memcpy(target, row, step);
    for (size_t i = step; i < count; i++)
        target[i] = row[i] - row[i - step];
}

static void difference_words(const uint16_t *restrict row, size_t count, size_t step,
                             uint16_t *restrict target) {
    memcpy(target, row, step * sizeof *row);
    for (size_t i = step; i < count; i++)
        target[i] = row[i] - row[i - step];
}

/* For floats, a row is differenced as four planes of bytes, the most significant first. */
static void split_into_planes(const uint8_t *restrict row, size_t count, uint8_t *restrict planes) {
    for (size_t i = 0; i < count; i++)
        for (size_t plane = 0; plane < 4; plane++)
            planes[plane * count + i] = row[4 * i + 3 - plane];
}

/* `spare` has room for a row. */
static void predict_strip(const imf_picture *rows, size_t row_bytes, uint8_t *spare,
                          uint8_t *target) {
    const size_t step = (size_t)rows->channels, count = (size_t)rows->width * step;
    for (int y = 0; y < rows->height; y++, target += row_bytes) {
        const void *row = imf_picture_row(rows, y);
        if (rows->type == IMF_F32)
            split_into_planes(row, count, spare);
        if (rows->type == IMF_U16)
            difference_words(row, count, step, (void *)target);
        else
            difference_bytes(rows->type == IMF_F32 ? spare : row, row_bytes, step, target);
    }
}

static const uint8_t *contiguous(const imf_picture *rows, size_t row_bytes, uint8_t *memory) {
    if (rows->stride == row_bytes)
        return rows->data;
    for (int y = 0; y < rows->height; y++)
        memcpy(memory + (size_t)y * row_bytes, imf_picture_row(rows, y), row_bytes);
    return memory;
}

static imf_status pack(const imf_picture_file *file, const imf_strip *strip, uint8_t *memory,
                       imf_packed_strip *packed, imf_error *error) {
    (void)error;
    const imf_compression compression = file->encoding.compression;
    const size_t size = file->row_bytes * (size_t)strip->rows.height;
    if (compression == IMF_COMPRESS_NONE) {
        *packed = (imf_packed_strip){contiguous(&strip->rows, file->row_bytes, memory), size};
        return IMF_OK;
    }
    uint8_t *differences = memory + IMF_ROUND_UP(imf_deflate_memory(compression, size), 64);
    uint8_t *stream = differences + size;
    predict_strip(&strip->rows, file->row_bytes, stream, differences);
    uint8_t *next = mempcpy(stream, IMF_ZLIB_HEADER, 2);
    next += imf_deflate(compression, differences, size, true, memory, next);
    next = imf_put_big_endian(next, imf_adler32(differences, size), 4);
    *packed = (imf_packed_strip){stream, (size_t)(next - stream)};
    return IMF_OK;
}

static void add_for_each_channel(imf_tiff_directory *directory, uint16_t id, int channels,
                                 uint16_t value) {
    imf_directory_add(directory, (imf_tiff_tag){id, IMF_TAG_SHORT, (size_t)channels,
                                                .own.shorts = {value, value, value}});
}

static void describe_picture(const imf_picture_file *file, imf_tiff_directory *directory) {
    const imf_picture_format *format = &file->format;
    const bool deflated = file->encoding.compression != IMF_COMPRESS_NONE;
    imf_directory_add_long(directory, TAG_WIDTH, (uint32_t)format->width);
    imf_directory_add_long(directory, TAG_HEIGHT, (uint32_t)format->height);
    imf_directory_add_short(directory, TAG_CHANNELS, (unsigned)format->channels);
    imf_directory_add_short(directory, TAG_PHOTOMETRIC, format->channels == 3 ? 2 : 1);
    imf_directory_add_short(directory, TAG_PLANAR, 1); /* interleaved */
    add_for_each_channel(directory, TAG_BITS, format->channels, 8 * imf_sample_size(format->type));
    add_for_each_channel(directory, TAG_SAMPLE_FORMAT, format->channels,
                         format->type == IMF_F32 ? 3 : 1);
    imf_directory_add_long(directory, TAG_STRIP_ROWS, IMF_MIN(file->strip_rows, format->height));
    imf_directory_add_short(directory, TAG_COMPRESSION, deflated ? 8 : 1);
    if (deflated)
        imf_directory_add_short(directory, TAG_PREDICTOR, format->type == IMF_F32 ? 3 : 2);
    imf_directory_add_text(directory, TAG_DOCUMENT_NAME, file->encoding.fingerprint);
    imf_directory_add_text(directory, TAG_DESCRIPTION, file->encoding.description);
    if (file->profile.size > 0)
        imf_directory_add(directory, (imf_tiff_tag){TAG_PROFILE, IMF_TAG_UNDEFINED,
                                                    file->profile.size, file->profile.bytes});
    for (size_t i = 0; i < file->encoding.tag_count; i++)
        imf_directory_add(directory, file->encoding.tags[i]);
}

/* `table` has room for two 64-bit numbers a strip. */
static void locate_strips(const imf_picture_file *file, bool big, uint8_t *table,
                          imf_tiff_directory *directory) {
    const size_t count = (size_t)file->strip_count, word = big ? 8 : 4;
    for (size_t i = 0; i < count; i++) {
        const uint64_t start = file->strip_starts[i];
        const uint64_t size = (i + 1 < count ? file->strip_starts[i + 1] : file->size) - start;
        memcpy(table + i * word, &start, word);
        memcpy(table + (count + i) * word, &size, word);
    }
    const imf_tag_type type = big ? IMF_TAG_LONG8 : IMF_TAG_LONG;
    imf_directory_add(directory, (imf_tiff_tag){TAG_STRIP_OFFSETS, type, count, table});
    imf_directory_add(directory,
                      (imf_tiff_tag){TAG_STRIP_SIZES, type, count, table + count * word});
}

static imf_status end(imf_picture_file *file, imf_error *error) {
    const uint64_t offset = IMF_ROUND_UP(file->size, 2), room_for_directory = 16 << 20;
    const bool big = offset + room_for_directory > UINT32_MAX;
    uint8_t *table = calloc((size_t)file->strip_count, 16), *bytes = NULL;
    if (!table)
        return IMF_FAIL_MEMORY(error);
    imf_tiff_tree tree = {0};
    imf_exif_add(&tree, &file->format, &file->encoding);
    describe_picture(file, &tree.main);
    locate_strips(file, big, table, &tree.main);
    size_t size;
    imf_status status = imf_tiff_tree_build(&tree, offset, big, &bytes, &size, error);
    if (status == IMF_OK)
        status = imf_writer_write_at(&file->writer, offset, bytes, size, error);
    free(table);
    free(bytes);
    IMF_TRY(status);
    uint8_t header[IMF_BIGTIFF_HEADER_BYTES] = {0};
    imf_tiff_header(header, offset, big);
    return imf_writer_write_at(&file->writer, 0, header, sizeof header, error);
}

const imf_codec imf_codec_tiff = {.name = "TIFF",
                                  .deepest = IMF_F32,
                                  .most_pixels_a_side = 1 << 24,
                                  .fewest_strip_rows = 1,
                                  .memory = memory_needed,
                                  .begin = begin,
                                  .pack = pack,
                                  .end = end};
