/* PNG on the GPU. It filters the rows and counts their tokens, the host makes a Huffman code for
 * each segment, and the GPU writes the bits around the gaps that the host's framing fills. */
#include "io/encode/huffman.h"
#include "kernels/encode/png.h"
#include "pipeline/raw/sinks/gpu_encoder.h"

enum { STRIP_BYTES = 24 << 20 };

static int strip_rows(const imf_picture_format *format, const imf_encoding *encoding) {
    (void)encoding;
    const size_t rows = IMF_MAX(STRIP_BYTES / imf_format_row_bytes(format), 1);
    return imf_even_strip_rows(format->height, (int)rows, 1);
}

typedef struct {
    const imf_gpu_strip *strip;
    imf_png_work gpu;
    size_t count; /* of segments, of which the host has these: */
    imf_png_tally *tallies;
    imf_png_segment *segments;
    imf_huffman_block *blocks;
} png_strip;

static imf_status lay_out(png_strip *self, imf_error *error) {
    const imf_picture *band = &self->strip->band;
    imf_encoder_scratch *kept = self->strip->kept;
    const size_t row_bytes = (size_t)band->width * band->channels * imf_sample_size(band->type);
    const size_t size = (row_bytes + 1) * (size_t)band->height;
    const size_t count = self->count = IMF_DIV_UP(size, IMF_PNG_SEGMENT_BYTES);
    const size_t tallies = count * sizeof *self->tallies;
    const size_t tables = tallies + count * sizeof *self->segments;
    const size_t filtered =
        IMF_ROUND_UP(tables + sizeof(uint32_t) * IMF_DIV_UP(size, IMF_PNG_BLOCK_BYTES), 256);
    IMF_TRY(imf_buffer_fit(&kept->work, IMF_ON_GPU, filtered + size + IMF_TOKEN_PIECE, error));
    IMF_TRY(imf_encoder_fit(self->strip, &kept->tables, IMF_CPU,
                            tables + count * sizeof *self->blocks, error));
    uint8_t *gpu = kept->work.data, *host = kept->tables.data;
    self->gpu = (imf_png_work){gpu + filtered, size, (void *)gpu, (void *)(gpu + tallies),
                               (void *)(gpu + tables)};
    self->tallies = (void *)host;
    self->segments = (void *)(host + tallies);
    self->blocks = (void *)(host + tables);
    return IMF_OK;
}

static imf_status filter_and_count(const png_strip *self, imf_error *error) {
    imf_queue *queue = self->strip->queue;
    const imf_picture *band = &self->strip->band;
    const size_t bytes = self->count * sizeof *self->tallies;
    IMF_TRY(imf_queue_begin(queue, error));
    IMF_TRY(imf_queue_clear(queue, self->gpu.tallies, bytes, error));
    IMF_TRY(imf_png_filter_gpu(&queue->stream, band, &self->gpu, error));
    IMF_TRY(imf_queue_end(queue, (imf_work){"encode", (double)band->width * band->height, "pixel"},
                          error));
    IMF_TRY(imf_queue_download(queue, imf_copy_of(self->tallies, self->gpu.tallies, bytes), error));
    return imf_queue_finish(queue, error);
}

/* Returns the size of all the blocks. */
static size_t make_codes(const png_strip *self) {
    size_t size = 0;
    for (size_t i = 0; i < self->count; i++) {
        const bool last = self->strip->last && i + 1 == self->count;
        imf_huffman_plan(self->tallies[i].counts, last, &self->blocks[i], &self->segments[i].code);
        self->segments[i].first_bit = 8 * size + IMF_HUFFMAN_HEADER_BITS;
        size += self->blocks[i].size;
    }
    return size;
}

static imf_status write_bits(const png_strip *self, size_t size, imf_error *error) {
    imf_queue *queue = self->strip->queue;
    imf_buffer *output = &self->strip->kept->output;
    const size_t words = IMF_ROUND_UP(size, sizeof(uint32_t));
    IMF_TRY(imf_encoder_fit(self->strip, output, IMF_GPU, words, error));
    IMF_TRY(imf_queue_upload(queue,
                             imf_copy_of((void *)self->gpu.segments, self->segments,
                                         self->count * sizeof *self->segments),
                             error));
    IMF_TRY(imf_queue_begin(queue, error));
    IMF_TRY(imf_queue_clear(queue, output->data, words, error));
    IMF_TRY(imf_png_code_gpu(&queue->stream, &self->gpu, output->data, error));
    return imf_queue_end(queue, (imf_work){"encode", 0, "pixel"}, error);
}

static uint32_t adler_of(const png_strip *self) {
    uint64_t low = 1, high = self->gpu.size;
    for (size_t i = 0; i < self->count; i++) {
        low += self->tallies[i].sum;
        high += self->tallies[i].weighted_sum;
    }
    return (uint32_t)(high % IMF_ADLER_MODULUS << 16 | low % IMF_ADLER_MODULUS);
}

static imf_status compress(const imf_gpu_strip *strip, imf_compressed_strip *compressed,
                           imf_error *error) {
    png_strip self = {strip};
    IMF_TRY(lay_out(&self, error));
    IMF_TRY(filter_and_count(&self, error));
    *compressed = (imf_compressed_strip){.size = make_codes(&self), .checksum = adler_of(&self)};
    IMF_TRY(write_bits(&self, compressed->size, error));
    IMF_TRY(imf_encoder_make_room(strip, compressed, error));
    IMF_TRY(imf_queue_download(
        strip->queue, imf_copy_of(compressed->bytes, strip->kept->output.data, compressed->size),
        error));
    IMF_TRY(imf_queue_finish(strip->queue, error));
    for (size_t i = 0, start = 0; i < self.count; start += self.blocks[i++].size)
        imf_huffman_frame(&self.blocks[i], compressed->bytes + start);
    return IMF_OK;
}

const imf_gpu_encoder imf_gpu_encoder_png = {NULL, strip_rows, compress, 3};
