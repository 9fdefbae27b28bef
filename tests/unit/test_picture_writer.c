/* The writer's files are read back by libpng, libtiff and libjpeg. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <lcms2.h>
#include <png.h>
#include <tiffio.h>

#include <jpeglib.h>

#include "io/encode/codec.h"
#include "io/file_reader.h"
#include "io/path.h"
#include "tests/support/testing.h"

/* Smooth, flat and noisy parts, in rows with padding after them. */
static imf_picture make_picture(const imf_picture_format *format, double noise) {
    const size_t stride = imf_format_row_bytes(format) + 8;
    const imf_picture picture = {allocate((size_t)format->height, stride),
                                 format->width,
                                 format->height,
                                 format->channels,
                                 format->type,
                                 stride};
    random_source source = {7};
    for (int y = 0; y < picture.height; y++) {
        void *row = imf_picture_row(&picture, y);
        for (int i = 0; i < picture.width * picture.channels; i++) {
            const int x = i / picture.channels, part = y / 40 % 4;
            const double smooth = 0.5 + 0.3 * sin(x * 0.03 + i % picture.channels) * cos(y * 0.05);
            const double grain = random_between(&source, -noise, noise) * (part == 3 ? 10 : part);
            const double value = noise > 0 && y / 40 == 4 ? 1 : IMF_CLAMP(smooth + grain, 0, 1);
            if (picture.type == IMF_U8)
                ((uint8_t *)row)[i] = (uint8_t)(value * 255);
            else if (picture.type == IMF_U16)
                ((uint16_t *)row)[i] = (uint16_t)(value * 65535);
            else
                ((float *)row)[i] = (float)value;
        }
    }
    return picture;
}

static void write_in_bands(const char *path, const imf_picture *picture,
                           const imf_picture_format *format, imf_encoding encoding, int rows) {
    imf_error error;
    imf_picture_writer *writer;
    encoding.replace = true;
    REQUIRE_OK(imf_picture_writer_open(&writer, path, format, &encoding, &error));
    for (int y = 0; y < picture->height; y += rows) {
        imf_picture band = *picture;
        band.data = imf_picture_row(picture, y);
        band.height = IMF_MIN(rows, picture->height - y);
        REQUIRE_OK(imf_picture_writer_add(writer, &band, &error));
    }
    REQUIRE_OK(imf_picture_writer_finish(writer, IMF_OK, &error));
}

static void read_png(const char *path, const imf_picture *target) {
    FILE *file = fopen(path, "rb");
    REQUIRE(file, "cannot open %s", path);
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_benign_errors(png, 0);
    png_read_info(png, info);
    png_set_swap(png);
    assert_int_equal(png_get_image_height(png, info), target->height);
    for (int y = 0; y < target->height; y++)
        png_read_row(png, imf_picture_row(target, y), NULL);
    png_read_end(png, NULL);
    png_destroy_read_struct(&png, &info, NULL);
    fclose(file);
}

static void read_tiff(const char *path, const imf_picture *target) {
    TIFF *tiff = TIFFOpen(path, "r");
    REQUIRE(tiff, "cannot open %s", path);
    for (int y = 0; y < target->height; y++)
        assert_int_equal(TIFFReadScanline(tiff, imf_picture_row(target, y), (uint32_t)y, 0), 1);
    TIFFClose(tiff);
}

static void read_jpeg(const char *path, const imf_picture *target) {
    FILE *file = fopen(path, "rb");
    REQUIRE(file, "cannot open %s", path);
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&jpeg);
    jpeg_stdio_src(&jpeg, file);
    jpeg_read_header(&jpeg, TRUE);
    jpeg_start_decompress(&jpeg);
    assert_int_equal(jpeg.output_height, target->height);
    for (int y = 0; y < target->height; y++)
        jpeg_read_scanlines(&jpeg, (JSAMPROW[]){imf_picture_row(target, y)}, 1);
    jpeg_finish_decompress(&jpeg);
    assert_int_equal(errors.num_warnings, 0);
    jpeg_destroy_decompress(&jpeg);
    fclose(file);
}

static uint8_t *contents_of(const char *path, size_t *size) {
    imf_error error;
    imf_file file;
    uint8_t *bytes;
    REQUIRE_OK(imf_file_open(&file, path, &error));
    *size = file.size;
    REQUIRE_OK(imf_file_load(&file, 0, *size, &bytes, &error));
    imf_file_close(&file);
    return bytes;
}

static void require_same_bytes(const char *a, const char *b) {
    size_t size_a, size_b;
    uint8_t *bytes_a = contents_of(a, &size_a), *bytes_b = contents_of(b, &size_b);
    REQUIRE(size_a == size_b && memcmp(bytes_a, bytes_b, size_a) == 0, "the files differ");
    free(bytes_a);
    free(bytes_b);
}

/* Returns the largest difference of a byte. */
static int round_trip(const imf_picture_format *format, imf_encoding encoding, double noise) {
    const imf_picture picture = make_picture(format, noise);
    const scratch_name whole = scratch_path("whole"), banded = scratch_path("banded");
    encoding.threads = 3;
    write_in_bands(whole.text, &picture, format, encoding, format->height);
    encoding.threads = 1;
    write_in_bands(banded.text, &picture, format, encoding, 77);
    require_same_bytes(whole.text, banded.text);
    imf_picture back = picture;
    back.data = allocate((size_t)back.height, back.stride);
    void (*const readers[])(const char *, const imf_picture *) = {read_png, read_tiff, read_jpeg};
    readers[encoding.format](whole.text, &back);
    int worst = 0;
    for (size_t i = 0; i < (size_t)back.height * back.stride; i++)
        worst = IMF_MAX(worst, abs(((uint8_t *)back.data)[i] - ((uint8_t *)picture.data)[i]));
    free(picture.data);
    free(back.data);
    return worst;
}

static const struct {
    int width, height, channels;
} SHAPES[] = {{1, 1, 3}, {1, 2100, 1}, {5, 3, 1}, {701, 290, 3}};

static void check_lossless(imf_file_format file_format, imf_sample_type type) {
    for (size_t i = 0; i < IMF_COUNT(SHAPES); i++) {
        const imf_picture_format format = {SHAPES[i].width, SHAPES[i].height, SHAPES[i].channels,
                                           type};
        for (imf_compression level = IMF_COMPRESS_NONE; level <= IMF_COMPRESS_SMALL; level++)
            REQUIRE(round_trip(&format, (imf_encoding){file_format, level}, 0.05) == 0,
                    "shape %zu, type %d, compression %d changed", i, type, level);
    }
}

TEST(picture_writer_png_is_lossless) {
    check_lossless(IMF_FORMAT_PNG, IMF_U8);
    check_lossless(IMF_FORMAT_PNG, IMF_U16);
}

TEST(picture_writer_tiff_is_lossless) {
    for (imf_sample_type type = IMF_U8; type <= IMF_F32; type++)
        check_lossless(IMF_FORMAT_TIFF, type);
}

TEST(picture_writer_jpeg_strips_join) {
    for (size_t i = 0; i < IMF_COUNT(SHAPES); i++) {
        const imf_picture_format format = {SHAPES[i].width, SHAPES[i].height, SHAPES[i].channels};
        assert_in_range(round_trip(&format, (imf_encoding){IMF_FORMAT_JPEG, .quality = 90}, 0), 0,
                        8);
        assert_in_range(round_trip(&format, (imf_encoding){IMF_FORMAT_JPEG, .quality = 100}, 9), 0,
                        5);
    }
    const imf_picture_format more_strips_than_markers = {5500, 170, 3};
    assert_in_range(
        round_trip(&more_strips_than_markers, (imf_encoding){IMF_FORMAT_JPEG, .quality = 90}, 0), 0,
        8);
}

/* The strip lies after a hole of 4 GiB, which takes no space. */
TEST(picture_writer_ends_a_large_tiff_as_bigtiff) {
    imf_error error;
    const scratch_name path = scratch_path("big.tif");
    uint16_t samples[] = {1, 2, 3, 65535}, back[4];
    uint64_t start = (uint64_t)1 << 32, exif_offset = 0;
    imf_picture_file file = {.format = {4, 1, 1, IMF_U16},
                             .encoding = {IMF_FORMAT_TIFF, .capture = &(imf_capture){.iso = 100}},
                             .strip_rows = 1,
                             .strip_count = 1,
                             .size = start + sizeof samples,
                             .strip_starts = &start};
    REQUIRE_OK(imf_writer_open(&file.writer, path.text, true, &error));
    REQUIRE_OK(imf_writer_write_at(&file.writer, start, samples, sizeof samples, &error));
    REQUIRE_OK(imf_writer_finish(&file.writer, imf_codec_tiff.end(&file, &error), &error));
    TIFF *tiff = TIFFOpen(path.text, "r");
    REQUIRE(tiff && TIFFIsBigTIFF(tiff), "libtiff finds no BigTIFF");
    assert_int_equal(TIFFReadScanline(tiff, back, 0, 0), 1);
    assert_memory_equal(back, samples, sizeof samples);
    assert_int_equal(TIFFGetField(tiff, TIFFTAG_EXIFIFD, &exif_offset), 1);
    assert_int_equal(TIFFReadEXIFDirectory(tiff, exif_offset), 1);
    TIFFClose(tiff);
    remove(path.text);
}

TEST(picture_writer_grey_profile_gives_middle_grey) {
    imf_icc_profile profile;
    imf_error error;
    const imf_picture_format format = {.channels = 1, .space = IMF_SPACE_SRGB};
    REQUIRE_OK(imf_icc_build(&format, &profile, &error));
    cmsHPROFILE grey = cmsOpenProfileFromMem(profile.bytes, (cmsUInt32Number)profile.size);
    cmsHPROFILE xyz = cmsCreateXYZProfile();
    cmsHTRANSFORM transform = cmsCreateTransform(grey, TYPE_GRAY_8, xyz, TYPE_XYZ_DBL, 0, 0);
    assert_non_null(transform);
    cmsCIEXYZ light;
    cmsDoTransform(transform, (uint8_t[]){118}, &light, 1);
    assert_float_equal(light.Y, 0.1812, 1e-3);
    cmsDeleteTransform(transform);
    cmsCloseProfile(grey);
    cmsCloseProfile(xyz);
}

TEST(picture_writer_leaves_nothing_of_an_incomplete_picture) {
    imf_error error;
    imf_picture_writer *writer;
    const scratch_name path = scratch_path("incomplete.png");
    const imf_picture_format format = {4, 4, 3};
    REQUIRE_OK(imf_picture_writer_open(&writer, path.text, &format, &(imf_encoding){0}, &error));
    assert_int_not_equal(imf_picture_writer_finish(writer, IMF_OK, &error), IMF_OK);
    assert_false(imf_path_exists(path.text));
}

TEST(picture_writer_refuses_what_jpeg_cannot_hold) {
    imf_error error;
    imf_picture_writer *writer;
    const imf_picture_format format = {70000, 4, 3};
    assert_int_equal(imf_picture_writer_open(&writer, scratch_path("wide.jpg").text, &format,
                                             &(imf_encoding){IMF_FORMAT_JPEG}, &error),
                     IMF_ERROR_INPUT);
    assert_non_null(strstr(error.message, "65500"));
}
