/* PNG. Each strip is one IDAT chunk and one piece of the picture's single zlib stream. */
#include <isa-l/crc.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "io/encode/codec.h"
#include "io/encode/deflate.h"
#include "io/encode/exif.h"
#include "io/encode/png_filter.h"

enum {
    CHUNK_HEAD = 8, /* length and type */
    CHUNK_FRAME = 12,
    ROWS_A_CHOICE = 16 /* `fast` keeps a filter for this many rows */
};

/* Completes the chunk whose `size` bytes of data are in place. Returns its whole length. */
static size_t frame_chunk(uint8_t *chunk, const char *type, size_t size) {
    memcpy(imf_put_big_endian(chunk, (uint32_t)size, 4), type, 4);
    imf_put_big_endian(chunk + CHUNK_HEAD + size, crc32_gzip_refl(0, chunk + 4, size + 4), 4);
    return size + CHUNK_FRAME;
}

static size_t put_chunk(uint8_t *chunk, const char *type, const void *data, size_t size) {
    memcpy(chunk + CHUNK_HEAD, data, size);
    return frame_chunk(chunk, type, size);
}

static size_t put_header(uint8_t *chunk, const imf_picture_format *format) {
    uint8_t header[13] = {[8] = format->type == IMF_U16 ? 16 : 8, format->channels == 3 ? 2 : 0};
    imf_put_big_endian(imf_put_big_endian(header, format->width, 4), format->height, 4);
    return put_chunk(chunk, "IHDR", header, sizeof header);
}

static size_t put_profile(uint8_t *chunk, const imf_icc_profile *profile) {
    static const char start[] = "ICC profile\0\0" IMF_ZLIB_HEADER; /* name, method, stream */
    uint8_t *next = mempcpy(chunk + CHUNK_HEAD, start, sizeof start - 1);
    next += imf_deflate(IMF_COMPRESS_NONE, profile->bytes, profile->size, true, NULL, next);
    next = imf_put_big_endian(next, imf_adler32(profile->bytes, profile->size), 4);
    return frame_chunk(chunk, "iCCP", (size_t)(next - chunk) - CHUNK_HEAD);
}

static size_t put_text(uint8_t *chunk, const char *keyword, const char *text) {
    static const char form[5] = {0}; /* ends the keyword; not compressed, in no named language */
    uint8_t *next = mempcpy(chunk + CHUNK_HEAD, keyword, strlen(keyword));
    next = mempcpy(mempcpy(next, form, sizeof form), text, strlen(text));
    return frame_chunk(chunk, "iTXt", (size_t)(next - chunk) - CHUNK_HEAD);
}

/* The chunk is private, and so picture viewers pass over it. */
static size_t put_fingerprint(uint8_t *chunk, const char *text) {
    return text ? put_chunk(chunk, "imFp", text, strlen(text)) : 0;
}

static imf_status append_head(imf_picture_file *file, const uint8_t *exif, size_t exif_size,
                              imf_error *error) {
    static const uint8_t signature[] = {0x89, 'P', 'N', 'G', '\r', '\n', 0x1A, '\n'};
    const char *description = file->encoding.description, *xmp = imf_encoding_xmp(&file->encoding);
    uint8_t *head = malloc(512 + file->profile.size + exif_size +
                           (description ? strlen(description) : 0) + (xmp ? strlen(xmp) : 0));
    if (!head)
        return IMF_FAIL_MEMORY(error);
    uint8_t *next = mempcpy(head, signature, sizeof signature);
    next += put_header(next, &file->format);
    next += put_fingerprint(next, file->encoding.fingerprint);
    if (file->profile.size > 0)
        next += put_profile(next, &file->profile);
    if (exif)
        next += put_chunk(next, "eXIf", exif, exif_size);
    if (description)
        next += put_text(next, "Description", description);
    if (xmp)
        next += put_text(next, "XML:com.adobe.xmp", xmp);
    const imf_status status = imf_picture_file_append(file, head, (size_t)(next - head), error);
    free(head);
    return status;
}

static imf_status begin(imf_picture_file *file, imf_error *error) {
    uint8_t *exif;
    size_t exif_size;
    IMF_TRY(imf_exif_build(&file->format, &file->encoding, &exif, &exif_size, error));
    const imf_status status = append_head(file, exif, exif_size, error);
    free(exif);
    file->checksum = 1; /* the Adler-32 of nothing */
    return status;
}

/* The parts of a thread's memory, after the compressor's own. */
typedef struct {
    size_t zeros, filtered, chunk, end;
} layout;

static layout lay_out(const imf_picture_format *format, const imf_encoding *encoding, int rows) {
    const size_t row_bytes = imf_format_row_bytes(format), size = (row_bytes + 1) * (size_t)rows;
    layout parts = {.zeros = imf_deflate_memory(encoding->compression, size)};
    parts.filtered = parts.zeros + row_bytes;
    parts.chunk = parts.filtered + size;
    parts.end = parts.chunk + imf_deflate_bound(size);
    return parts;
}

static size_t memory_needed(const imf_picture_format *format, const imf_encoding *encoding,
                            int rows) {
    return lay_out(format, encoding, rows).end;
}

static void swap_byte_pairs(uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i += 2) {
        uint16_t pair;
        memcpy(&pair, bytes + i, 2);
        pair = (uint16_t)(pair << 8 | pair >> 8);
        memcpy(bytes + i, &pair, 2);
    }
}

/* A filter pairs bytes that are a whole pixel apart, so they may be put in order afterwards. */
static void filter_strip(const imf_picture_file *file, const imf_picture *rows,
                         const uint8_t *above, uint8_t *target) {
    const imf_compression compression = file->encoding.compression;
    imf_png_row row = {NULL, above, file->row_bytes, file->row_bytes / (size_t)rows->width};
    imf_png_filter filter = IMF_FILTER_NONE;
    for (int y = 0; y < rows->height; y++, row.above = row.bytes, target += 1 + row.size) {
        row.bytes = imf_picture_row(rows, y);
        /* The picture's first row, with nothing above it, is unlike the rest. */
        const bool due = y % ROWS_A_CHOICE == 0 || (y == 1 && filter <= IMF_FILTER_SUB);
        if (compression == IMF_COMPRESS_SMALL || (compression == IMF_COMPRESS_FAST && due))
            filter = imf_png_choose_filter(&row, compression == IMF_COMPRESS_SMALL, target + 1);
        target[0] = (uint8_t)filter;
        imf_png_filter_row(filter, &row, target + 1);
        if (rows->type == IMF_U16)
            swap_byte_pairs(target + 1, row.size);
    }
}

static size_t filtered_size(const imf_picture_file *file, const imf_strip *strip) {
    return (file->row_bytes + 1) * (size_t)strip->rows.height;
}

static imf_packed_strip frame(const imf_picture_file *file, int index, imf_compressed_strip strip) {
    (void)file;
    const size_t header = index == 0 ? sizeof IMF_ZLIB_HEADER - 1 : 0;
    uint8_t *chunk = strip.bytes - header - CHUNK_HEAD;
    memcpy(chunk + CHUNK_HEAD, IMF_ZLIB_HEADER, header);
    return (imf_packed_strip){chunk, frame_chunk(chunk, "IDAT", header + strip.size),
                              strip.checksum};
}

static imf_status pack(const imf_picture_file *file, const imf_strip *strip, uint8_t *memory,
                       imf_packed_strip *packed, imf_error *error) {
    (void)error;
    const layout parts = lay_out(&file->format, &file->encoding, strip->rows.height);
    const size_t size = filtered_size(file, strip);
    uint8_t *filtered = memory + parts.filtered, *blocks = memory + parts.chunk + IMF_STRIP_MARGIN;
    const uint8_t *above =
        strip->row_above ? strip->row_above : memset(memory + parts.zeros, 0, file->row_bytes);
    filter_strip(file, &strip->rows, above, filtered);
    const size_t length = imf_deflate(file->encoding.compression, filtered, size,
                                      strip->index == file->strip_count - 1, memory, blocks);
    *packed = frame(file, strip->index,
                    (imf_compressed_strip){blocks, length, imf_adler32(filtered, size)});
    return IMF_OK;
}

static void appended(imf_picture_file *file, const imf_strip *strip,
                     const imf_packed_strip *packed) {
    file->checksum = (uint32_t)adler32_combine(file->checksum, packed->checksum,
                                               (z_off_t)filtered_size(file, strip));
}

static imf_status end(imf_picture_file *file, imf_error *error) {
    uint8_t tail[2 * CHUNK_FRAME + 4];
    imf_put_big_endian(tail + CHUNK_HEAD, file->checksum, 4);
    frame_chunk(tail + frame_chunk(tail, "IDAT", 4), "IEND", 0);
    return imf_picture_file_append(file, tail, sizeof tail, error);
}

const imf_codec imf_codec_png = {.name = "PNG",
                                 .deepest = IMF_U16,
                                 .most_pixels_a_side = 1 << 24,
                                 .fewest_strip_rows = 1,
                                 .memory = memory_needed,
                                 .begin = begin,
                                 .pack = pack,
                                 .frame = frame,
                                 .appended = appended,
                                 .end = end};
