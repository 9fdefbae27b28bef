#include "io/encode/picture_writer.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/encode/codec.h"

/* A strip this large compresses about as well as a whole picture, and stays in a core's cache. */
enum { STRIP_BYTES = 256 << 10, MOST_STRIP_ROWS = 2048 };

struct imf_picture_writer {
    imf_picture_file file;
    const imf_codec *codec;
    int threads;
    uint8_t *memory; /* `memory_each` bytes for each thread */
    size_t memory_each;
    int rows_added, strips_done;
    imf_picture held;   /* the first rows of a strip that a later band completes */
    uint8_t *row_above; /* the last row of the last strip done */
};

static const imf_codec *codec_of(imf_file_format format) {
    return format == IMF_FORMAT_PNG    ? &imf_codec_png
           : format == IMF_FORMAT_TIFF ? &imf_codec_tiff
                                       : &imf_codec_jpeg;
}

int imf_picture_strip_rows(const imf_picture_format *format, const imf_encoding *encoding) {
    if (encoding->strip_rows > 0)
        return encoding->strip_rows;
    int rows = codec_of(encoding->format)->fewest_strip_rows;
    while (rows < MOST_STRIP_ROWS && (size_t)rows * imf_format_row_bytes(format) < STRIP_BYTES)
        rows *= 2;
    return rows;
}

size_t imf_picture_writer_memory(const imf_picture_format *format, const imf_encoding *encoding) {
    const int rows = IMF_MIN(imf_picture_strip_rows(format, encoding), format->height);
    return IMF_ROUND_UP(codec_of(encoding->format)->memory(format, encoding, rows), 64);
}

static void count_disk_time(const imf_encoding *encoding, double start_s) {
    if (encoding->disk_ms)
        *encoding->disk_ms += (omp_get_wtime() - start_s) * 1e3;
}

imf_status imf_picture_file_append(imf_picture_file *file, const void *bytes, size_t size,
                                   imf_error *error) {
    const double start_s = omp_get_wtime();
    const imf_status status = imf_writer_append(&file->writer, bytes, size, error);
    file->size += size;
    count_disk_time(&file->encoding, start_s);
    return status;
}

static imf_status check_format(const imf_codec *codec, const imf_picture_format *format,
                               imf_error *error) {
    if (format->type > codec->deepest || (format->channels != 1 && format->channels != 3))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "would have %d channels of %d bits, which imform does not write as %s; "
                        "TIFF takes 1 or 3 of any depth",
                        format->channels, 8 * (int)imf_sample_size(format->type), codec->name);
    if (IMF_MIN(format->width, format->height) < 1 ||
        IMF_MAX(format->width, format->height) > codec->most_pixels_a_side)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "would have %d x %d pixels, but %s takes 1 to %d a side; choose another "
                        "format or size",
                        format->width, format->height, codec->name, codec->most_pixels_a_side);
    return IMF_OK;
}

static imf_status start(imf_picture_writer *writer, const char *path, imf_error *error) {
    imf_picture_file *file = &writer->file;
    const imf_picture_format *format = &file->format;
    file->row_bytes = imf_format_row_bytes(format);
    file->strip_rows = imf_picture_strip_rows(format, &file->encoding);
    file->strip_count = IMF_DIV_UP(format->height, file->strip_rows);
    const bool only_copies =
        file->encoding.format == IMF_FORMAT_TIFF && file->encoding.compression == IMF_COMPRESS_NONE;
    writer->threads = only_copies ? 1 : IMF_CLAMP(file->encoding.threads, 1, file->strip_count);
    writer->memory_each =
        file->encoding.strip_rows > 0 ? 0 : imf_picture_writer_memory(format, &file->encoding);
    writer->memory = imf_host_alloc((size_t)writer->threads, writer->memory_each);
    writer->held =
        (imf_picture){NULL, format->width, 0, format->channels, format->type, file->row_bytes};
    writer->row_above = malloc(file->row_bytes);
    file->strip_starts = calloc((size_t)file->strip_count, sizeof *file->strip_starts);
    if (!writer->memory || !writer->row_above || !file->strip_starts)
        return IMF_FAIL_MEMORY(error);
    IMF_TRY(imf_icc_build(format, &file->profile, error));
    const double start_s = omp_get_wtime();
    file->writer.descriptor = file->encoding.descriptor;
    if (path)
        IMF_TRY(imf_writer_open(&file->writer, path, file->encoding.replace, error));
    count_disk_time(&file->encoding, start_s);
    return writer->codec->begin(file, error);
}

imf_status imf_picture_writer_open(imf_picture_writer **writer, const char *path,
                                   const imf_picture_format *format, const imf_encoding *encoding,
                                   imf_error *error) {
    *writer = NULL;
    const imf_codec *codec = codec_of(encoding->format);
    IMF_TRY(check_format(codec, format, error));
    imf_picture_writer *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return IMF_FAIL_MEMORY(error);
    *fresh = (imf_picture_writer){.file = {*format, *encoding}, .codec = codec};
    const imf_status status = start(fresh, path, error);
    if (status == IMF_OK)
        *writer = fresh;
    else
        (void)imf_picture_writer_finish(fresh, status, error);
    return status;
}

static imf_picture rows_of(const imf_picture *picture, int first, int count) {
    imf_picture part = *picture;
    part.data = imf_picture_row(picture, first);
    part.height = count;
    return part;
}

/* Strip `number` of those in `rows`. */
static imf_strip strip_of(const imf_picture_writer *writer, const imf_picture *rows, int number) {
    const int height = writer->file.strip_rows, first = number * height;
    const uint8_t *above = writer->strips_done > 0 ? writer->row_above : NULL;
    return (imf_strip){writer->strips_done + number,
                       rows_of(rows, first, IMF_MIN(height, rows->height - first)),
                       number > 0 ? imf_picture_row(rows, first - 1) : above};
}

static imf_status append_strip(imf_picture_writer *writer, const imf_strip *strip,
                               const imf_packed_strip *packed, imf_error *error) {
    imf_picture_file *file = &writer->file;
    file->strip_starts[strip->index] = file->size;
    IMF_TRY(imf_picture_file_append(file, packed->bytes, packed->size, error));
    if (writer->codec->appended)
        writer->codec->appended(file, strip, packed);
    return IMF_OK;
}

/* `rows` start a strip, and end one. */
static imf_status write_strips(imf_picture_writer *writer, const imf_picture *rows,
                               imf_error *error) {
    const int count = IMF_DIV_UP(rows->height, writer->file.strip_rows);
    imf_status status = IMF_OK;
#pragma omp parallel for ordered schedule(dynamic) num_threads(writer -> threads) if (count > 1)
    for (int number = 0; number < count; number++) {
        const imf_strip strip = strip_of(writer, rows, number);
        uint8_t *memory = writer->memory + (size_t)omp_get_thread_num() * writer->memory_each;
        imf_packed_strip packed;
        imf_error cause;
        const imf_status made = writer->codec->pack(&writer->file, &strip, memory, &packed, &cause);
#pragma omp ordered
        if (status == IMF_OK)
            status = made == IMF_OK ? append_strip(writer, &strip, &packed, error)
                                    : IMF_FAIL(error, made, "%s", cause.message);
    }
    writer->strips_done += count;
    memcpy(writer->row_above, imf_picture_row(rows, rows->height - 1), writer->file.row_bytes);
    return status;
}

/* Keeps rows that do not make a whole strip, and writes the strip once they do. */
static imf_status hold(imf_picture_writer *writer, const imf_picture *rows, bool ends_picture,
                       imf_error *error) {
    imf_picture *held = &writer->held;
    if (!held->data)
        held->data = imf_host_alloc((size_t)writer->file.strip_rows, held->stride);
    if (!held->data)
        return IMF_FAIL_MEMORY(error);
    for (int y = 0; y < rows->height; y++)
        memcpy(imf_picture_row(held, held->height++), imf_picture_row(rows, y), held->stride);
    if (held->height < writer->file.strip_rows && !ends_picture)
        return IMF_OK;
    const imf_status status = write_strips(writer, held, error);
    held->height = 0;
    return status;
}

imf_status imf_picture_writer_add(imf_picture_writer *writer, const imf_picture *band,
                                  imf_error *error) {
    const imf_picture_format *format = &writer->file.format;
    const int strip_rows = writer->file.strip_rows;
    if (band->width != format->width || band->channels != format->channels ||
        band->type != format->type || band->height > format->height - writer->rows_added)
        return IMF_FAIL(error, IMF_ERROR_USAGE, "was given rows that do not fit its picture");
    for (int first = 0, count; first < band->height; first += count) {
        const int given = band->height - first, missing = format->height - writer->rows_added;
        const int whole = given == missing ? given : given & -strip_rows;
        const bool direct = writer->held.height == 0 && whole > 0;
        count = direct ? whole : IMF_MIN(given, strip_rows - writer->held.height);
        const imf_picture rows = rows_of(band, first, count);
        IMF_TRY(direct ? write_strips(writer, &rows, error)
                       : hold(writer, &rows, count == missing, error));
        writer->rows_added += count;
    }
    return IMF_OK;
}

imf_status imf_picture_writer_add_compressed(imf_picture_writer *writer, imf_compressed_strip strip,
                                             imf_error *error) {
    const imf_picture_file *file = &writer->file;
    const imf_strip place = {
        writer->strips_done++,
        .rows.height = IMF_MIN(file->strip_rows, file->format.height - writer->rows_added)};
    const imf_packed_strip packed = writer->codec->frame(file, place.index, strip);
    writer->rows_added += place.rows.height;
    return append_strip(writer, &place, &packed, error);
}

imf_status imf_picture_writer_finish(imf_picture_writer *writer, imf_status status,
                                     imf_error *error) {
    if (!writer)
        return status;
    imf_picture_file *file = &writer->file;
    if (status == IMF_OK && writer->rows_added < file->format.height)
        status = IMF_FAIL(error, IMF_ERROR_USAGE, "was given only %d of its %d rows",
                          writer->rows_added, file->format.height);
    if (status == IMF_OK && writer->codec->end)
        status = writer->codec->end(file, error);
    const double start_s = omp_get_wtime();
    status = imf_writer_finish(&file->writer, status, error);
    count_disk_time(&file->encoding, start_s);
    free(file->strip_starts);
    free(writer->memory);
    free(writer->held.data);
    free(writer->row_above);
    free(writer);
    return status;
}

imf_status imf_picture_write(const char *path, const imf_picture *picture,
                             const imf_picture_format *format, const imf_encoding *encoding,
                             imf_error *error) {
    imf_picture_writer *writer;
    IMF_TRY(imf_picture_writer_open(&writer, path, format, encoding, error));
    return imf_picture_writer_finish(writer, imf_picture_writer_add(writer, picture, error), error);
}
