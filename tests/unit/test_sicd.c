/* A SICD image beyond 10 GB, in a file that is nearly all holes. */
#include <stdlib.h>
#include <string.h>

#include "io/file_reader.h"
#include "io/radar/sicd.h"
#include "tests/support/testing.h"

static uint64_t number_at(const imf_file *file, uint64_t offset, size_t width) {
    char text[16] = {0};
    imf_error error;
    REQUIRE_OK(imf_file_read(file, offset, text, width, &error));
    return strtoull(text, NULL, 10);
}

static void require_bytes(const imf_file *file, uint64_t offset, const char *bytes, size_t size) {
    char found[32];
    imf_error error;
    REQUIRE_OK(imf_file_read(file, offset, found, size, &error));
    REQUIRE(memcmp(found, bytes, size) == 0, "wrong bytes at %zu", (size_t)offset);
}

static imf_sicd large_image(size_t rows, size_t columns) {
    const imf_site site = imf_site_level((imf_geodetic){0.5, -1, 0});
    imf_sicd sicd = {
        {.mode = "SPOTLIGHT"}, site.origin, .sign = -1, .times = {0, 2}, .band = {9e9, 1e10}};
    for (int i = 0; i < 2; i++)
        sicd.axes[i] = (imf_sicd_axis){i ? columns : rows, 20000, site.frame[i], 0.5, 0.8859, 1,
                                       .window = "UNIFORM"};
    sicd.track[0] = imf_site_earth_from_image(&site, (imf_vector){{-4e5, 0, 6e5}});
    sicd.track[1] = imf_scaled(site.frame[1], 7500);
    return sicd;
}

TEST(a_large_sicd_image_has_several_segments) {
    enum { ROWS = 70000, COLUMNS = 40000, SEGMENT_ROWS = 31249, SEGMENTS = 3 };
    const imf_sicd sicd = large_image(ROWS, COLUMNS);
    const scratch_name path = scratch_path("large.nitf");
    imf_sicd_writer writer;
    imf_error error;
    REQUIRE_OK(imf_sicd_lay_out(&writer, &sicd, &error));
    REQUIRE_OK(imf_writer_open(&writer.file.file, path.text, true, &error));
    REQUIRE_OK(imf_sicd_write_headers(&writer, &sicd, &error));
    for (size_t first = 0; first < ROWS; first += SEGMENT_ROWS) {
        const size_t last = IMF_MIN(first + SEGMENT_ROWS, (size_t)ROWS) - 1;
        REQUIRE_OK(imf_sicd_write(&writer, first, 0, &(imf_complex){1, -2}, 1, &error));
        REQUIRE_OK(imf_sicd_write(&writer, last, COLUMNS - 1, &(imf_complex){-2, 1}, 1, &error));
    }
    REQUIRE_OK(imf_writer_finish(&writer.file.file, IMF_OK, &error));

    imf_file file;
    REQUIRE_OK(imf_file_open(&file, path.text, &error));
    REQUIRE(number_at(&file, 342, 12) == file.size && number_at(&file, 360, 3) == SEGMENTS,
            "the file's length or its count of segments is wrong");
    uint64_t offset = number_at(&file, 354, 6);
    for (size_t segment = 0; segment < SEGMENTS; segment++) {
        const uint64_t rows = number_at(&file, offset + 333, 8);
        const uint64_t bytes = number_at(&file, 369 + 16 * segment, 10);
        REQUIRE(rows == (segment < 2 ? SEGMENT_ROWS : ROWS - 2 * SEGMENT_ROWS) &&
                    bytes == rows * COLUMNS * 8,
                "segment %zu has %zu rows", segment, (size_t)rows);
        require_bytes(&file, offset, "IMSICD00", 8);
        offset += number_at(&file, 363 + 16 * segment, 6) + bytes;
        require_bytes(&file, offset - bytes, "\x3F\x80\0\0\xC0\0\0\0", 8);
        require_bytes(&file, offset - 8, "\xC0\0\0\0\x3F\x80\0\0", 8);
    }
    require_bytes(&file, offset, "DEXML_DATA_CONTENT", 18);
    require_bytes(&file, file.size - 7, "</SICD>", 7);
    imf_file_close(&file);
}
