#include "io/camera/signature.h"

#include <inttypes.h>

#include "io/camera/tiff_reader.h"
#include "io/read/picture_reader.h"

static imf_signature signature_of_tiff(imf_tiff *tiff) {
    imf_tiff_ifd first;
    imf_tiff_read_ifd(tiff, tiff->first, &first);
    if (imf_tiff_find(&first, IMF_TAG_DNG_VERSION))
        return IMF_SIGNATURE_DNG;
    const bool grey = imf_tiff_integer(&first, IMF_TAG_PHOTOMETRIC, 2) <= 1 &&
                      imf_tiff_integer(&first, IMF_TAG_CHANNELS, 1) == 1 &&
                      imf_tiff_integer(&first, IMF_TAG_SUBFILE_TYPE, 0) != 1 && /* no thumbnail */
                      !imf_tiff_find(&first, IMF_TAG_SUBDIRECTORIES);
    return grey && imf_picture_recognise(tiff->file) ? IMF_SIGNATURE_GREY_TIFF
                                                     : IMF_SIGNATURE_CAMERA;
}

imf_signature imf_signature_of(const imf_file *file) {
    static const struct {
        int offset;
        const char *text;
        imf_signature signature;
    } marks[] = {{0, "FUJIFILM", IMF_SIGNATURE_CAMERA}, {4, "ftyp", IMF_SIGNATURE_CAMERA},
                 {6, "HEAPCCDR", IMF_SIGNATURE_CAMERA}, {1, "MRM", IMF_SIGNATURE_CAMERA},
                 {0, "FOVb", IMF_SIGNATURE_FOVEON},     {0, "\xff\xd8\xff", IMF_SIGNATURE_JPEG}};
    imf_tiff tiff;
    if (imf_tiff_begin(&tiff, file, 0))
        return signature_of_tiff(&tiff);
    char head[16] = {0};
    imf_error ignored;
    if (imf_file_read(file, 0, head, IMF_MIN(file->size, sizeof head), &ignored) != IMF_OK)
        return IMF_SIGNATURE_NONE;
    for (size_t i = 0; i < IMF_COUNT(marks); i++)
        if (memcmp(head + marks[i].offset, marks[i].text, strlen(marks[i].text)) == 0)
            return marks[i].signature;
    return imf_picture_recognise(file) ? IMF_SIGNATURE_PICTURE : IMF_SIGNATURE_NONE;
}

/* Where a directory's last strip or tile ends, or 0. Previews do not count, and nor does a size
 * that is more than the pixels could take, which some makers write. */
static uint64_t end_of_samples(const imf_tiff_ifd *directory) {
    enum { MOST = 1024 };
    const bool tiled = imf_tiff_find(directory, IMF_TAG_TILE_OFFSETS) != NULL;
    double offsets[MOST], sizes[MOST], end = 0;
    const size_t count = imf_tiff_numbers(
        directory, tiled ? IMF_TAG_TILE_OFFSETS : IMF_TAG_STRIP_OFFSETS, offsets, MOST);
    const double plausible = imf_tiff_number(directory, IMF_TAG_WIDTH, 0) *
                             imf_tiff_number(directory, IMF_TAG_HEIGHT, 0) *
                             imf_tiff_number(directory, IMF_TAG_CHANNELS, 1) * sizeof(uint16_t);
    if (imf_tiff_integer(directory, IMF_TAG_SUBFILE_TYPE, 0) != 0 ||
        !imf_tiff_exactly(directory, tiled ? IMF_TAG_TILE_SIZES : IMF_TAG_STRIP_SIZES, sizes,
                          count))
        return 0;
    for (size_t i = 0; i < count; i++)
        if (sizes[i] > 0 && sizes[i] <= plausible)
            end = IMF_MAX(end, offsets[i] + sizes[i]);
    return imf_tiff_offset(end);
}

static uint64_t end_of_raf(const imf_file *file) {
    uint8_t head[108];
    imf_error ignored;
    if (imf_file_read(file, 0, head, sizeof head, &ignored) != IMF_OK ||
        memcmp(head, "FUJIFILM", 8) != 0)
        return 0;
    imf_bytes place = imf_bytes_over(head + 100, 8, true);
    const uint64_t offset = imf_bytes_uint(&place, 4);
    return offset + imf_bytes_uint(&place, 4);
}

/* A CR3 is a series of boxes, each of which starts with its size and its name. */
static uint64_t end_of_cr3(const imf_file *file) {
    enum { MOST_BOXES = 64, LONG_SIZE = 1 };
    uint8_t head[16];
    imf_error ignored;
    uint64_t end = 0;
    for (int i = 0; i < MOST_BOXES && imf_file_read(file, end, head, 16, &ignored) == IMF_OK; i++) {
        imf_bytes box = imf_bytes_over(head, sizeof head, true);
        uint64_t size = imf_bytes_uint(&box, 4);
        const uint8_t *name = imf_bytes_take(&box, 4);
        size = size == LONG_SIZE ? imf_bytes_uint(&box, 8) : size;
        if (size < 8 || (i == 0 && memcmp(name, "ftypcrx ", 8) != 0))
            break;
        end = imf_size_add(end, size);
        if (memcmp(name, "mdat", 4) == 0)
            return end;
    }
    return 0;
}

uint64_t imf_declared_end(const imf_file *file) {
    uint64_t needed = end_of_raf(file) + end_of_cr3(file);
    imf_tiff tiff;
    imf_tiff_ifd directory;
    const bool is_tiff = imf_tiff_begin(&tiff, file, 0);
    for (imf_tiff_walk walk = {0}; is_tiff && imf_tiff_walk_next(&walk, &tiff, &directory);) {
        const uint64_t end = end_of_samples(&directory);
        needed = IMF_MAX(needed, end);
    }
    return needed;
}

imf_status imf_check_not_cut_short(const imf_file *file, imf_error *error) {
    const uint64_t needed = imf_declared_end(file);
    if (needed <= file->size)
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "is cut short: it has %" PRIu64 " bytes, but its samples end at byte %" PRIu64
                    "; copy it again from its source",
                    file->size, needed);
}
