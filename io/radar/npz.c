#include "io/radar/npz.h"

#include <stdlib.h>

#include "io/npy.h"
#include "io/radar/spill.h"

enum { END_SIZE = 22, LOCATOR_SIZE = 20, MOST_COMMENT = 0xFFFF, MOST_DIRECTORY = 64 << 20 };
enum { STORED = 0, DEFLATED = 8, FLAG_ENCRYPTED = 1, EXTRA_ZIP64 = 1 };

typedef struct {
    char name[IMF_MAT_NAME_SIZE];
    unsigned flags, method;
    uint32_t checksum;
    uint64_t size, packed_size, offset; /* the last of its local header */
} member;

static imf_status fail_damaged(imf_error *error) {
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "is not an .npz file, or is cut short or damaged; copy or save it again");
}

static uint64_t number_at(const uint8_t *at, size_t width) {
    imf_bytes bytes = imf_bytes_over(at, width, false);
    return imf_bytes_uint(&bytes, width);
}

/* The record that tells of the directory ends the file, but for a comment. In a large file, a
 * locator before it leads to a record with wider numbers. */
static imf_status find_directory(const imf_file *file, uint64_t *offset, uint64_t *size,
                                 imf_error *error) {
    const size_t length = IMF_MIN(file->size, (uint64_t)LOCATOR_SIZE + END_SIZE + MOST_COMMENT);
    uint8_t *tail, wide[56];
    IMF_TRY(imf_file_load(file, file->size - length, length, &tail, error));
    ptrdiff_t at = (ptrdiff_t)length - END_SIZE;
    while (at >= 0 && memcmp(tail + at, "PK\5\6", 4) != 0)
        at--;
    bool found = at >= 0;
    if (at >= LOCATOR_SIZE && memcmp(tail + at - LOCATOR_SIZE, "PK\6\7", 4) == 0) {
        const uint64_t place = number_at(tail + at - LOCATOR_SIZE + 8, 8);
        found = imf_file_read(file, place, wide, sizeof wide, error) == IMF_OK;
        *size = found ? number_at(wide + 40, 8) : 0;
        *offset = found ? number_at(wide + 48, 8) : 0;
    } else if (found) {
        *size = number_at(tail + at + 12, 4);
        *offset = number_at(tail + at + 16, 4);
    }
    free(tail);
    return found && *size <= MOST_DIRECTORY && imf_file_holds(file, *offset, *size)
               ? IMF_OK
               : fail_damaged(error);
}

/* Numbers that do not fit in 32 bits follow in an extra field. */
static void widen(imf_bytes extras, member *found) {
    while (!extras.overrun) {
        const uint64_t kind = imf_bytes_uint(&extras, 2), size = imf_bytes_uint(&extras, 2);
        const uint8_t *data = imf_bytes_take(&extras, size);
        imf_bytes field = imf_bytes_over(data, size, false);
        uint64_t *numbers[] = {&found->size, &found->packed_size, &found->offset};
        for (size_t i = 0; data && kind == EXTRA_ZIP64 && i < IMF_COUNT(numbers); i++)
            if (*numbers[i] == UINT32_MAX)
                *numbers[i] = imf_bytes_uint(&field, 8);
    }
}

/* Leaves the name empty unless the member is a .npy file. */
static bool take_member(imf_bytes *directory, member *found) {
    const uint8_t *head = imf_bytes_take(directory, 46);
    if (!head || memcmp(head, "PK\1\2", 4) != 0)
        return false;
    const size_t name_size = number_at(head + 28, 2), extra_size = number_at(head + 30, 2);
    const uint8_t *name =
        imf_bytes_take(directory, name_size + extra_size + number_at(head + 32, 2));
    if (!name)
        return false;
    *found = (member){.flags = (unsigned)number_at(head + 8, 2),
                      .method = (unsigned)number_at(head + 10, 2),
                      .checksum = (uint32_t)number_at(head + 16, 4),
                      .packed_size = number_at(head + 20, 4),
                      .size = number_at(head + 24, 4),
                      .offset = number_at(head + 42, 4)};
    widen(imf_bytes_over(name + name_size, extra_size, false), found);
    if (name_size > 4 && memcmp(name + name_size - 4, ".npy", 4) == 0)
        memcpy(found->name, name, IMF_MIN(name_size - 4, sizeof found->name - 1));
    return true;
}

/* Passes over a member that holds objects, records or text, unless it is `wanted`. */
static imf_status add_member(const imf_file *file, const member *found, bool wanted,
                             imf_file *spill, imf_mat *arrays, imf_error *error) {
    uint8_t head[30];
    if (imf_file_read(file, found->offset, head, sizeof head, error) != IMF_OK)
        return fail_damaged(error);
    uint64_t start =
        found->offset + sizeof head + number_at(head + 26, 2) + number_at(head + 28, 2);
    if (found->flags & FLAG_ENCRYPTED || (found->method != STORED && found->method != DEFLATED))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is encrypted, or packed in another way than numpy.savez packs; unpack it");
    if (!imf_file_holds(file, start, found->packed_size) ||
        (found->method == STORED && found->size != found->packed_size))
        return fail_damaged(error);
    imf_mat_variable variable = {.spilled = found->method == DEFLATED};
    memcpy(variable.name, found->name, sizeof variable.name);
    if (variable.spilled) {
        imf_deflated packed = {start, found->packed_size, found->size, .bare = true};
        start = spill->size;
        IMF_TRY(imf_spill_inflate(spill, file, &packed, error));
        if (packed.checksum != found->checksum || spill->size - start != found->size)
            return fail_damaged(error);
    }
    imf_file holder = variable.spilled ? *spill : *file;
    holder.size = start + found->size;
    const imf_status status = imf_npy_read_header_at(&holder, start, &variable.array, error);
    if (status != IMF_OK)
        return wanted || status == IMF_ERROR_MEMORY ? status : IMF_OK;
    return imf_array_count(&variable.array) > 0 ? imf_mat_add(arrays, &variable, error) : IMF_OK;
}

static imf_status add_members(const imf_file *file, imf_bytes directory, const char *wanted,
                              imf_file *spill, imf_mat *arrays, imf_error *error) {
    uint64_t total = 0;
    while (directory.position < directory.size) {
        member found;
        /* Members that overlap could unpack to any size. */
        if (!take_member(&directory, &found) || found.packed_size > file->size - total)
            return fail_damaged(error);
        total += found.packed_size;
        if (found.name[0] && (!wanted || strcmp(found.name, wanted) == 0))
            IMF_TRY(add_member(file, &found, wanted, spill, arrays, error));
    }
    return IMF_OK;
}

imf_status imf_npz_list(const imf_file *file, const char *wanted, imf_file *spill, imf_mat *arrays,
                        imf_error *error) {
    *arrays = (imf_mat){0};
    uint64_t offset = 0, size = 0;
    uint8_t *bytes;
    IMF_TRY(find_directory(file, &offset, &size, error));
    IMF_TRY(imf_file_load(file, offset, size, &bytes, error));
    const imf_bytes directory = imf_bytes_over(bytes, size, false);
    imf_status status = add_members(file, directory, wanted, spill, arrays, error);
    if (status == IMF_OK && wanted && arrays->count == 0)
        status = add_members(file, directory, NULL, spill, arrays, error);
    free(bytes);
    return status;
}
