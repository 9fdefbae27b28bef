/* Our own unpacking, on streams from an encoder that shares nothing with it. The files' formats are
 * tested against LibRaw in tests/cli/test_makers.py. */
#include <stdlib.h>

#include "io/camera/streams.h"
#include "pipeline/raw/unpack/unpack.h"
#include "tests/parity/harness.h"

typedef enum { ONE_CODE, NEARLY_ALIKE, UNLIKE } code_mix;

typedef struct {
    imf_coding coding;
    int width, height; /* of a tile, in samples */
    int tiles, components, predictor;
    code_mix codes;
    int flat_rows; /* at the top, as in a clipped sky */
    int slices;
    bool squares;
    int split_row;
} layout;

typedef struct {
    layout shape;
    int width;
    uint16_t *truth; /* the stored picture */
    uint8_t *bytes;
    size_t size, bits; /* the second counts those pending in the last byte */
    uint32_t random;
    imf_coded_frame frame;
    uint16_t curve[IMF_CURVE_SIZE];
} sample_file;

static const imf_huffman_code codes[] = {
    {{0, 1, 4, 2, 2, 3, 1, 1, 0, 0, 1, 0, 1, 0, 0, 1},
     {7, 6, 8, 5, 9, 4, 10, 3, 11, 12, 2, 0, 1, 13, 14, 15, 16}},
    {{0, 1, 4, 2, 2, 3, 1, 1, 0, 0, 1, 0, 1, 0, 0, 1},
     {7, 6, 8, 5, 9, 4, 10, 3, 11, 12, 2, 0, 1, 14, 13, 15, 16}},
    {{0, 2, 2, 2, 2, 2, 2, 2, 2, 1}, {0, 5, 1, 6, 2, 7, 3, 8, 4, 9, 10, 11, 12, 13, 14, 15, 16}}};

static uint32_t next_random(sample_file *file) {
    file->random = file->random * 1664525 + 1013904223;
    return file->random >> 8;
}

static void put_bits(sample_file *file, uint32_t value, int count) {
    while (count-- > 0) {
        file->bytes[file->size] |= (value >> count & 1) << (7 - file->bits);
        file->bits = (file->bits + 1) % 8;
        const bool stuffed =
            file->shape.coding == IMF_CODING_JPEG && file->bytes[file->size] == 0xff;
        file->size += file->bits == 0 ? 1 + stuffed : 0;
    }
}

static void put_difference(sample_file *file, const imf_huffman_code *code, int difference) {
    int size = 0;
    while (abs(difference) >> size)
        size++;
    for (int length = 1, value = 0, index = 0; length <= 16; length++, value *= 2)
        for (int i = 0; i < code->counts[length - 1]; i++, value++)
            if (code->symbols[index++] == size)
                put_bits(file, value, length);
    put_bits(file, difference < 0 ? difference + (1 << size) - 1 : difference, size);
}

/* Sample `i` of the tile's stream. */
static int sample_at(const sample_file *file, int tile, int i) {
    const layout *shape = &file->shape;
    int x = i % shape->width, y = i / shape->width;
    if (shape->squares) {
        const int place = i % (2 * shape->width);
        x = place / 4 * 2 + place % 2;
        y = i / (2 * shape->width) * 2 + place % 4 / 2;
    }
    for (int slice = 0, left = 0; shape->slices && slice <= shape->slices; slice++) {
        const int width = slice < shape->slices ? file->frame.slice_width : shape->width - left;
        if (i >= 0 && i < width * shape->height)
            x = left + i % width, y = i / width;
        i -= width * shape->height;
        left += width;
    }
    return file->truth[y * file->width + tile * shape->width + x];
}

static int prediction(const sample_file *file, const imf_coded_stream *stream, int tile, int i) {
    const int length = stream->row_samples, step = stream->components;
    const int back = file->shape.coding == IMF_CODING_NIKON ? 2 * length : length;
    if (i % length < step)
        return i >= back ? sample_at(file, tile, i - back)
                         : stream->initial[i / length * step + i % length];
    const int a = sample_at(file, tile, i - step);
    if (i < length)
        return a;
    const int b = sample_at(file, tile, i - length), c = sample_at(file, tile, i - length - step);
    const int guesses[] = {a,           b, c, a + b - c, a + ((b - c) >> 1), b + ((a - c) >> 1),
                           (a + b) >> 1};
    return guesses[stream->predictor - 1];
}

static void add_tile(sample_file *file, int tile) {
    const layout *shape = &file->shape;
    file->size += 1 + next_random(file) % 20;
    imf_coded_stream stream = {file->size,
                               .rows = shape->height >> shape->squares,
                               .row_samples = shape->width << shape->squares,
                               .limit = 1 << 14,
                               .block = {tile * shape->width, 0, shape->width, shape->height},
                               .components = shape->components,
                               .predictor = shape->predictor,
                               .initial = {8192, 8000, 500, 70},
                               .code_count = shape->codes ? shape->components : 1};
    for (int c = 0; c < stream.code_count; c++)
        stream.codes[c] = codes[c % 2 ? shape->codes : 0];
    imf_coded_stream second = stream;
    second.codes[0] = codes[UNLIKE];
    for (int i = 0; i < shape->width * shape->height; i++) {
        const imf_coded_stream *now =
            shape->split_row && i / shape->width >= shape->split_row ? &second : &stream;
        put_difference(file, &now->codes[i % stream.code_count],
                       (int16_t)(sample_at(file, tile, i) - prediction(file, &stream, tile, i)));
    }
    put_bits(file, 0xff, (8 - file->bits) % 8);
    if (shape->coding == IMF_CODING_JPEG)
        file->size =
            (uint8_t *)mempcpy(file->bytes + file->size, "\xff\xd9 and more", 11) - file->bytes;
    stream.size = file->size - stream.offset;
    second.rows -= stream.rows = shape->split_row ? shape->split_row : stream.rows;
    second.skipped = stream.rows * stream.row_samples;
    imf_error error;
    assert_int_equal(imf_streams_add(&file->frame, &stream, &error), IMF_OK);
    if (shape->split_row)
        assert_int_equal(imf_streams_add(&file->frame, &second, &error), IMF_OK);
}

/* Mostly a little noise, with differences of every size now and then. */
static sample_file *make_file(layout shape) {
    sample_file *file = calloc(1, sizeof *file);
    const int width = shape.width * shape.tiles;
    const size_t count = (size_t)width * shape.height;
    *file =
        (sample_file){shape, width, calloc(count, 2), calloc(count + 16 * (size_t)shape.tiles, 8)};
    for (size_t i = 0; i < count; i++) {
        const uint32_t range = next_random(file) % 300 ? 200 : 1 << next_random(file) % 14;
        file->truth[i] =
            i / width < (size_t)shape.flat_rows ? 16383 : 2000 + next_random(file) % range;
    }
    for (int i = 0; i < IMF_CURVE_SIZE; i++)
        file->curve[i] = (uint16_t)(3 * i + 1);
    file->frame = (imf_coded_frame){shape.coding,
                                    .slices = shape.slices,
                                    .slice_width = shape.width / (shape.slices + 2) / 2 * 2,
                                    .squares = shape.squares,
                                    .chained = shape.split_row > 0,
                                    .window = {3, 1, width - 4, shape.height - 1},
                                    .mask_count = 1,
                                    .masks = {{1, 0, 3, shape.height}},
                                    .curve_count = 1,
                                    .curves = file->curve};
    for (int tile = 0; tile < shape.tiles; tile++)
        add_tile(file, tile);
    return file;
}

static void free_file(sample_file *file) {
    imf_streams_free(&file->frame);
    free(file->truth);
    free(file->bytes);
    free(file);
}

typedef struct {
    imf_status status;
    imf_error error;
    guarded_buffer samples;
    imf_decode_findings findings;
    bool used_cpu;
} outcome;

static outcome unpack(const parity_variant *variant, const sample_file *file, int threads) {
    const imf_rect window = file->frame.window;
    const size_t stride = 2 * (size_t)window.width;
    outcome result = {.samples = guarded_create(variant->stream, stride * window.height)};
    const imf_file bytes = imf_file_over(file->bytes, file->size);
    imf_unpacking job = {&file->frame,
                         &bytes,
                         {result.samples.data, window.width, window.height, 1, IMF_U16, stride}};
    parity_run run;
    parity_run_begin(&run, variant, IMFORM_JOB_RAW, "");
    imf_queue queue = imf_queue_over(variant->stream, variant->isa, threads);
    queue.task = &run.task;
    imf_decode_scratch scratch = {0};
    result.status = variant->stream ? imf_unpack_on_gpu(&job, &queue, &scratch, &result.error)
                                    : imf_unpack_on_cpu(&job, variant->isa, threads, &result.error);
    result.findings = job.findings;
    for (size_t i = 0; i < run.task.report->rows.count; i++)
        result.used_cpu |= run.task.report->rows.items[i].device == IMF_CPU;
    imf_decode_scratch_free(&scratch);
    imf_queue_close(&queue);
    parity_run_end(&run);
    guarded_fetch(&result.samples);
    return result;
}

static void expect_truth(const sample_file *file, outcome found) {
    assert_string_equal(found.status == IMF_OK ? "" : found.error.message, "");
    assert_false(found.used_cpu);
    const imf_rect window = file->frame.window;
    const uint16_t *samples = found.samples.host;
    uint32_t sums[4] = {0};
    for (int y = 0; y < file->shape.height; y++) {
        for (int x = 0; x < file->width; x++) {
            const int value = file->curve[file->truth[y * file->width + x]];
            sums[y % 2 * 2 + x % 2] += x >= 1 && x < 4 ? value : 0;
            if (y >= window.y && x >= window.x && x < window.x + window.width &&
                *samples++ != value)
                fail_msg("(%d, %d) is %d, and not %d", x, y, samples[-1], value);
        }
    }
    assert_memory_equal(found.findings.mask_sums, sums, sizeof sums);
    guarded_free(&found.samples);
}

static const layout layouts[] = {
    {IMF_CODING_JPEG, 6, 2, 1, 1, 1},
    {IMF_CODING_JPEG, 64, 300, 5, 2, 1, UNLIKE},
    {IMF_CODING_JPEG, 700, 330, 1, 2, 1, NEARLY_ALIKE, .slices = 2},
    {IMF_CODING_JPEG, 404, 100, 1, 4, 1, UNLIKE, .flat_rows = 40},
    {IMF_CODING_JPEG, 99, 70, 2, 3, 1, UNLIKE},
    {IMF_CODING_JPEG, 64, 48, 3, 4, 1, .squares = true},
    {IMF_CODING_JPEG, 300, 290, 1, 2, 6},
    {IMF_CODING_JPEG, 33, 20, 2, 3, 7, NEARLY_ALIKE},
    {IMF_CODING_JPEG, 31, 20, 1, 1, 4},
    {IMF_CODING_JPEG, 48, 801, 2, 3, 5}, /* On the GPU these two take two fronts of rows. */
    {IMF_CODING_JPEG, 12, 770, 1, 4, 3},
    {IMF_CODING_JPEG, 64, 40, 2, 1, 6},
    {IMF_CODING_NIKON, 1000, 451, 1, 2, 1, .flat_rows = 200},
    {IMF_CODING_NIKON, 200, 90, 1, 2, 1, .split_row = 41},
    {IMF_CODING_NIKON, 200, 90, 1, 2, 1, .split_row = 2},
};

PARITY_CASE(huffman_streams, "decode") {
    for (size_t i = 0; i < IMF_COUNT(layouts); i++) {
        sample_file *file = make_file(layouts[i]);
        expect_truth(file, unpack(variant, file, 1));
        if (!variant->stream)
            expect_truth(file, unpack(variant, file, 3));
        free_file(file);
    }
}

/* Returns whether the file is refused. */
static bool expect_as_baseline(const parity_variant *variant, const sample_file *file) {
    const parity_variant baseline = {"baseline", IMF_CPU, IMF_ISA_BASELINE};
    outcome wanted = unpack(&baseline, file, 1), found = unpack(variant, file, 2);
    assert_int_equal(found.status, wanted.status);
    if (wanted.status == IMF_OK)
        assert_memory_equal(found.samples.host, wanted.samples.host, wanted.samples.size);
    else
        assert_string_equal(found.error.message, wanted.error.message);
    guarded_free(&wanted.samples);
    guarded_free(&found.samples);
    return wanted.status != IMF_OK;
}

PARITY_CASE(damaged_streams, "decode") {
    for (size_t i = 0; i < IMF_COUNT(layouts); i++) {
        layout shape = layouts[i];
        shape.height = IMF_MIN(shape.height, 60);
        shape.flat_rows /= 10;
        sample_file *file = make_file(shape);
        imf_coded_stream *stream = file->frame.streams;
        uint8_t *middle = file->bytes + stream->offset + stream->size / 3;
        const uint64_t size = stream->size;
        for (int cut = 0; cut < 3; cut++) {
            stream->size =
                cut < 2 ? size * cut / 4 : size - (shape.coding == IMF_CODING_JPEG ? 12 : 1);
            assert_true(expect_as_baseline(variant, file) || shape.split_row);
        }
        stream->size = size;
        for (int flip = 0; flip < 4; flip++) {
            middle[next_random(file) % (size / 3)] ^= 1 << flip;
            expect_as_baseline(variant, file);
        }
        for (int filler = 0; filler <= 0xff; filler += 0x55) {
            memset(middle, filler, size / 2);
            assert_true(expect_as_baseline(variant, file) || filler != 0 || size < 100 ||
                        shape.split_row);
        }
        free_file(file);
    }
}

/* With this code no reader that is out of step in a flat area ever falls into step. */
PARITY_CASE(a_stream_that_defeats_guessing, "decode") {
    sample_file *file =
        make_file((layout){IMF_CODING_NIKON, 1000, 600, 1, 2, 1, .flat_rows = 600, .split_row = 1});
    for (int first_bit = 0; first_bit < 2; first_bit++) {
        imf_coded_frame *frame = &file->frame;
        frame->chained = false;
        frame->stream_count = 1;
        frame->streams->rows = 600;
        frame->streams->codes[0] = codes[UNLIKE];
        frame->streams->first_bit = first_bit;
        frame->streams->size = (file->size = 200000) - frame->streams->offset;
        memset(file->bytes, 0, file->size);
        assert_false(expect_as_baseline(variant, file));
    }
    free_file(file);
}

PARITY_CASE(plain_rows, "decode") {
    static const struct {
        imf_coding coding;
        int bits;
    } kinds[] = {{IMF_CODING_HIGH_BIT_FIRST, 16}, {IMF_CODING_HIGH_BIT_FIRST, 11},
                 {IMF_CODING_HIGH_BIT_FIRST, 12}, {IMF_CODING_LOW_BIT_FIRST, 16},
                 {IMF_CODING_LOW_BIT_FIRST, 14},  {IMF_CODING_SONY_BLOCKS, 8}};
    for (size_t i = 0; i < IMF_COUNT(kinds); i++) {
        sample_file *file = make_file((layout){IMF_CODING_NIKON, 96, 50, 1, 2, 1});
        imf_coded_frame *frame = &file->frame;
        imf_streams_free(frame);
        frame->coding = kinds[i].coding;
        frame->bits = kinds[i].bits;
        frame->row_bytes = 96 * frame->bits / 8;
        file->size = 5 + frame->row_bytes * 50;
        for (size_t at = 0; at < file->size; at++)
            file->bytes[at] = (uint8_t)next_random(file);
        imf_error error;
        assert_int_equal(imf_streams_add_rows(frame, 5, (imf_rect){0, 0, 96, 50}, 1 << 16, &error),
                         IMF_OK);
        assert_false(expect_as_baseline(variant, file));
        frame->streams->limit = 1000;
        assert_true(expect_as_baseline(variant, file));
        free_file(file);
    }
}
