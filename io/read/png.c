/* PNG. libpng reads the headers, and the pixels of the kinds that png_rows.c leaves to it. */
#include <png.h>
#include <stdlib.h>

#include "io/read/formats.h"
#include "io/read/png_rows.h"

enum { MOST_DEFLATE_RATIO = 1032 };

typedef struct {
    const imf_file *file;
    uint64_t position;
    bool keeps_transparency, out_of_memory;
    imf_status status;
    imf_error *error;
} png_reader;

static void on_error(png_structp png, png_const_charp cause) {
    png_reader *reader = png_get_error_ptr(png);
    if (reader->status == IMF_OK)
        reader->status = IMF_FAIL_DAMAGED(reader->error, "PNG", cause);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp cause) {
    (void)png, (void)cause; /* they concern chunks that hold no pixels */
}

static png_voidp on_allocate(png_structp png, png_alloc_size_t size) {
    void *block = malloc(size);
    if (!block)
        ((png_reader *)png_get_mem_ptr(png))->out_of_memory = true;
    return block;
}

static void on_read(png_structp png, png_bytep target, size_t size) {
    png_reader *reader = png_get_io_ptr(png);
    reader->status = imf_file_read(reader->file, reader->position, target, size, reader->error);
    if (reader->status != IMF_OK)
        png_error(png, "");
    reader->position += size;
}

/* An animation's control chunk comes before the pixels, and libpng passes over it. The still
 * picture counts as a frame of its own unless a frame's chunk comes before it too. */
static int count_frames(const imf_file *file) {
    uint64_t animated = 0, still = 1;
    uint8_t chunk[12];
    imf_error ignored;
    for (uint64_t at = 8; imf_file_read(file, at, chunk, sizeof chunk, &ignored) == IMF_OK &&
                          memcmp(chunk + 4, "IDAT", 4) != 0;) {
        imf_bytes bytes = imf_bytes_over(chunk, sizeof chunk, true);
        at += imf_bytes_uint(&bytes, 4) + sizeof chunk;
        imf_bytes_take(&bytes, 4);
        if (memcmp(chunk + 4, "acTL", 4) == 0)
            animated = imf_bytes_uint(&bytes, 4);
        if (memcmp(chunk + 4, "fcTL", 4) == 0)
            still = 0;
    }
    return (int)IMF_CLAMP(animated + still, 1, IMF_PICTURE_MOST_FRAMES);
}

/* Returns the number of passes. */
static int choose_conversions(png_structp png, png_infop info, bool adds_alpha) {
    if (adds_alpha)
        png_set_tRNS_to_alpha(png);
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE)
        png_set_palette_to_rgb(png);
    else if (png_get_bit_depth(png, info) < 8)
        png_set_expand_gray_1_2_4_to_8(png);
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    return passes;
}

static imf_status decode(png_reader *reader, png_structp png, png_infop info,
                         imf_loaded_picture *loaded) {
    png_set_read_fn(png, reader, on_read);
    png_set_user_limits(png, IMF_PICTURE_MOST_SIDE, IMF_PICTURE_MOST_SIDE);
    png_read_info(png, info);
    const uint32_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    if (imf_size_mul(png_get_rowbytes(png, info), height) / MOST_DEFLATE_RATIO > reader->file->size)
        return IMF_FAIL_DAMAGED(reader->error, "PNG", "it is too short for its size in pixels");

    png_charp name;
    png_bytep profile;
    png_uint_32 profile_size;
    if (png_get_iCCP(png, info, &name, NULL, &profile, &profile_size))
        IMF_TRY(imf_loaded_picture_keep_profile(loaded, profile, profile_size, reader->error));

    loaded->frames = count_frames(reader->file);
    const bool adds_alpha = reader->keeps_transparency && png_get_valid(png, info, PNG_INFO_tRNS);
    const bool ordinary = !adds_alpha && png_get_color_type(png, info) != PNG_COLOR_TYPE_PALETTE &&
                          png_get_bit_depth(png, info) >= 8 &&
                          png_get_interlace_type(png, info) == PNG_INTERLACE_NONE;
    const int passes = ordinary ? 1 : choose_conversions(png, info, adds_alpha);
    imf_picture *picture = &loaded->picture;
    picture->channels = png_get_channels(png, info);
    picture->type = png_get_bit_depth(png, info) == 16 ? IMF_U16 : IMF_U8;
    loaded->full_scale = picture->type == IMF_U16 ? 65535 : 255;
    loaded->is_rgb = picture->channels >= 3;
    IMF_TRY(imf_loaded_picture_allocate(loaded, width, height, reader->error));
    if (ordinary) /* libpng has just read the first IDAT's length and type */
        return imf_png_read_rows(reader->file, reader->position - 8, picture, reader->error);
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < picture->height; y++)
            png_read_row(png, imf_picture_row(picture, y), NULL);
    png_read_end(png, NULL);
    return IMF_OK;
}

static void decode_guarded(png_reader *reader, png_structp png, png_infop info,
                           imf_loaded_picture *loaded) {
    if (setjmp(png_jmpbuf(png)) == 0)
        reader->status = decode(reader, png, info, loaded);
}

imf_status imf_read_png(const imf_file *file, imf_picture_request request,
                        imf_loaded_picture *loaded, imf_error *error) {
    png_reader reader = {.file = file, .keeps_transparency = request.all_pages, .error = error};
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &reader, on_error, on_warning,
                                               &reader, on_allocate, NULL);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    if (info)
        decode_guarded(&reader, png, info, loaded);
    else
        reader.out_of_memory = true;
    png_destroy_read_struct(&png, &info, NULL);
    return reader.out_of_memory ? IMF_FAIL_MEMORY(error) : reader.status;
}
