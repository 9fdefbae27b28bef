#include "io/camera/ljpeg_writer.h"

#include <stdlib.h>

#include "io/camera/ljpeg.h"
#include "io/camera/makers.h"

enum { SIZES = 16 }; /* of a difference: 0 to 15 bits */

typedef struct {
    uint8_t *next;
    uint64_t bits;
    int count;
    bool stuffs;
} bit_writer;

static void put_bits(bit_writer *writer, uint32_t value, int count) {
    writer->bits = writer->bits << count | value;
    for (writer->count += count; writer->count >= 8; writer->count -= 8) {
        const uint8_t byte = *writer->next++ = (uint8_t)(writer->bits >> (writer->count - 8));
        if (byte == 0xff && writer->stuffs)
            *writer->next++ = 0;
    }
}

static void put_word(bit_writer *writer, int value) {
    *writer->next++ = (uint8_t)(value >> 8);
    *writer->next++ = (uint8_t)value;
}

/* Each sample is predicted from its left, and a row's first from above. */
static int difference_at(const uint16_t *row, int x, int y, int length, int components,
                         int precision) {
    return row[x] - (x >= components ? row[x - components]
                     : y > 0         ? row[x - length]
                                     : 1 << (precision - 1));
}

static int size_of(int difference) {
    return difference ? 32 - __builtin_clz(abs(difference)) : 0;
}

static void put_difference(bit_writer *writer, const uint32_t codes[SIZES],
                           const int lengths[SIZES], int difference) {
    const int size = size_of(difference);
    const uint32_t low = (uint32_t)(difference - (difference < 0)) & ((1u << size) - 1);
    put_bits(writer, codes[size] << size | low, lengths[size] + size);
}

/* Huffman's algorithm. One more symbol, the rarest, keeps the code of all ones unused. */
static void choose_lengths(const size_t counts[SIZES], int lengths[SIZES + 1]) {
    size_t weights[SIZES + 1] = {[SIZES] = 1};
    int group[SIZES + 1];
    for (int i = 0; i <= SIZES; i++) {
        weights[i] += i < SIZES ? 2 * counts[i] + 2 : 0;
        group[i] = i;
        lengths[i] = 0;
    }
    for (int merges = 0; merges < SIZES; merges++) {
        int a = -1, b = -1; /* the two lightest groups */
        for (int i = 0; i <= SIZES; i++) {
            if (group[i] == i && (a < 0 || weights[i] < weights[a]))
                b = a, a = i;
            else if (group[i] == i && (b < 0 || weights[i] < weights[b]))
                b = i;
        }
        for (int i = 0; a >= 0 && b >= 0 && i <= SIZES; i++) {
            weights[a] += i == b ? weights[b] : 0;
            lengths[i] += group[i] == a || group[i] == b;
            group[i] = group[i] == b ? a : group[i];
        }
    }
}

static void put_table(bit_writer *writer, const int lengths[SIZES], uint32_t codes[SIZES]) {
    put_word(writer, 0xff00 | IMF_JPEG_TABLES);
    put_word(writer, 2 + 1 + 16 + SIZES);
    uint8_t *counts = memset(writer->next, 0, 1 + 16);
    writer->next += 1 + 16;
    for (uint32_t length = 1, code = 0; length <= 16; length++, code *= 2) {
        for (int size = 0; size < SIZES; size++) {
            if (lengths[size] != (int)length)
                continue;
            counts[length]++;
            *writer->next++ = (uint8_t)size;
            codes[size] = code++;
        }
    }
}

static void put_frame(bit_writer *writer, int width, int height, int components, int precision) {
    put_word(writer, 0xff00 | IMF_JPEG_LOSSLESS_FRAME);
    put_word(writer, 8 + 3 * components);
    *writer->next++ = (uint8_t)precision;
    put_word(writer, height);
    put_word(writer, width);
    *writer->next++ = (uint8_t)components;
    for (int c = 0; c < components; c++) {
        put_word(writer, c << 8 | 0x11);
        *writer->next++ = 0;
    }
}

static void put_scan(bit_writer *writer, int components) {
    put_word(writer, 0xff00 | IMF_JPEG_SCAN);
    put_word(writer, 6 + 2 * components);
    *writer->next++ = (uint8_t)components;
    for (int c = 0; c < components; c++)
        put_word(writer, c << 8);
    *writer->next++ = 1; /* the predictor */
    put_word(writer, 0);
}

size_t imf_ljpeg_encode(const uint16_t *samples, int width, int height, int components,
                        int precision, uint8_t *bytes) {
    const int length = width * components;
    size_t counts[SIZES] = {0};
    for (int y = 0; y < height; y++)
        for (int x = 0; x < length; x++)
            counts[size_of(
                difference_at(samples + y * length, x, y, length, components, precision))]++;
    int lengths[SIZES + 1];
    uint32_t codes[SIZES] = {0};
    choose_lengths(counts, lengths);

    bit_writer writer = {.stuffs = true};
    writer.next = bytes;
    put_word(&writer, 0xff00 | IMF_JPEG_START);
    put_frame(&writer, width, height, components, precision);
    put_table(&writer, lengths, codes);
    put_scan(&writer, components);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < length; x++)
            put_difference(
                &writer, codes, lengths,
                difference_at(samples + y * length, x, y, length, components, precision));
    put_bits(&writer, (1u << (-writer.count & 7)) - 1, -writer.count & 7);
    put_word(&writer, 0xff00 | IMF_JPEG_END);
    return writer.next - bytes;
}

size_t imf_nikon_encode(const uint16_t *samples, int width, int height, uint8_t *bytes) {
    const imf_huffman_code *code = imf_nikon_lossless_code();
    int lengths[SIZES] = {0};
    uint32_t codes[SIZES] = {0};
    for (uint32_t length = 1, value = 0, index = 0; length <= 16; length++, value *= 2) {
        for (int i = 0; i < code->counts[length - 1]; i++, index++) {
            lengths[code->symbols[index]] = (int)length;
            codes[code->symbols[index]] = value++;
        }
    }
    bit_writer writer = {0};
    writer.next = bytes;
    for (int y = 0; y < height; y++) {
        const uint16_t *row = samples + (size_t)y * width;
        for (int x = 0; x < width; x++)
            put_difference(&writer, codes, lengths,
                           row[x] - (x >= 2   ? row[x - 2]
                                     : y >= 2 ? row[x - 2 * width]
                                              : 0));
    }
    put_bits(&writer, 0, -writer.count & 7);
    return writer.next - bytes;
}
