/* The samples of a lossless JPEG.
 *
 * Stuffed zero bytes are removed a chunk ahead, and the buffer has room for a row of the longest
 * codes past its data. So the inner loop tests for neither markers nor the end; a row is checked
 * when it is done. */
#include "io/camera/ljpeg.h"

#include <endian.h>
#include <stdlib.h>

#include "io/camera/raw_info.h"

enum { CHUNK = 32 << 10, READ_AHEAD = 32, LOOKUP_SIZE = 1 << IMF_LJPEG_LOOKUP_BITS };

typedef struct {
    /* By the next bits: the length of code and difference together, with the difference's mask in
     * the upper half. 0 for a code that is long, invalid or of the 16-bit difference. */
    uint32_t lookup[LOOKUP_SIZE];
    imf_ljpeg_codes codes;
} huffman_table;

struct imf_ljpeg {
    const imf_file *file;
    uint64_t next, end; /* the part of the stream not yet in the buffer */
    int marker;         /* that ended the buffer's data, or 0 */
    uint8_t *buffer;
    size_t filled, longest_row; /* bytes */
    size_t bit;                 /* the position in the buffer */

    int y, height, components, precision, predictor, restart_rows;
    size_t row_samples;
    uint16_t *row, *above;
    const huffman_table *table_of[IMF_LJPEG_MAX_COMPONENTS];
    huffman_table tables[4];
};

static void build_table(huffman_table *table, const imf_ljpeg_codes *codes) {
    table->codes = *codes;
    uint32_t *entry = table->lookup;
    const uint8_t *symbol = codes->symbols;
    for (int length = 1; length <= IMF_LJPEG_LOOKUP_BITS; length++) {
        for (int i = 0; i < codes->counts[length]; i++) {
            const uint32_t size = *symbol++;
            const uint32_t value = size < 16 ? (length + size) | ((1u << size) - 1) << 16 : 0;
            for (int k = 0; k < LOOKUP_SIZE >> length; k++)
                *entry++ = value;
        }
    }
    memset(entry, 0, (table->lookup + LOOKUP_SIZE - entry) * sizeof *entry);
}

imf_status imf_ljpeg_open(imf_ljpeg **decoder, const imf_file *file, uint64_t offset, uint64_t size,
                          imf_ljpeg_header *header, imf_error *error) {
    *decoder = NULL;
    IMF_TRY(imf_ljpeg_read_header(file, offset, size, header, error));
    if (!header->supported)
        return IMF_FAIL_DAMAGED(error, "a block is not plain lossless JPEG");
    const size_t samples = (size_t)header->width * header->components, longest_row = 4 * samples;
    const size_t rows_size = 2 * samples * sizeof(uint16_t);
    imf_ljpeg *d = calloc(1, sizeof *d + rows_size + 2 * longest_row + CHUNK + READ_AHEAD);
    if (!d)
        return IMF_FAIL_MEMORY(error);
    d->file = file;
    d->next = offset + header->size;
    d->end = offset + size;
    d->longest_row = longest_row;
    d->height = header->height;
    d->components = header->components;
    d->precision = header->precision;
    d->predictor = header->predictor;
    d->restart_rows = header->restart_rows ? header->restart_rows : header->height;
    d->row_samples = samples;
    d->row = (uint16_t *)(d + 1);
    d->above = d->row + samples;
    d->buffer = (uint8_t *)(d + 1) + rows_size;
    for (int c = 0; c < IMF_LJPEG_MAX_COMPONENTS; c++) {
        const int index = header->table_of[c % header->components];
        if (!d->tables[index].codes.defined)
            build_table(&d->tables[index], &header->tables[index]);
        d->table_of[c] = &d->tables[index];
    }
    *decoder = d;
    return IMF_OK;
}

void imf_ljpeg_close(imf_ljpeg *decoder) {
    free(decoder);
}

/* ---- Bytes ---- */

/* Appends a chunk to the buffer, less its stuffing, and stops at a marker. */
static imf_status read_chunk(imf_ljpeg *d, imf_error *error) {
    const size_t size = IMF_MIN(d->end - d->next, CHUNK);
    uint8_t *const start = d->buffer + d->filled, *const end = start + size;
    IMF_TRY(imf_file_read(d->file, d->next, start, size, error));
    uint8_t *from = start, *to = start;
    while (from < end && !d->marker) {
        const uint8_t *escape = memchr(from, 0xff, end - from);
        const size_t run = (escape ? escape : end) - from;
        memmove(to, from, run);
        to += run;
        from += run;
        if (end - from < 2)
            break;
        const uint8_t code = from[1];
        from += code == 0xff ? 1 : 2; /* a marker may be padded with more 0xff */
        if (code == 0)
            *to++ = 0xff;
        else if (code != 0xff)
            d->marker = code;
    }
    if (!d->marker && d->next + size == d->end)
        d->marker = IMF_JPEG_END;
    d->next += from - start;
    d->filled = to - d->buffer;
    return IMF_OK;
}

/* Makes the buffer hold a whole row, or all that there is before the next marker. */
static imf_status top_up(imf_ljpeg *d, imf_error *error) {
    while (!d->marker && d->filled - d->bit / 8 < d->longest_row) {
        d->filled -= d->bit / 8;
        memmove(d->buffer, d->buffer + d->bit / 8, d->filled);
        d->bit %= 8;
        IMF_TRY(read_chunk(d, error));
    }
    return IMF_OK;
}

/* Damage throws the codes out of step, so that data is missing or left over. Encoders may pad. */
static imf_status check_all_used(imf_ljpeg *d, imf_error *error) {
    enum { TOLERATED = 8 };
    IMF_TRY(top_up(d, error));
    size_t surplus = 0;
    for (size_t i = IMF_DIV_UP(d->bit, 8); i < d->filled; i++)
        surplus += d->buffer[i] != 0 && d->buffer[i] != 0xff;
    if (surplus > TOLERATED)
        return IMF_FAIL_DAMAGED(error, "its lossless JPEG data is out of step");
    return IMF_OK;
}

static imf_status restart(imf_ljpeg *d, imf_error *error) {
    IMF_TRY(check_all_used(d, error));
    if (d->marker != IMF_JPEG_RESTART + (d->y / d->restart_rows - 1) % 8)
        return IMF_FAIL_DAMAGED(error, "its lossless JPEG data lacks a restart marker");
    d->marker = 0;
    d->filled = d->bit = 0;
    return IMF_OK;
}

/* ---- Bits ---- */

typedef struct {
    const uint8_t *next;
    uint64_t bits; /* the next one is the highest */
    unsigned count;
    bool invalid;
} bit_reader;

/* Leaves at least 56 bits: enough for two differences with short codes. */
IMF_INLINE void refill(bit_reader *reader) {
    uint64_t word;
    memcpy(&word, reader->next, sizeof word);
    reader->bits |= be64toh(word) >> reader->count;
    reader->next += (63 - reader->count) >> 3;
    reader->count |= 56;
}

IMF_INLINE void drop(bit_reader *reader, unsigned count) {
    reader->bits <<= count;
    reader->count -= count;
}

/* Takes the code and the difference that a lookup entry describes. */
IMF_INLINE uint32_t take_difference(bit_reader *reader, uint32_t entry) {
    const uint32_t mask = entry >> 16;
    const uint32_t value = (uint32_t)(reader->bits >> (-entry & 63)) & mask;
    drop(reader, entry & 63);
    return value - (mask & (uint32_t)((int32_t)(2 * value - mask) >> 31));
}

/* The length of the code at the top of `bits`, times 256, plus its symbol; or -1. */
static int search_code(const imf_ljpeg_codes *codes, uint64_t bits) {
    for (int length = 1, first = 0, index = 0; length <= 16; length++) {
        const int rank = (int)(bits >> (64 - length)) - first;
        if (rank < codes->counts[length])
            return codes->symbols[index + rank] <= 16 ? length << 8 | codes->symbols[index + rank]
                                                      : -1;
        index += codes->counts[length];
        first = 2 * (first + codes->counts[length]);
    }
    return -1;
}

/* Modulo 65536. */
IMF_INLINE uint32_t next_difference(bit_reader *reader, const huffman_table *table) {
    const uint32_t entry = table->lookup[reader->bits >> (64 - IMF_LJPEG_LOOKUP_BITS)];
    if (__builtin_expect(entry != 0, 1))
        return take_difference(reader, entry);
    refill(reader);
    const int code = search_code(&table->codes, reader->bits);
    const uint32_t length = (uint32_t)code >> 8, size = code & 0xff;
    uint32_t difference = 0x8000;
    if (code < 0)
        reader->invalid = true;
    else if (size == 16)
        drop(reader, length);
    else
        difference = take_difference(reader, (length + size) | ((1u << size) - 1) << 16);
    refill(reader);
    return difference;
}

/* ---- Rows ---- */

/* The usual case: one or two components, each predicted from its left neighbour. */
IMF_INLINE void decode_from_left(const imf_ljpeg *d, bit_reader *reader, int components) {
    const huffman_table *first = d->table_of[0], *second = d->table_of[1];
    uint16_t *out = d->row, *const end = out + (d->row_samples & ~(size_t)1);
    uint32_t even = d->above[0], odd = d->above[components - 1];
    for (; out < end; out += 2) {
        refill(reader);
        even = (components == 1 ? odd : even) + next_difference(reader, first);
        odd = (components == 1 ? even : odd) + next_difference(reader, second);
        out[0] = (uint16_t)even;
        out[1] = (uint16_t)odd;
    }
    if (d->row_samples & 1) {
        refill(reader);
        *out = (uint16_t)(odd + next_difference(reader, first));
    }
}

IMF_INLINE int predict(int predictor, int left, int above, int corner) {
    switch (predictor) {
    case 1:
        return left;
    case 2:
        return above;
    case 3:
        return corner;
    case 4:
        return left + above - corner;
    case 5:
        return left + ((above - corner) >> 1);
    case 6:
        return above + ((left - corner) >> 1);
    default:
        return (left + above) >> 1;
    }
}

IMF_INLINE void decode_any(const imf_ljpeg *d, bit_reader *reader, int predictor, int components) {
    uint16_t *row = d->row;
    const uint16_t *above = d->above;
    const size_t count = d->row_samples;
    for (int c = 0; c < components; c++) {
        refill(reader);
        row[c] = (uint16_t)(above[c] + next_difference(reader, d->table_of[c]));
    }
    for (size_t i = components; i < count; i += components) {
        for (int c = 0; c < components; c++) {
            const size_t left = i + c - components;
            if (c % 2 == 0)
                refill(reader);
            row[i + c] = (uint16_t)(predict(predictor, row[left], above[i + c], above[left]) +
                                    next_difference(reader, d->table_of[c]));
        }
    }
}

/* Returns false at a code that is not in its table. */
static bool decode_row(imf_ljpeg *d, int predictor) {
    bit_reader reader = {.next = d->buffer + d->bit / 8};
    refill(&reader);
    drop(&reader, d->bit % 8);
    if (predictor == 1 && d->components == 2)
        decode_from_left(d, &reader, 2);
    else if (predictor == 1 && d->components == 1)
        decode_from_left(d, &reader, 1);
    else if (d->components == 1)
        decode_any(d, &reader, predictor, 1);
    else if (d->components == 2)
        decode_any(d, &reader, predictor, 2);
    else
        decode_any(d, &reader, predictor, d->components);
    d->bit = 8 * (size_t)(reader.next - d->buffer) - reader.count;
    return !reader.invalid;
}

static bool within_precision(const imf_ljpeg *d) {
    uint16_t all = 0;
    for (size_t i = 0; i < d->row_samples; i++)
        all |= d->row[i];
    return all >> d->precision == 0;
}

imf_status imf_ljpeg_row(imf_ljpeg *d, const uint16_t **row, imf_error *error) {
    const bool fresh = d->y % d->restart_rows == 0;
    if (fresh && d->y > 0)
        IMF_TRY(restart(d, error));
    IMF_TRY(top_up(d, error));
    uint16_t *spare = d->above;
    d->above = d->row;
    d->row = spare;
    for (int c = 0; fresh && c < d->components; c++)
        d->above[c] = (uint16_t)(1 << (d->precision - 1));
    const bool valid = decode_row(d, fresh ? 1 : d->predictor);
    if (d->bit > 8 * d->filled)
        return IMF_FAIL_DAMAGED(error, "its lossless JPEG data ends early");
    if (!valid || !within_precision(d))
        return IMF_FAIL_DAMAGED(error, "its lossless JPEG data holds impossible values");
    *row = d->row;
    return ++d->y == d->height ? check_all_used(d, error) : IMF_OK;
}
