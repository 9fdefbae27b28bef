#include "io/camera/tiff_reader.h"

#include <limits.h>
#include <math.h>

#include "io/camera/raw_info.h"

static size_t type_size(unsigned type) {
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
    return type < IMF_COUNT(sizes) ? sizes[type] : 0;
}

static bool fetch(imf_tiff *tiff, uint64_t position, void *target, size_t size) {
    const imf_status status = imf_file_read(tiff->file, position, target, size, &tiff->error);
    if (status != IMF_OK)
        tiff->status = status;
    return status == IMF_OK;
}

bool imf_tiff_begin(imf_tiff *tiff, const imf_file *file, uint64_t base) {
    *tiff = (imf_tiff){.file = file, .base = base};
    uint8_t header[16];
    if (!fetch(tiff, base, header, sizeof header) ||
        (memcmp(header, "II", 2) != 0 && memcmp(header, "MM", 2) != 0))
        return false;
    tiff->big_endian = header[0] == 'M';
    imf_bytes bytes = imf_bytes_over(header + 2, sizeof header - 2, tiff->big_endian);
    const uint64_t version = imf_bytes_uint(&bytes, 2);
    tiff->big = version == 43;
    tiff->first = imf_bytes_uint(&bytes, 4);
    if (tiff->big)
        tiff->first = imf_bytes_uint(&bytes, 8);
    enum { PANASONIC = 0x55, OLYMPUS = 0x4f52, EARLY_OLYMPUS = 0x5352 };
    return version == 42 || tiff->big || version == PANASONIC || version == OLYMPUS ||
           version == EARLY_OLYMPUS;
}

imf_status imf_tiff_outcome(const imf_tiff *tiff, imf_error *error) {
    if (tiff->status != IMF_OK)
        *error = tiff->error;
    return tiff->status;
}

void imf_tiff_read_ifd(imf_tiff *tiff, uint64_t offset, imf_tiff_ifd *directory) {
    directory->tiff = tiff;
    directory->next = 0;
    directory->count = 0;
    const size_t word = tiff->big ? 8 : 4, head = tiff->big ? 8 : 2, entry_size = 4 + 2 * word;
    const uint64_t start = imf_size_add(tiff->base, offset);
    uint8_t table[IMF_TIFF_MAX_ENTRIES * 20 + 8];
    if (offset == 0 || !fetch(tiff, start, table, head))
        return;
    imf_bytes bytes = imf_bytes_over(table, sizeof table, tiff->big_endian);
    const uint64_t count = imf_bytes_uint(&bytes, head);
    if (count > IMF_TIFF_MAX_ENTRIES) {
        tiff->status = IMF_FAIL_DAMAGED(&tiff->error, "a directory has more than 512 tags");
        return;
    }
    if (!fetch(tiff, start + head, table, count * entry_size + word))
        return;
    bytes.position = 0;
    for (uint64_t i = 0; i < count; i++) {
        imf_tiff_entry entry;
        entry.tag = (uint16_t)imf_bytes_uint(&bytes, 2);
        entry.type = (uint16_t)imf_bytes_uint(&bytes, 2);
        entry.type = entry.type == IMF_TIFF_UTF8 ? IMF_TIFF_TEXT : entry.type;
        const uint64_t values = imf_bytes_uint(&bytes, word);
        entry.count = (uint32_t)IMF_MIN(values, UINT32_MAX);
        entry.position = start + head + bytes.position;
        const uint64_t elsewhere = imf_size_add(tiff->base, imf_bytes_uint(&bytes, word));
        if (entry.count * type_size(entry.type) > word)
            entry.position = elsewhere;
        if (entry.count > 0 && type_size(entry.type) > 0)
            directory->entries[directory->count++] = entry;
    }
    directory->next = imf_bytes_uint(&bytes, word);
}

bool imf_tiff_walk_next(imf_tiff_walk *walk, imf_tiff *tiff, imf_tiff_ifd *directory) {
    if (walk->count == 0)
        walk->queue[walk->count++] = (double)tiff->first;
    if (walk->done == walk->count)
        return false;
    imf_tiff_read_ifd(tiff, imf_tiff_offset(walk->queue[walk->done++]), directory);
    walk->count += imf_tiff_numbers(directory, IMF_TAG_SUBDIRECTORIES, walk->queue + walk->count,
                                    IMF_COUNT(walk->queue) - walk->count);
    if (directory->next && walk->count < IMF_COUNT(walk->queue))
        walk->queue[walk->count++] = (double)directory->next;
    return true;
}

const imf_tiff_entry *imf_tiff_find(const imf_tiff_ifd *directory, int tag) {
    for (int i = 0; i < directory->count; i++)
        if (directory->entries[i].tag == tag)
            return &directory->entries[i];
    return NULL;
}

void imf_tiff_inherit(imf_tiff_ifd *directory, const imf_tiff_ifd *other, int low, int high) {
    for (int i = 0; i < other->count && directory->count < IMF_TIFF_MAX_ENTRIES; i++) {
        const int tag = other->entries[i].tag;
        if (tag >= low && tag <= high && !imf_tiff_find(directory, tag))
            directory->entries[directory->count++] = other->entries[i];
    }
}

size_t imf_tiff_count(const imf_tiff_ifd *directory, int tag) {
    const imf_tiff_entry *entry = imf_tiff_find(directory, tag);
    return entry ? entry->count : 0;
}

static double next_number(imf_bytes *bytes, unsigned type) {
    switch (type) {
    case IMF_TIFF_RATIO:
    case IMF_TIFF_SIGNED_RATIO: {
        const uint32_t top = (uint32_t)imf_bytes_uint(bytes, 4);
        const uint32_t bottom = (uint32_t)imf_bytes_uint(bytes, 4);
        if (bottom == 0)
            return 0;
        return type == IMF_TIFF_RATIO ? (double)top / bottom
                                      : (double)(int32_t)top / (int32_t)bottom;
    }
    case IMF_TIFF_SIGNED_BYTE:
        return (int8_t)imf_bytes_uint(bytes, 1);
    case IMF_TIFF_SIGNED_SHORT:
        return (int16_t)imf_bytes_uint(bytes, 2);
    case IMF_TIFF_SIGNED_LONG:
        return (int32_t)imf_bytes_uint(bytes, 4);
    case IMF_TIFF_FLOAT:
        return imf_bytes_f32(bytes);
    case IMF_TIFF_DOUBLE:
        return imf_bytes_f64(bytes);
    default:
        return (double)imf_bytes_uint(bytes, type_size(type));
    }
}

size_t imf_tiff_numbers(const imf_tiff_ifd *directory, int tag, double *numbers, size_t most) {
    const imf_tiff_entry *entry = imf_tiff_find(directory, tag);
    if (!entry)
        return 0;
    enum { BATCH = 512 };
    const size_t count = IMF_MIN(entry->count, most), size = type_size(entry->type);
    for (size_t done = 0; done < count;) {
        uint8_t batch[BATCH * 8];
        const size_t now = IMF_MIN(count - done, BATCH);
        if (!fetch(directory->tiff, entry->position + done * size, batch, now * size))
            return 0;
        imf_bytes bytes = imf_bytes_over(batch, now * size, directory->tiff->big_endian);
        for (size_t i = 0; i < now; i++) {
            const double number = next_number(&bytes, entry->type);
            numbers[done++] = isfinite(number) ? number : 0;
        }
    }
    return count;
}

bool imf_tiff_exactly(const imf_tiff_ifd *directory, int tag, double *numbers, size_t count) {
    return imf_tiff_count(directory, tag) == count &&
           imf_tiff_numbers(directory, tag, numbers, count) == count;
}

double imf_tiff_number(const imf_tiff_ifd *directory, int tag, double fallback) {
    imf_tiff_numbers(directory, tag, &fallback, 1);
    return fallback;
}

int imf_tiff_integer(const imf_tiff_ifd *directory, int tag, int fallback) {
    const double number = imf_tiff_number(directory, tag, fallback);
    return (int)IMF_CLAMP(number, 0, INT_MAX);
}

void imf_tiff_text(const imf_tiff_ifd *directory, int tag, char *text, size_t size) {
    const imf_tiff_entry *entry = imf_tiff_find(directory, tag);
    char found[256] = "";
    if (!entry || type_size(entry->type) != 1 ||
        !fetch(directory->tiff, entry->position, found, IMF_MIN(entry->count, sizeof found - 1)))
        return;
    size_t length = strlen(found);
    while (length > 0 && found[length - 1] == ' ')
        found[--length] = 0;
    if (length > 0)
        snprintf(text, size, "%s", found);
}
