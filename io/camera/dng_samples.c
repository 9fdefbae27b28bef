/* Decodes any DNG's blocks, row by row, into the caller's buffer. The usual kinds have a faster
 * way, through dng_streams.h. */
#include <stdlib.h>
#include <zlib.h>

#include "io/camera/dng_jpeg_xl.h"
#include "io/camera/dng_streams.h"
#include "io/camera/ljpeg.h"
#include "io/camera/raw_info.h"
#include "io/camera/unpack.h"
#include "io/read/picture_reader.h"

enum { BAND_BYTES = 256 << 10 }; /* of uncompressed data read at once: it stays in the cache */

/* What one thread decodes at a time: a block, or a band of an uncompressed one. */
typedef struct {
    const imf_dng *dng;
    const imf_picture *target;
    imf_rect place; /* in the stored picture */
    uint64_t offset, size;
    int plane;
    int threads; /* that its decoder may use */
} piece;

static size_t row_samples(const piece *p) {
    return (size_t)p->place.width * imf_dng_block_channels(&p->dng->layout);
}

/* ---- From stored samples to the frame's ---- */

/* The part of a run of samples that lies in the active area. */
typedef struct {
    size_t skipped, count;
    size_t first; /* in the frame's row */
    void *row;
} active_run;

/* The run starts at sample `start` of the piece's row `y`. */
static active_run clip_run(const piece *p, int y, size_t start, size_t count) {
    const imf_rect active = p->dng->layout.active;
    const ptrdiff_t channels = p->target->channels;
    const ptrdiff_t begin = (p->place.x - active.x) * channels + (ptrdiff_t)start;
    const ptrdiff_t first = IMF_MAX(begin, 0);
    const ptrdiff_t end = IMF_MIN(begin + (ptrdiff_t)count, active.width * channels);
    y += p->place.y - active.y;
    if (y < 0 || y >= active.height || end <= first)
        return (active_run){0};
    return (active_run){first - begin, end - first, first, imf_picture_row(p->target, y)};
}

static void store_integers(const piece *p, int y, size_t start, const uint16_t *values,
                           size_t count) {
    if (imf_dng_is_scattered(&p->dng->layout)) {
        const imf_dng_run scattered = {p->plane, p->place.x, p->place.y + y, start, count, values};
        imf_dng_scatter(p->dng, &scattered, p->target);
        return;
    }
    const active_run run = clip_run(p, y, start, count);
    if (run.count == 0)
        return;
    uint16_t *const *tables = p->dng->levels.tables;
    const size_t channels = p->target->channels;
    values += run.skipped;
    if (p->target->type == IMF_F32) {
        float *out = (float *)run.row + run.first;
        for (size_t i = 0; i < run.count; i++)
            out[i] = tables[0] ? tables[0][values[i]] : values[i];
        return;
    }
    uint16_t *out = (uint16_t *)run.row + run.first;
    if (!tables[0])
        memcpy(out, values, run.count * sizeof *out);
    for (size_t c = 0; tables[0] && c < channels; c++) {
        const uint16_t *table = tables[(run.first + c) % channels];
        for (size_t i = c; i < run.count; i += channels)
            out[i] = table[values[i]];
    }
}

/* The steps are those of imf_unpack_floats. */
static void store_floats(const piece *p, int y, const uint8_t *bytes, bool big_endian,
                         size_t sample_step, size_t byte_step) {
    const int bits = p->dng->layout.bits;
    const size_t count = row_samples(p);
    if (!imf_dng_is_scattered(&p->dng->layout)) {
        const active_run run = clip_run(p, y, 0, count);
        if (run.count > 0)
            imf_unpack_floats(bytes + run.skipped * sample_step, bits, big_endian, sample_step,
                              byte_step, (float *)run.row + run.first, run.count);
        return;
    }
    float batch[256];
    imf_dng_run run = {p->plane, p->place.x, p->place.y + y, .floats = batch};
    for (; run.start < count; run.start += run.count) {
        run.count = IMF_MIN(count - run.start, IMF_COUNT(batch));
        imf_unpack_floats(bytes + run.start * sample_step, bits, big_endian, sample_step, byte_step,
                          batch, run.count);
        imf_dng_scatter(p->dng, &run, p->target);
    }
}

/* Stores a row of uncompressed bytes, which it may change. `scratch` has room for the row. */
static void store_bytes(const piece *p, int y, uint8_t *bytes, uint16_t *scratch) {
    const imf_dng_layout *layout = &p->dng->layout;
    const size_t count = row_samples(p);
    const size_t step = (size_t)layout->predictor_step * imf_dng_block_channels(layout);
    if (!layout->floating) {
        imf_unpack_integers(bytes, layout->bits, layout->big_endian, scratch, count);
        for (size_t i = step; step && i < count; i++)
            scratch[i] = (scratch[i] + scratch[i - step]) & ((1 << layout->bits) - 1);
        store_integers(p, y, 0, scratch, count);
        return;
    }
    /* The predictor for floats works on bytes, with all the highest ones first. */
    const size_t size = layout->bits / 8, sample_step = step ? 1 : size;
    for (size_t i = step; step && i < count * size; i++)
        bytes[i] += bytes[i - step];
    store_floats(p, y, bytes, step || layout->big_endian, sample_step, step ? count : 1);
}

/* Brings a row to the frame's own levels. Clipped samples stay clipped. */
static void even_out_row(const imf_dng *dng, int y, float *row) {
    const imf_dng_levels *levels = &dng->levels;
    const imf_raw_info *info = &dng->info;
    for (int x = 0; x < info->width; x++) {
        const double extra = (levels->row_black ? levels->row_black[y] : 0) +
                             (levels->column_black ? levels->column_black[x] : 0);
        for (int c = 0; c < dng->layout.channels; c++, row++) {
            const double black = imf_raw_black_at(info, x, y, c);
            const double scale = (info->white - black) / (levels->white[c] - black - extra);
            *row = (float)(black + (*row - black - extra) * scale);
        }
    }
}

/* ---- The compressions ---- */

/* A buffer of a row of samples, followed by `rows` rows of bytes. */
static uint16_t *allocate_rows(const piece *p, int rows, uint8_t **bytes) {
    const size_t size = rows * imf_dng_row_bytes(&p->dng->layout);
    uint16_t *scratch = malloc(row_samples(p) * sizeof *scratch + size + IMF_UNPACK_SLACK);
    if (scratch) {
        *bytes = (uint8_t *)(scratch + row_samples(p));
        memset(*bytes + size, 0, IMF_UNPACK_SLACK);
    }
    return scratch;
}

static imf_status decode_plain(const piece *p, imf_error *error) {
    uint8_t *bytes;
    uint16_t *scratch = allocate_rows(p, p->place.height, &bytes);
    if (!scratch)
        return IMF_FAIL_MEMORY(error);
    const imf_status status = imf_file_read(p->dng->file, p->offset, bytes, p->size, error);
    for (int y = 0; status == IMF_OK && y < p->place.height; y++)
        store_bytes(p, y, bytes + y * imf_dng_row_bytes(&p->dng->layout), scratch);
    free(scratch);
    return status;
}

static imf_status decode_ljpeg(const piece *p, imf_error *error) {
    const imf_rect whole = {0, 0, (int)row_samples(p), p->place.height};
    imf_coded_frame frame = {IMF_CODING_JPEG, .window = whole};
    imf_picture block = {NULL, whole.width, whole.height,
                         1,    IMF_U16,     whole.width * sizeof(uint16_t)};
    imf_status status = imf_dng_add_jpeg(p->dng, p->offset, p->size, whole, &frame, error);
    if (status == IMF_OK) {
        block.data = calloc(block.height, block.stride);
        status = block.data ? p->dng->unpack(&frame, p->dng->file, p->threads, &block, error)
                            : IMF_FAIL_MEMORY(error);
    }
    for (int y = 0; status == IMF_OK && y < block.height; y++)
        store_integers(p, y, 0, imf_picture_row(&block, y), block.width);
    free(block.data);
    imf_streams_free(&frame);
    return status;
}

/* Goes on to the stream's end, where its checksum is. Returns zlib's last code. */
static int inflate_rows(const piece *p, z_stream *stream, uint8_t *bytes, uint16_t *scratch) {
    int code = Z_OK;
    for (int y = 0; code == Z_OK && y <= p->dng->layout.block_height; y++) {
        stream->next_out = bytes;
        stream->avail_out = (uInt)imf_dng_row_bytes(&p->dng->layout);
        code = inflate(stream, Z_SYNC_FLUSH);
        if (y < p->place.height && stream->avail_out == 0)
            store_bytes(p, y, bytes, scratch);
    }
    return code;
}

static imf_status decode_deflate(const piece *p, uint8_t *stored, imf_error *error) {
    z_stream stream = {.next_in = stored, .avail_in = (uInt)IMF_MIN(p->size, UINT32_MAX)};
    uint8_t *bytes;
    uint16_t *scratch = allocate_rows(p, 1, &bytes);
    int code = scratch ? inflateInit(&stream) : Z_MEM_ERROR;
    if (code == Z_OK) {
        code = inflate_rows(p, &stream, bytes, scratch);
        inflateEnd(&stream);
    }
    free(scratch);
    if (code == Z_MEM_ERROR)
        return IMF_FAIL_MEMORY(error);
    if (code != Z_STREAM_END ||
        stream.total_out < p->place.height * imf_dng_row_bytes(&p->dng->layout))
        return IMF_FAIL_DAMAGED(error, "its deflate data is corrupt or ends early");
    return IMF_OK;
}

static imf_status store_lossy(const piece *p, const imf_picture *picture, imf_error *error) {
    const int width = IMF_MIN(p->place.width, p->dng->layout.width - p->place.x);
    if (picture->type != IMF_U8 || picture->channels != imf_dng_block_channels(&p->dng->layout) ||
        picture->width < width || picture->height < p->place.height)
        return IMF_FAIL_DAMAGED(error, "a JPEG does not have the size of its block");
    const size_t count = (size_t)width * picture->channels;
    uint16_t *scratch = malloc(count * sizeof *scratch);
    if (!scratch)
        return IMF_FAIL_MEMORY(error);
    for (int y = 0; y < p->place.height; y++) {
        imf_unpack_integers(imf_picture_row(picture, y), 8, false, scratch, count);
        store_integers(p, y, 0, scratch, count);
    }
    free(scratch);
    return IMF_OK;
}

static imf_status decode_lossy(const piece *p, const uint8_t *stored, imf_error *error) {
    if (stored[0] != 0xff || stored[1] != IMF_JPEG_START)
        return IMF_FAIL_DAMAGED(error, "a block is not JPEG");
    const imf_file jpeg = imf_file_over(stored, p->size);
    imf_loaded_picture loaded = {0};
    imf_status status = imf_picture_load(&jpeg, &loaded, error);
    if (status == IMF_OK)
        status = store_lossy(p, &loaded.picture, error);
    imf_loaded_picture_free(&loaded);
    return status;
}

static imf_status decode_piece(const piece *p, imf_error *error) {
    const int compression = p->dng->layout.compression;
    if (compression == IMF_DNG_PLAIN)
        return p->place.height > 0 ? decode_plain(p, error) : IMF_OK;
    if (compression == IMF_DNG_LOSSLESS_JPEG)
        return decode_ljpeg(p, error);
    uint8_t *stored;
    IMF_TRY(imf_file_load(p->dng->file, p->offset, p->size, &stored, error));
    const imf_jpeg_xl_block block = {p->dng, p->target, p->place, p->plane, p->threads};
    const imf_status status = compression == IMF_DNG_DEFLATE ? decode_deflate(p, stored, error)
                              : compression == IMF_DNG_JPEG_XL
                                  ? imf_dng_decode_jpeg_xl(&block, stored, p->size, error)
                                  : decode_lossy(p, stored, error);
    free(stored);
    return status;
}

/* ---- The whole picture ---- */

static int band_rows(const imf_dng_layout *layout) {
    if (layout->compression != IMF_DNG_PLAIN)
        return layout->block_height;
    return (int)IMF_DIV_UP(BAND_BYTES, imf_dng_row_bytes(layout));
}

static piece piece_of(const imf_dng *dng, const imf_picture *target, size_t block, int band) {
    const imf_dng_layout *layout = &dng->layout;
    piece p = {dng,
               target,
               imf_dng_block(layout, block),
               imf_tiff_offset(layout->offsets[block]),
               imf_tiff_offset(layout->sizes[block]),
               imf_dng_block_plane(layout, block),
               1};
    if (layout->compression == IMF_DNG_PLAIN) {
        const int first = band * band_rows(layout);
        p.place.y += first;
        p.place.height = IMF_CLAMP(p.place.height - first, 0, band_rows(layout));
        p.offset += first * imf_dng_row_bytes(layout);
        p.size = p.place.height * imf_dng_row_bytes(layout);
    }
    return p;
}

/* A thread takes neighbouring pieces, so that threads do not wait on each other's page faults. */
static size_t run_length(size_t pieces, int threads) {
    return IMF_CLAMP(pieces / (4 * (size_t)threads), 1, 8);
}

imf_status imf_dng_read(const imf_dng *dng, int threads, const imf_picture *samples,
                        imf_error *error) {
    const size_t bands = IMF_DIV_UP(dng->layout.block_height, band_rows(&dng->layout));
    const size_t count = dng->layout.block_count * bands;
    /* A few large blocks of JPEG XL go one by one, each on all the threads. */
    const bool in_turn =
        count == 1 || (dng->layout.compression == IMF_DNG_JPEG_XL && count < (size_t)threads);

    imf_status status = IMF_OK;
    _Atomic size_t failed = count; /* the first piece that did, whatever the order of the threads */
#pragma omp parallel for schedule(dynamic, run_length(count, threads))                             \
    num_threads(threads) if (!in_turn)
    for (size_t i = 0; i < count; i++) {
        piece p = piece_of(dng, samples, i / bands, (int)(i % bands));
        p.threads = in_turn ? threads : 1;
        imf_error why;
        const imf_status outcome = i < failed ? decode_piece(&p, &why) : IMF_OK;
        if (outcome == IMF_OK)
            continue;
#pragma omp critical(imf_dng_failure)
        if (i < failed) {
            failed = i;
            status = outcome;
            *error = why;
        }
    }
    IMF_TRY(status);
    IMF_TRY(imf_dng_repair_sites(dng, threads, samples, error));
    if (!dng->levels.uneven)
        return IMF_OK;
#pragma omp parallel for num_threads(threads)
    for (int y = 0; y < samples->height; y++)
        even_out_row(dng, y, imf_picture_row(samples, y));
    return IMF_OK;
}
