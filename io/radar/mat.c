#include "io/radar/mat.h"

#include <stdlib.h>

#include "io/radar/spill.h"

enum { HEADER_SIZE = 128, VERSION_5 = 0x100, VERSION_7_3 = 0x200 };
enum { TYPE_MATRIX = 14, TYPE_COMPRESSED = 15 };
enum { CLASS_STRUCT = 2, CLASS_FIRST_NUMERIC = 6, CLASS_LAST_NUMERIC = 15, FLAG_COMPLEX = 0x800 };

typedef struct {
    const imf_file *file;
    bool big_endian, spilled;
    imf_mat *mat;
} parser;

/* A stretch of the file: the contents of an element, or what is left of them. */
typedef struct {
    uint32_t type;
    uint64_t offset, size;
} element;

static unsigned version_of(const imf_file *file, bool *big_endian) {
    uint8_t end[4];
    imf_error ignored;
    if (imf_file_read(file, HEADER_SIZE - sizeof end, end, sizeof end, &ignored) != IMF_OK ||
        (memcmp(end + 2, "IM", 2) != 0 && memcmp(end + 2, "MI", 2) != 0))
        return 0;
    *big_endian = end[2] == 'M';
    imf_bytes bytes = imf_bytes_over(end, 2, *big_endian);
    return (unsigned)imf_bytes_uint(&bytes, 2);
}

bool imf_mat_recognise(const imf_file *file) {
    bool big_endian;
    const unsigned version = version_of(file, &big_endian);
    return version == VERSION_5 || version == VERSION_7_3;
}

imf_status imf_mat_add(imf_mat *mat, const imf_mat_variable *variable, imf_error *error) {
    if (mat->count == IMF_MAT_MAX_VARIABLES)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "holds more than %d arrays; save only those needed",
                        IMF_MAT_MAX_VARIABLES);
    if ((mat->count & (mat->count + 1)) == 0) {
        imf_mat_variable *grown = realloc(mat->items, 2 * (mat->count + 1) * sizeof *grown);
        if (!grown)
            return IMF_FAIL_MEMORY(error);
        mat->items = grown;
    }
    mat->items[mat->count++] = *variable;
    return IMF_OK;
}

const imf_mat_variable *imf_mat_find(const imf_mat *mat, const char *name) {
    for (size_t i = 0; i < mat->count; i++)
        if (strcmp(mat->items[i].name, name) == 0)
            return &mat->items[i];
    return NULL;
}

static imf_status fail_damaged(imf_error *error) {
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "is a MAT file that is cut short or damaged; copy or save it again");
}

static imf_status read_word(const parser *p, element from, size_t index, uint32_t *word,
                            imf_error *error) {
    uint8_t raw[4];
    if (4 * index + 4 > from.size)
        return fail_damaged(error);
    IMF_TRY(imf_file_read(p->file, from.offset + 4 * index, raw, sizeof raw, error));
    imf_bytes bytes = imf_bytes_over(raw, sizeof raw, p->big_endian);
    *word = (uint32_t)imf_bytes_uint(&bytes, 4);
    return IMF_OK;
}

/* Takes the first element off `rest`. A short one shares eight bytes with its tag. */
static imf_status take_element(const parser *p, element *rest, element *taken, imf_error *error) {
    uint32_t type, size;
    IMF_TRY(read_word(p, *rest, 0, &type, error));
    IMF_TRY(read_word(p, *rest, 1, &size, error));
    const bool is_short = type >> 16;
    *taken = is_short ? (element){type & 0xFFFF, rest->offset + 4, type >> 16}
                      : (element){type, rest->offset + 8, size};
    if (taken->size > (is_short ? 4 : rest->size - 8))
        return fail_damaged(error);
    const uint64_t padded = type == TYPE_COMPRESSED ? size : IMF_ROUND_UP(taken->size, 8);
    const uint64_t used = IMF_MIN(is_short ? 8 : 8 + padded, rest->size);
    rest->offset += used;
    rest->size -= used;
    return IMF_OK;
}

static imf_status append_name(const parser *p, uint64_t offset, uint64_t size, char *name,
                              imf_error *error) {
    const size_t used = strlen(name), added = IMF_MIN(size, IMF_MAT_NAME_SIZE - 1 - used);
    name[used + added] = 0;
    return imf_file_read(p->file, offset, name + used, added, error);
}

/* MATLAB may store numbers in a narrower type than their class, and each half in its own. */
static imf_status take_numbers(const parser *p, element *rest, imf_array *array, imf_error *error) {
    static const int8_t types[] = {-1,
                                   IMF_NUMBER_I8,
                                   IMF_NUMBER_U8,
                                   IMF_NUMBER_I16,
                                   IMF_NUMBER_U16,
                                   IMF_NUMBER_I32,
                                   IMF_NUMBER_U32,
                                   IMF_NUMBER_F32,
                                   -1,
                                   IMF_NUMBER_F64,
                                   -1,
                                   -1,
                                   IMF_NUMBER_I64,
                                   IMF_NUMBER_U64};
    element numbers;
    IMF_TRY(take_element(p, rest, &numbers, error));
    if (numbers.type >= IMF_COUNT(types) || types[numbers.type] < 0)
        return fail_damaged(error);
    array->type = (imf_number_type)types[numbers.type];
    array->offset = numbers.offset;
    return imf_array_bytes(array) == numbers.size ? IMF_OK : fail_damaged(error);
}

static imf_status add_numeric(const parser *p, element rest, bool is_complex,
                              imf_mat_variable *variable, imf_error *error) {
    imf_array *array = &variable->array, imaginary = *array;
    IMF_TRY(take_numbers(p, &rest, array, error));
    if (is_complex) {
        IMF_TRY(take_numbers(p, &rest, &imaginary, error));
        array->is_complex = true;
        array->imaginary_offset = imaginary.offset;
        array->imaginary_type = imaginary.type;
    }
    return imf_mat_add(p->mat, variable, error);
}

static imf_status parse_matrix(const parser *p, element rest, const char *prefix, int depth,
                               imf_error *error);

static imf_status add_fields(const parser *p, element rest, const char *owner, int depth,
                             imf_error *error) {
    element length_element, names, field;
    uint32_t length;
    IMF_TRY(take_element(p, &rest, &length_element, error));
    IMF_TRY(read_word(p, length_element, 0, &length, error));
    IMF_TRY(take_element(p, &rest, &names, error));
    for (uint64_t at = 0; length > 0 && at + length <= names.size; at += length) {
        char name[IMF_MAT_NAME_SIZE];
        snprintf(name, sizeof name, "%s.", owner);
        IMF_TRY(append_name(p, names.offset + at, length, name, error));
        IMF_TRY(take_element(p, &rest, &field, error));
        IMF_TRY(parse_matrix(p, field, name, depth + 1, error));
    }
    return IMF_OK;
}

/* Passes over whatever is neither a numeric array nor a single struct. */
static imf_status parse_matrix(const parser *p, element rest, const char *prefix, int depth,
                               imf_error *error) {
    if (rest.type != TYPE_MATRIX || rest.size == 0 || depth > IMF_MAT_MAX_DEPTH)
        return IMF_OK;
    element flags_element, shape, name;
    uint32_t flags;
    IMF_TRY(take_element(p, &rest, &flags_element, error));
    IMF_TRY(read_word(p, flags_element, 0, &flags, error));
    const uint32_t class = flags & 0xFF;
    if (class != CLASS_STRUCT && (class < CLASS_FIRST_NUMERIC || class > CLASS_LAST_NUMERIC))
        return IMF_OK;
    IMF_TRY(take_element(p, &rest, &shape, error));
    IMF_TRY(take_element(p, &rest, &name, error));
    if (shape.size / 4 > IMF_ARRAY_MAX_RANK)
        return IMF_OK;
    imf_mat_variable variable = {.array = {.big_endian = p->big_endian,
                                           .fortran_order = true,
                                           .rank = (int)(shape.size / 4)},
                                 .spilled = p->spilled};
    for (int axis = 0; axis < variable.array.rank; axis++) {
        uint32_t length;
        IMF_TRY(read_word(p, shape, (size_t)axis, &length, error));
        variable.array.shape[axis] = length;
    }
    snprintf(variable.name, sizeof variable.name, "%s", prefix);
    IMF_TRY(append_name(p, name.offset, name.size, variable.name, error));
    const size_t count = imf_array_count(&variable.array);
    if (class == CLASS_STRUCT)
        return count == 1 ? add_fields(p, rest, variable.name, depth, error) : IMF_OK;
    return count && variable.name[0] ? add_numeric(p, rest, flags & FLAG_COMPLEX, &variable, error)
                                     : IMF_OK;
}

static imf_status parse_compressed(const parser *p, element packed, imf_file *spill,
                                   imf_error *error) {
    element rest = {.offset = spill->size}, matrix;
    IMF_TRY(imf_spill_inflate(spill, p->file,
                              &(imf_deflated){packed.offset, packed.size, UINT32_MAX}, error));
    rest.size = spill->size - rest.offset;
    const parser unpacked = {spill, p->big_endian, true, p->mat};
    IMF_TRY(take_element(&unpacked, &rest, &matrix, error));
    return parse_matrix(&unpacked, matrix, "", 0, error);
}

/* matio reports success for a variable of version 4 that the file holds only part of. Each has five
 * words (type, rows, columns, whether complex, length of the name), its name and its numbers. */
static imf_status check_version_4(const imf_file *file, imf_error *error) {
    static const uint8_t number_sizes[10] = {8, 4, 4, 2, 2, 1}; /* by the type's tens digit */
    for (uint64_t at = 0; at < file->size;) {
        uint8_t head[20];
        if (imf_file_read(file, at, head, sizeof head, error) != IMF_OK)
            return fail_damaged(error);
        imf_bytes bytes = imf_bytes_over(head, sizeof head, head[2] || head[3]);
        size_t words[5];
        for (size_t i = 0; i < IMF_COUNT(words); i++)
            words[i] = imf_bytes_uint(&bytes, 4);
        const size_t each = number_sizes[words[0] / 10 % 10] * (words[3] ? 2 : 1);
        const size_t size = imf_size_add(sizeof head + words[4],
                                         imf_size_mul(imf_size_mul(words[1], words[2]), each));
        if (words[0] >= 2000 || each == 0 || words[4] == 0)
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "is not a MAT file, or is damaged; copy or save it again");
        if (!imf_file_holds(file, at, size))
            return fail_damaged(error);
        at += size;
    }
    return IMF_OK;
}

imf_status imf_mat_list(const imf_file *file, const char *path, imf_file *spill, imf_mat *mat,
                        imf_error *error) {
    *mat = (imf_mat){0};
    parser p = {.file = file, .mat = mat};
    if (!imf_mat_recognise(file))
        IMF_TRY(check_version_4(file, error));
    if (version_of(file, &p.big_endian) != VERSION_5)
        return path ? imf_mat_list_with_matio(path, imf_mat_recognise(file), spill, mat, error)
                    : fail_damaged(error);
    for (element next, rest = {0, HEADER_SIZE, file->size - HEADER_SIZE}; rest.size > 0;) {
        IMF_TRY(take_element(&p, &rest, &next, error));
        IMF_TRY(next.type == TYPE_COMPRESSED ? parse_compressed(&p, next, spill, error)
                                             : parse_matrix(&p, next, "", 0, error));
    }
    return IMF_OK;
}
