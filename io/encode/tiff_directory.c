#include "io/encode/tiff_directory.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the encoders assume little-endian");

enum { TAG_EXIF_DIRECTORY = 34665, TAG_GPS_DIRECTORY = 34853 };

const imf_tiff_tag *imf_directory_find(const imf_tiff_directory *directory, uint16_t id) {
    for (size_t i = 0; i < directory->count; i++)
        if (directory->tags[i].id == id)
            return &directory->tags[i];
    return NULL;
}

void imf_directory_remove(imf_tiff_directory *directory, uint16_t id) {
    const imf_tiff_tag *tag = imf_directory_find(directory, id);
    if (!tag)
        return;
    const size_t place = (size_t)(tag - directory->tags);
    memmove(&directory->tags[place], tag + 1, (--directory->count - place) * sizeof *tag);
}

void imf_directory_add(imf_tiff_directory *directory, imf_tiff_tag tag) {
    size_t place = 0;
    while (place < directory->count && directory->tags[place].id < tag.id)
        place++;
    if (place == directory->count || directory->tags[place].id != tag.id) {
        if (directory->count == IMF_DIRECTORY_MOST_TAGS) {
            directory->overflowed = true;
            return;
        }
        memmove(&directory->tags[place + 1], &directory->tags[place],
                (directory->count++ - place) * sizeof tag);
    }
    directory->tags[place] = tag;
}

void imf_directory_add_short(imf_tiff_directory *directory, uint16_t id, unsigned value) {
    imf_directory_add(directory,
                      (imf_tiff_tag){id, IMF_TAG_SHORT, 1, .own.shorts = {(uint16_t)value}});
}

void imf_directory_add_long(imf_tiff_directory *directory, uint16_t id, uint32_t value) {
    imf_directory_add(directory, (imf_tiff_tag){id, IMF_TAG_LONG, 1, .own.longs = {value}});
}

void imf_directory_add_text(imf_tiff_directory *directory, uint16_t id, const char *text) {
    if (text && text[0])
        imf_directory_add(directory, (imf_tiff_tag){id, IMF_TAG_ASCII, strlen(text) + 1, text});
}

static size_t value_bytes(const imf_tiff_tag *tag) {
    /* By the numbers of the types, which for tags that are copied may be any of TIFF's. */
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, [IMF_TAG_LONG8] = 8};
    return tag->count * sizes[tag->type];
}

/* The count of entries, the entries, and the link to a next directory. `word` is the width of an
 * offset: 4, or 8 in BigTIFF. */
static size_t table_bytes(const imf_tiff_directory *directory, size_t word) {
    return (word == 8 ? 8 : 2) + directory->count * (4 + 2 * word) + word;
}

/* With the values that do not fit into their entries. An empty directory is not written. */
static size_t directory_bytes(const imf_tiff_directory *directory, size_t word) {
    size_t size = directory->count > 0 ? table_bytes(directory, word) : 0;
    for (size_t i = 0; i < directory->count; i++)
        if (value_bytes(&directory->tags[i]) > word)
            size += IMF_ROUND_UP(value_bytes(&directory->tags[i]), 2);
    return size;
}

static uint8_t *put(uint8_t *target, uint64_t value, size_t width) {
    memcpy(target, &value, width);
    return target + width;
}

static void write_directory(const imf_tiff_directory *directory, size_t word, uint64_t offset,
                            uint8_t *bytes) {
    if (directory->count == 0)
        return;
    size_t used = table_bytes(directory, word);
    uint8_t *entry = put(bytes, directory->count, word == 8 ? 8 : 2);
    for (size_t i = 0; i < directory->count; i++, entry += word) {
        const imf_tiff_tag *tag = &directory->tags[i];
        const size_t size = value_bytes(tag);
        entry = put(put(put(entry, tag->id, 2), tag->type, 2), tag->count, word);
        memcpy(size > word ? bytes + used : entry, tag->values ? tag->values : &tag->own, size);
        if (size > word) {
            put(entry, offset + used, word);
            used += IMF_ROUND_UP(size, 2);
        }
    }
    put(entry, directory->next, word);
}

static void link_directories(imf_tiff_tree *tree, uint64_t exif_offset, uint64_t gps_offset,
                             bool big) {
    const imf_tag_type type = big ? IMF_TAG_LONG8 : IMF_TAG_LONG;
    if (tree->exif.count > 0)
        imf_directory_add(&tree->main,
                          (imf_tiff_tag){TAG_EXIF_DIRECTORY, type, 1, .own.long8 = exif_offset});
    if (tree->gps.count > 0)
        imf_directory_add(&tree->main,
                          (imf_tiff_tag){TAG_GPS_DIRECTORY, type, 1, .own.long8 = gps_offset});
}

imf_status imf_tiff_tree_build(imf_tiff_tree *tree, uint64_t offset, bool big, uint8_t **bytes,
                               size_t *size, imf_error *error) {
    const size_t word = big ? 8 : 4;
    link_directories(tree, 0, 0, big); /* the links take room before their values are known */
    const size_t exif = directory_bytes(&tree->main, word);
    const size_t gps = exif + directory_bytes(&tree->exif, word);
    link_directories(tree, offset + exif, offset + gps, big);
    if (tree->main.overflowed || tree->exif.overflowed)
        return IMF_FAIL(error, IMF_ERROR_USAGE, "would have more than %d TIFF tags",
                        IMF_DIRECTORY_MOST_TAGS);
    *size = gps + directory_bytes(&tree->gps, word);
    *bytes = calloc(*size + 1, 1);
    if (!*bytes)
        return IMF_FAIL_MEMORY(error);
    write_directory(&tree->main, word, offset, *bytes);
    write_directory(&tree->exif, word, offset + exif, *bytes + exif);
    write_directory(&tree->gps, word, offset + gps, *bytes + gps);
    return IMF_OK;
}

void imf_tiff_header(uint8_t *header, uint64_t directory_offset, bool big) {
    header = put(put(header, 'I' << 8 | 'I', 2), big ? 43 : 42, 2);
    if (big)
        header = put(header, 8, 4); /* the width of an offset, and two zero bytes */
    put(header, directory_offset, big ? 8 : 4);
}
