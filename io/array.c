#include "io/array.h"

#include <math.h>
#include <stdlib.h>

enum { PIECE_BYTES = 32 << 10, COLUMNS_AT_ONCE = 16, MOST_SPAN = 1 << 16 };

static const bool machine_is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

size_t imf_number_size(imf_number_type type) {
    static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8};
    return sizes[type];
}

size_t imf_array_count(const imf_array *array) {
    size_t count = 1;
    for (int axis = 0; axis < array->rank; axis++)
        count = imf_size_mul(count, array->shape[axis]);
    return count;
}

size_t imf_array_bytes(const imf_array *array) {
    return imf_size_mul(imf_array_count(array),
                        imf_number_size(array->type) * (array->is_complex ? 2 : 1));
}

imf_array_phrase imf_array_describe(const imf_array *array) {
    imf_array_phrase phrase;
    const bool is_float = array->type >= IMF_NUMBER_F16;
    const size_t bits = 8 * imf_number_size(array->type);
    const char *kind = is_float ? "float" : array->type % 2 ? "int" : "uint";
    int length = array->is_complex && is_float
                     ? snprintf(phrase.text, sizeof phrase.text, "complex%zu [", 2 * bits)
                     : snprintf(phrase.text, sizeof phrase.text, "%s%zu%s [", kind, bits,
                                array->is_complex ? " pairs" : "");
    for (int axis = 0; axis < array->rank; axis++)
        length += snprintf(phrase.text + length, sizeof phrase.text - (size_t)length, "%s%zu",
                           axis ? ", " : "", array->shape[axis]);
    snprintf(phrase.text + length, sizeof phrase.text - (size_t)length, "]");
    return phrase;
}

/* The bytes of one read, as each type. */
typedef union {
    uint8_t u8[PIECE_BYTES];
    int8_t i8[PIECE_BYTES];
    uint16_t u16[PIECE_BYTES / 2];
    int16_t i16[PIECE_BYTES / 2];
    uint32_t u32[PIECE_BYTES / 4];
    int32_t i32[PIECE_BYTES / 4];
    uint64_t u64[PIECE_BYTES / 8];
    int64_t i64[PIECE_BYTES / 8];
    float f32[PIECE_BYTES / 4];
    double f64[PIECE_BYTES / 8];
} piece;

/* Where numbers go: floats or doubles, `step` apart. */
typedef struct {
    void *data;
    bool doubles;
    size_t step;
} destination;

static size_t number_bytes(destination to) {
    return to.doubles ? sizeof(double) : sizeof(float);
}

static destination advanced(destination to, size_t numbers) {
    to.data = (char *)to.data + numbers * number_bytes(to);
    return to;
}

/* Reverses the bytes of each 32-bit word in place. Shifts are vector instructions everywhere. */
static void swap_words(char *bytes, size_t size) {
    typedef uint32_t words __attribute__((vector_size(16)));
    typedef uint16_t halves __attribute__((vector_size(16)));
    size_t at = 0;
    for (words value; at + sizeof value <= size; at += sizeof value) {
        memcpy(&value, bytes + at, sizeof value);
        value = value << 16 | value >> 16;
        value = (words)((halves)value << 8 | (halves)value >> 8);
        memcpy(bytes + at, &value, sizeof value);
    }
    for (uint32_t word; at < size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        word = __builtin_bswap32(word);
        memcpy(bytes + at, &word, sizeof word);
    }
}

static void swap_bytes(piece *bytes, size_t size, size_t count) {
    if (size == 2)
        for (size_t i = 0; i < count; i++)
            bytes->u16[i] = __builtin_bswap16(bytes->u16[i]);
    if (size == 4)
        swap_words((char *)bytes, count * size);
    if (size == 8)
        for (size_t i = 0; i < count; i++)
            bytes->u64[i] = __builtin_bswap64(bytes->u64[i]);
}

/* Such floats are the bulk of a CPHD file, so they are read straight to their place, in pieces that
 * are still in the cache when they are swapped. */
static imf_status read_swapped_floats(const imf_file *file, uint64_t offset, size_t size,
                                      char *target, imf_error *error) {
    const size_t most = 256 << 10;
    for (size_t done = 0; done < size; done += most) {
        const size_t now = IMF_MIN(size - done, most);
        IMF_TRY(imf_file_read(file, offset + done, target + done, now, error));
        swap_words(target + done, now);
    }
    return IMF_OK;
}

static float from_half(uint16_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                       : exponent     ? ldexpf((float)(fraction + 1024), exponent - 25)
                                      : ldexpf((float)fraction, -24);
    return bits >> 15 ? -size : size;
}

#define CONVERT(expression)                                                                        \
    if (to.doubles)                                                                                \
        for (size_t i = 0; i < count; i++)                                                         \
            ((double *)to.data)[i * to.step] = (double)(expression);                               \
    else                                                                                           \
        for (size_t i = 0; i < count; i++)                                                         \
            ((float *)to.data)[i * to.step] = (float)(expression);                                 \
    break

static void convert(const piece *from, imf_number_type type, size_t count, destination to) {
    switch (type) {
    case IMF_NUMBER_U8:
        CONVERT(from->u8[i]);
    case IMF_NUMBER_I8:
        CONVERT(from->i8[i]);
    case IMF_NUMBER_U16:
        CONVERT(from->u16[i]);
    case IMF_NUMBER_I16:
        CONVERT(from->i16[i]);
    case IMF_NUMBER_U32:
        CONVERT(from->u32[i]);
    case IMF_NUMBER_I32:
        CONVERT(from->i32[i]);
    case IMF_NUMBER_U64:
        CONVERT(from->u64[i]);
    case IMF_NUMBER_I64:
        CONVERT(from->i64[i]);
    case IMF_NUMBER_F16:
        CONVERT(from_half(from->u16[i]));
    case IMF_NUMBER_F32:
        CONVERT(from->f32[i]);
    case IMF_NUMBER_F64:
        CONVERT(from->f64[i]);
    }
}

static imf_status read_numbers(const imf_file *file, const imf_array *array, uint64_t offset,
                               size_t count, destination to, imf_error *error) {
    const size_t size = imf_number_size(array->type);
    const bool swap = array->big_endian != machine_is_big_endian;
    if (!swap && to.step == 1 && array->type == (to.doubles ? IMF_NUMBER_F64 : IMF_NUMBER_F32))
        return imf_file_read(file, offset, to.data, count * size, error);
    if (to.step == 1 && array->type == IMF_NUMBER_F32 && !to.doubles)
        return read_swapped_floats(file, offset, count * size, to.data, error);
    piece bytes;
    for (size_t done = 0; done < count; done += PIECE_BYTES / size) {
        const size_t now = IMF_MIN(count - done, PIECE_BYTES / size);
        IMF_TRY(imf_file_read(file, offset + done * size, &bytes, now * size, error));
        if (swap)
            swap_bytes(&bytes, size, now);
        convert(&bytes, array->type, now, advanced(to, done * to.step));
    }
    return IMF_OK;
}

/* Elements that follow each other in the file. Each takes `to.step` numbers. */
static imf_status read_run(const imf_file *file, const imf_array *array, size_t first, size_t count,
                           destination to, imf_error *error) {
    const uint64_t skipped = first * imf_number_size(array->type);
    if (array->is_complex && !array->imaginary_offset) {
        to.step = 1;
        return read_numbers(file, array, array->offset + 2 * skipped, 2 * count, to, error);
    }
    if (array->is_complex) {
        const imf_array half = {array->imaginary_type, .big_endian = array->big_endian};
        IMF_TRY(read_numbers(file, &half,
                             array->imaginary_offset + first * imf_number_size(half.type), count,
                             advanced(to, 1), error));
    } else if (to.step == 2) {
        memset(to.data, 0, 2 * count * number_bytes(to));
    }
    return read_numbers(file, array, array->offset + skipped, count, to, error);
}

/* In Fortran order, where a row's element lies within the part of the file that holds a column. */
static size_t place_of_row(const imf_array *array, size_t row) {
    size_t place = 0;
    for (int axis = array->rank - 2; axis >= 0; axis--) {
        place = place * array->shape[axis] + row % array->shape[axis];
        row /= array->shape[axis];
    }
    return place;
}

/* A request to an array in Fortran order, whose last index numbers the columns. */
typedef struct {
    size_t first, count, columns, rows;
    size_t first_row, row_count;
    size_t *places; /* of each row asked for */
    destination to, scratch;
} transposition;

/* Delivers a few columns of those rows whose places lie in [low, low + span). */
static imf_status read_columns(const imf_file *file, const imf_array *array, const transposition *t,
                               size_t column, size_t low, size_t span, imf_error *error) {
    const size_t width = IMF_MIN(t->columns - column, COLUMNS_AT_ONCE);
    const size_t size = t->to.step * number_bytes(t->to);
    for (size_t c = 0; c < width; c++)
        IMF_TRY(read_run(file, array, (column + c) * t->rows + low, span,
                         advanced(t->scratch, c * span * t->to.step), error));
    for (size_t r = 0; r < t->row_count; r++) {
        for (size_t c = 0; c < width && t->places[r] - low < span; c++) {
            const size_t index = (t->first_row + r) * t->columns + column + c - t->first;
            if (index >= t->count)
                continue;
            char *target = (char *)t->to.data + index * size;
            const char *source = (char *)t->scratch.data + (c * span + t->places[r] - low) * size;
            if (size == sizeof(imf_complex))
                memcpy(target, source, sizeof(imf_complex));
            else
                memcpy(target, source, size);
        }
    }
    return IMF_OK;
}

static imf_status read_transposed(const imf_file *file, const imf_array *array, size_t first,
                                  size_t count, destination to, imf_error *error) {
    transposition t = {first, count, array->shape[array->rank - 1], .to = to, .scratch = to};
    t.rows = imf_array_count(array) / t.columns;
    t.first_row = first / t.columns;
    t.row_count = (first + count - 1) / t.columns + 1 - t.first_row;
    t.places = malloc(imf_size_mul(t.row_count, sizeof *t.places));
    if (!t.places)
        return IMF_FAIL_MEMORY(error);
    size_t low = place_of_row(array, t.first_row), high = low;
    for (size_t r = 0; r < t.row_count; r++) {
        t.places[r] = place_of_row(array, t.first_row + r);
        low = IMF_MIN(low, t.places[r]);
        high = IMF_MAX(high, t.places[r]);
    }
    const size_t span = IMF_MIN(high + 1 - low, MOST_SPAN);
    t.scratch.data = malloc(span * COLUMNS_AT_ONCE * to.step * number_bytes(to));
    imf_status status = t.scratch.data ? IMF_OK : IMF_FAIL_MEMORY(error);
    for (; low <= high; low += span)
        for (size_t column = 0; column < t.columns && status == IMF_OK; column += COLUMNS_AT_ONCE)
            status =
                read_columns(file, array, &t, column, low, IMF_MIN(span, high + 1 - low), error);
    free(t.scratch.data);
    free(t.places);
    return status;
}

static imf_status read_elements(const imf_file *file, const imf_array *array, size_t first,
                                size_t count, destination to, imf_error *error) {
    const size_t total = imf_array_count(array);
    if (imf_array_bytes(array) == SIZE_MAX || first > total || count > total - first)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "the array has fewer elements than are needed");
    if (count == 0)
        return IMF_OK;
    if (array->paired_columns) {
        imf_array parts = *array;
        parts.is_complex = false;
        parts.shape[parts.rank - 1] *= 2;
        to.step = 1;
        return read_transposed(file, &parts, 2 * first, 2 * count, to, error);
    }
    int long_axes = 0;
    for (int axis = 0; axis < array->rank; axis++)
        long_axes += array->shape[axis] > 1;
    if (array->fortran_order && long_axes > 1)
        return read_transposed(file, array, first, count, to, error);
    return read_run(file, array, first, count, to, error);
}

imf_status imf_array_read_floats(const imf_file *file, const imf_array *array, size_t first,
                                 size_t count, float *target, imf_error *error) {
    return read_elements(file, array, first, count,
                         (destination){target, false, array->is_complex ? 2 : 1}, error);
}

imf_status imf_array_read_doubles(const imf_file *file, const imf_array *array, size_t first,
                                  size_t count, double *target, imf_error *error) {
    return read_elements(file, array, first, count,
                         (destination){target, true, array->is_complex ? 2 : 1}, error);
}

imf_status imf_array_read_complex(const imf_file *file, const imf_array *array, size_t first,
                                  size_t count, imf_complex *target, imf_error *error) {
    return read_elements(file, array, first, count, (destination){target, false, 2}, error);
}
