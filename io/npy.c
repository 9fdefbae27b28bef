#include "io/npy.h"

#include <stdlib.h>

enum { MAGIC_SIZE = 6, MOST_HEADER = 1 << 16, ALIGNMENT = 64 };

static const char magic[] = "\x93NUMPY";
/* In the order of imf_number_type. */
static const char *const type_codes[] = {"u1", "i1", "u2", "i2", "u4", "i4",
                                         "u8", "i8", "f2", "f4", "f8"};

static bool has_magic(const imf_file *file, uint64_t offset) {
    char start[MAGIC_SIZE];
    imf_error ignored;
    return imf_file_read(file, offset, start, sizeof start, &ignored) == IMF_OK &&
           memcmp(start, magic, sizeof start) == 0;
}

bool imf_npy_recognise(const imf_file *file) {
    return has_magic(file, 0);
}

static imf_status fail_header(imf_error *error) {
    return IMF_FAIL(error, IMF_ERROR_INPUT, "the .npy header is damaged; save the array again");
}

/* The text after `key` and its colon in the header's dictionary, or NULL. */
static const char *value_of(const char *header, const char *key) {
    const char *found = strstr(header, key);
    if (!found)
        return NULL;
    found += strlen(key);
    found += strspn(found, "'\" \t");
    return *found == ':' ? found + 1 + strspn(found + 1, " \t") : NULL;
}

static bool has_code(const char *text, const char *code) {
    const size_t length = strlen(code);
    return strncmp(text, code, length) == 0 && (text[length] == '\'' || text[length] == '"');
}

static bool parse_type(const char *text, imf_array *array) {
    if (*text != '\'' && *text != '"')
        return false;
    text++;
    array->big_endian = *text == '>';
    text += *text && strchr("<>|=", *text);
    array->is_complex = has_code(text, "c8") || has_code(text, "c16");
    array->is_boolean = has_code(text, "b1");
    if (array->is_complex || array->is_boolean) {
        array->type = *text == 'b'     ? IMF_NUMBER_U8
                      : text[1] == '8' ? IMF_NUMBER_F32
                                       : IMF_NUMBER_F64;
        return true;
    }
    for (size_t type = 0; type < IMF_COUNT(type_codes); type++) {
        array->type = (imf_number_type)type;
        if (has_code(text, type_codes[type]))
            return true;
    }
    return false;
}

static imf_status parse_shape(const char *text, imf_array *array, imf_error *error) {
    if (*text++ != '(')
        return fail_header(error);
    for (text += strspn(text, " "); *text != ')'; text += strspn(text, "L, ")) {
        if (*text < '0' || *text > '9')
            return fail_header(error);
        if (array->rank == IMF_ARRAY_MAX_RANK)
            return IMF_FAIL(error, IMF_ERROR_INPUT, "the array has more than %d axes; reshape it",
                            IMF_ARRAY_MAX_RANK);
        size_t length = 0;
        for (; *text >= '0' && *text <= '9'; text++)
            length = imf_size_add(imf_size_mul(length, 10), (size_t)(*text - '0'));
        array->shape[array->rank++] = length;
    }
    return IMF_OK;
}

static imf_status parse_header(const char *header, imf_array *array, imf_error *error) {
    const char *type = value_of(header, "descr"), *order = value_of(header, "fortran_order");
    const char *shape = value_of(header, "shape");
    if (!type || !order || !shape || (*order != 'T' && *order != 'F'))
        return fail_header(error);
    if (!parse_type(type, array))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "the array holds records, objects, text or long doubles; save plain "
                        "numbers, as array.astype(numpy.complex64) or array.astype(float) gives");
    array->fortran_order = *order == 'T';
    return parse_shape(shape, array, error);
}

imf_status imf_npy_read_header(const imf_file *file, imf_array *array, imf_error *error) {
    return imf_npy_read_header_at(file, 0, array, error);
}

imf_status imf_npy_read_header_at(const imf_file *file, uint64_t start, imf_array *array,
                                  imf_error *error) {
    *array = (imf_array){0};
    if (!has_magic(file, start))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "this is not a .npy file; write it with numpy.save");
    uint8_t head[MAGIC_SIZE + 6];
    IMF_TRY(imf_file_read(file, start, head, sizeof head, error));
    imf_bytes bytes = imf_bytes_over(head, sizeof head, false);
    imf_bytes_take(&bytes, MAGIC_SIZE);
    const uint64_t version = imf_bytes_uint(&bytes, 2) & 0xFF;
    const size_t length = imf_bytes_uint(&bytes, version == 1 ? 2 : 4);
    if (version < 1 || version > 3 || length > MOST_HEADER)
        return fail_header(error);
    uint8_t *header = NULL;
    IMF_TRY(imf_file_load(file, start + bytes.position, length, &header, error));
    const imf_status status = parse_header((const char *)header, array, error);
    free(header);
    IMF_TRY(status);
    array->offset = start + bytes.position + length;
    if (!imf_file_holds(file, array->offset, imf_array_bytes(array)))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "the file ends before its array, %s, does; copy it again",
                        imf_array_describe(array).text);
    return IMF_OK;
}

imf_npy_header imf_npy_header_of(const imf_array *array) {
    enum { PREAMBLE = MAGIC_SIZE + 4 };
    imf_npy_header made;
    char *header = made.bytes;
    const char *code = !array->is_complex              ? type_codes[array->type]
                       : array->type == IMF_NUMBER_F32 ? "c8"
                                                       : "c16";
    const char order = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<';
    size_t length = PREAMBLE;
    length += (size_t)snprintf(header + length, sizeof made.bytes - length,
                               "{'descr': '%c%s', 'fortran_order': False, 'shape': (", order, code);
    for (int axis = 0; axis < array->rank; axis++)
        length += (size_t)snprintf(header + length, sizeof made.bytes - length, "%zu, ",
                                   array->shape[axis]);
    length += (size_t)snprintf(header + length, sizeof made.bytes - length, "), }");
    const size_t total = IMF_ROUND_UP(length + 1, ALIGNMENT), stated = total - PREAMBLE;
    memset(header + length, ' ', total - length);
    header[total - 1] = '\n';
    const uint8_t version_and_length[] = {1, 0, (uint8_t)stated, (uint8_t)(stated >> 8)};
    memcpy(header, magic, MAGIC_SIZE);
    memcpy(header + MAGIC_SIZE, version_and_length, sizeof version_and_length);
    made.size = total;
    return made;
}

imf_status imf_npy_write(const char *path, bool replace, const imf_array *array,
                         const void *elements, imf_error *error) {
    imf_writer writer;
    IMF_TRY(imf_writer_open(&writer, path, replace, error));
    const imf_npy_header header = imf_npy_header_of(array);
    imf_status status = imf_writer_append(&writer, header.bytes, header.size, error);
    if (status == IMF_OK)
        status = imf_writer_append(&writer, elements, imf_array_bytes(array), error);
    return imf_writer_finish(&writer, status, error);
}
