/* Where each kind of camera file keeps its metadata. */
#include <stdlib.h>

#include "io/metadata/metadata.h"
#include "tests/support/testing.h"

enum { TAG_FLASH = 37385, GPS_HEADING_KIND = 16 };

typedef struct {
    uint8_t bytes[1024];
    size_t size;
} builder;

static void put_bytes(builder *file, const void *bytes, size_t size) {
    memcpy(file->bytes + file->size, bytes, size);
    file->size += size;
}

#define PUT(file, literal) put_bytes(file, literal, sizeof(literal) - 1)

static void put_number(builder *file, size_t value, int width) {
    while (width-- > 0)
        file->bytes[file->size++] = (uint8_t)(value >> 8 * width);
}

/* Big-endian, with one tag of one 16-bit value. */
static builder tiff_of(int tag, int value) {
    builder tiff = {0};
    PUT(&tiff, "MM\0*\0\0\0\x08\0\1");
    put_number(&tiff, tag, 2);
    PUT(&tiff, "\0\3\0\0\0\1");
    put_number(&tiff, value, 2);
    PUT(&tiff, "\0\0\0\0\0\0");
    return tiff;
}

static void put_jpeg(builder *file) {
    const builder tiff = tiff_of(TAG_FLASH, 25);
    PUT(file, "\xFF\xD8\xFF\xE0\0\4..\xFF\xE1");
    put_number(file, 8 + tiff.size, 2);
    PUT(file, "Exif\0\0");
    put_bytes(file, tiff.bytes, tiff.size);
    PUT(file, "\xFF\xE1");
    put_number(file, 2 + sizeof IMF_JPEG_XMP_LABEL + 4, 2);
    PUT(file, IMF_JPEG_XMP_LABEL "\0<x/>\xFF\xDA");
}

static void put_box(builder *file, const char *name, size_t name_size, builder contents) {
    put_number(file, 4 + name_size + contents.size, 4);
    put_bytes(file, name, name_size);
    put_bytes(file, contents.bytes, contents.size);
}

static void check_found(const builder *made, const char *packet, size_t places) {
    const imf_file file = imf_file_over(made->bytes, made->size);
    imf_metadata *metadata;
    imf_error error;
    REQUIRE_OK(imf_metadata_read(&metadata, &file, NULL, &error));
    const imf_tiff_tag *flash = imf_directory_find(&metadata->tags.exif, TAG_FLASH);
    REQUIRE(flash && *(const uint16_t *)flash->values == 25, "the flash is missing or wrong");
    assert_string_equal(metadata->packet ? (const char *)metadata->packet : "", packet);
    assert_int_equal(metadata->tags.gps.count, places);
    assert_false(metadata->damaged);
    imf_metadata_free(metadata);
}

TEST(metadata_of_fujifilm_is_in_its_preview) {
    builder file = {"FUJIFILMCCD-RAW ", 84};
    put_number(&file, 88, 4);
    put_jpeg(&file);
    check_found(&file, "<x/>", 0);
}

TEST(metadata_of_panasonic_is_completed_from_its_preview) {
    builder file = {0};
    PUT(&file, "IIU\0\x08\0\0\0\1\0\x2E\0\7\0\x50\0\0\0\x1A\0\0\0\0\0\0\0");
    put_jpeg(&file);
    check_found(&file, "<x/>", 0);
}

TEST(metadata_of_minolta_is_in_a_block) {
    const builder tiff = tiff_of(TAG_FLASH, 25);
    builder file = {0};
    PUT(&file, "\0MRM\0\0\0\x40\0PRD\0\0\0\4....\0TTW\0\0\0\x1A");
    put_bytes(&file, tiff.bytes, tiff.size);
    check_found(&file, "", 0);
}

TEST(metadata_of_cr3_is_in_boxes) {
    builder file = {0}, movie = {0}, canon = {0};
    put_box(&canon, "CMT2", 4, tiff_of(TAG_FLASH, 25));
    put_box(&canon, "CMT3", 4, tiff_of(TAG_FLASH, 1)); /* the maker's notes */
    put_box(&canon, "CMT4", 4, tiff_of(GPS_HEADING_KIND, 'T'));
    put_box(&movie, "uuid\x85\xc0\xb6\x87\x82\x0f\x11\xe0........", 20, canon);
    put_box(&file, "ftyp", 4, (builder){"crx ", 4});
    put_box(&file, "moov", 4, movie);
    put_box(&file, "uuid\xbe\x7a\xcf\xcb\x97\xa9\x42\xe8........", 20, (builder){"<x/>", 4});
    check_found(&file, "<x/>", 1);
}
