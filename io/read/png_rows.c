#include "io/read/png_rows.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "io/read/formats.h"

enum { INPUT_BYTES = 1 << 17, BATCH_BYTES = 1 << 18, SLACK = 16 };
enum { FILTER_NONE, FILTER_SUB, FILTER_UP, FILTER_AVERAGE, FILTER_PAETH };

/* The data of consecutive IDAT chunks, as one inflated stream. */
typedef struct {
    const imf_file *file;
    uint64_t position;
    uint32_t left, crc; /* of the current chunk */
    struct inflate_state inflater;
    uint8_t input[INPUT_BYTES];
} idat_stream;

static imf_status take(idat_stream *stream, void *target, size_t size, imf_error *error) {
    stream->position += size;
    return imf_file_read(stream->file, stream->position - size, target, size, error);
}

static imf_status take_word(idat_stream *stream, uint32_t *word, imf_error *error) {
    uint8_t stored[4];
    IMF_TRY(take(stream, stored, sizeof stored, error));
    imf_bytes bytes = imf_bytes_over(stored, sizeof stored, true);
    *word = (uint32_t)imf_bytes_uint(&bytes, sizeof stored);
    return IMF_OK;
}

static imf_status refill(idat_stream *stream, imf_error *error) {
    if (stream->left == 0) {
        uint8_t type[4];
        IMF_TRY(take_word(stream, &stream->left, error));
        IMF_TRY(take(stream, type, sizeof type, error));
        if (memcmp(type, "IDAT", sizeof type) != 0)
            return IMF_FAIL_DAMAGED(error, "PNG", "its pixels end early");
        stream->crc = crc32_gzip_refl(0, type, sizeof type);
    }
    const uint32_t size = IMF_MIN(stream->left, (uint32_t)INPUT_BYTES);
    IMF_TRY(take(stream, stream->input, size, error));
    stream->crc = crc32_gzip_refl(stream->crc, stream->input, size);
    stream->inflater.next_in = stream->input;
    stream->inflater.avail_in = size;
    stream->left -= size;
    uint32_t stored = stream->crc;
    if (stream->left == 0)
        IMF_TRY(take_word(stream, &stored, error));
    return stored == stream->crc ? IMF_OK : IMF_FAIL_DAMAGED(error, "PNG", "a checksum is wrong");
}

/* Stops when `size` bytes are there or the stream has ended; avail_out then tells which. */
static imf_status inflate_into(idat_stream *stream, uint8_t *target, size_t size,
                               imf_error *error) {
    struct inflate_state *inflater = &stream->inflater;
    inflater->next_out = target;
    inflater->avail_out = (uint32_t)size;
    for (;;) {
        const uint32_t input_before = inflater->avail_in, room_before = inflater->avail_out;
        if (isal_inflate(inflater) != ISAL_DECOMP_OK)
            break;
        if (inflater->avail_out == 0 || inflater->block_state == ISAL_BLOCK_FINISH)
            return IMF_OK;
        if (inflater->avail_in == 0)
            IMF_TRY(refill(stream, error));
        else if (inflater->avail_in == input_before && inflater->avail_out == room_before)
            break;
    }
    return IMF_FAIL_DAMAGED(error, "PNG", "its compressed pixels are corrupt");
}

/* The bytes of one pixel, of which there are at most eight. The other lanes hold nonsense. */
typedef int16_t lanes __attribute__((vector_size(16)));
typedef uint8_t packed __attribute__((vector_size(8)));

IMF_INLINE lanes load_pixel(const uint8_t *source) {
#ifdef __SSE2__
    return (lanes)_mm_unpacklo_epi8(_mm_loadl_epi64((const void *)source), _mm_setzero_si128());
#else
    packed bytes;
    memcpy(&bytes, source, sizeof bytes);
    return __builtin_convertvector(bytes, lanes);
#endif
}

IMF_INLINE void store_pixel(uint8_t *target, lanes pixel) {
    const packed bytes = __builtin_convertvector(pixel, packed);
    memcpy(target, &bytes, sizeof bytes);
}

/* Of left, above and corner, the nearest to left + above - corner. That is the corner between two
 * bounds, and otherwise the larger or the smaller of the other two. */
IMF_INLINE lanes paeth(lanes left, lanes above, lanes corner) {
#ifdef __SSE2__
    const lanes low = (lanes)_mm_min_epi16((__m128i)left, (__m128i)above);
#else
    const lanes low = above + ((left - above) & (left < above));
#endif
    const lanes high = left + above - low;
    const lanes bound = corner + corner + corner - above - left;
    const lanes not_high = bound > low, not_low = high > bound;
    const lanes low_or_corner = (not_low & corner) | (~not_low & low);
    return (not_high & low_or_corner) | (~not_high & high);
}

/* Each pixel needs the one before it, so the lanes run across a pixel's bytes. */
IMF_INLINE void undo_chained(int filter, const uint8_t *source, const uint8_t *prior, uint8_t *row,
                             size_t size, size_t step) {
    lanes left = {0}, corner = {0};
    for (size_t i = 0; i < size; i += step) {
        const lanes above = load_pixel(prior + i);
        const lanes predicted = filter == FILTER_SUB       ? left
                                : filter == FILTER_AVERAGE ? (left + above) >> 1
                                                           : paeth(left, above, corner);
        left = (load_pixel(source + i) + predicted) & 255;
        store_pixel(row + i, left);
        corner = above;
    }
}

/* All three rows have SLACK bytes after them. */
static bool undo_filter(int filter, const uint8_t *restrict source, const uint8_t *restrict prior,
                        uint8_t *restrict row, size_t size, size_t step) {
    if (filter == FILTER_NONE)
        memcpy(row, source, size);
    else if (filter == FILTER_SUB)
        undo_chained(FILTER_SUB, source, prior, row, size, step);
    else if (filter == FILTER_AVERAGE)
        undo_chained(FILTER_AVERAGE, source, prior, row, size, step);
    else if (filter == FILTER_PAETH)
        undo_chained(FILTER_PAETH, source, prior, row, size, step);
    else
        for (size_t i = 0; i < size; i++)
            row[i] = (uint8_t)(source[i] + prior[i]);
    return filter <= FILTER_PAETH;
}

/* `scratch` holds two zeroed rows and then a batch of filtered ones, each with its slack. */
static imf_status decode(idat_stream *stream, uint8_t *scratch, size_t batch_rows,
                         const imf_picture *picture, imf_error *error) {
    const size_t size = picture->stride, step = size / (size_t)picture->width;
    uint8_t *const rows[2] = {scratch, scratch + size + SLACK}, *batch = rows[1] + size + SLACK;
    for (size_t y = 0; y < (size_t)picture->height; y++) {
        if (y % batch_rows == 0) {
            const size_t count = IMF_MIN(batch_rows, (size_t)picture->height - y);
            IMF_TRY(inflate_into(stream, batch, count * (size + 1), error));
            if (stream->inflater.avail_out > 0)
                return IMF_FAIL_DAMAGED(error, "PNG", "its pixels end early");
        }
        const uint8_t *source = batch + y % batch_rows * (size + 1);
        if (!undo_filter(source[0], source + 1, rows[1 - y % 2], rows[y % 2], size, step))
            return IMF_FAIL_DAMAGED(error, "PNG", "a row has an unknown filter");
        if (picture->type == IMF_U16)
            imf_samples_from_big_endian(imf_picture_row(picture, (int)y), rows[y % 2], size / 2);
        else
            memcpy(imf_picture_row(picture, (int)y), rows[y % 2], size);
    }
    return inflate_into(stream, batch, batch_rows * (size + 1), error); /* to the last checksum */
}

imf_status imf_png_read_rows(const imf_file *file, uint64_t offset, const imf_picture *picture,
                             imf_error *error) {
    const size_t batch_rows = IMF_MIN(BATCH_BYTES / picture->stride + 1, (size_t)picture->height);
    idat_stream *stream = malloc(sizeof *stream);
    uint8_t *scratch = calloc(batch_rows + 2, picture->stride + SLACK + 1);
    imf_status status;
    if (stream && scratch) {
        stream->file = file;
        stream->position = offset;
        stream->left = 0;
        isal_inflate_init(&stream->inflater);
        stream->inflater.crc_flag = ISAL_ZLIB;
        status = refill(stream, error);
        if (status == IMF_OK)
            status = decode(stream, scratch, batch_rows, picture, error);
    } else {
        status = IMF_FAIL_MEMORY(error);
    }
    free(stream);
    free(scratch);
    return status;
}
