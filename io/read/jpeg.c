/* JPEG, through libjpeg. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include <jerror.h>

#include "io/read/formats.h"

enum { MOST_SCANS = 500 }; /* real files have about ten, and each costs a pass over the picture */

typedef struct {
    struct jpeg_decompress_struct decoder; /* first, so that callbacks can find the rest */
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    imf_status status;
    imf_error *error;
} jpeg_reader;

static void on_error(j_common_ptr common) {
    jpeg_reader *reader = (jpeg_reader *)common;
    char cause[JMSG_LENGTH_MAX];
    common->err->format_message(common, cause);
    if (common->err->msg_code == JERR_OUT_OF_MEMORY)
        reader->status = IMF_FAIL_MEMORY(reader->error);
    else if (common->err->msg_code == JERR_BAD_PRECISION ||
             common->err->msg_code == JERR_SOF_UNSUPPORTED)
        reader->status = IMF_FAIL(reader->error, IMF_ERROR_INPUT,
                                  "is a lossless or 12-bit JPEG; convert it to PNG or TIFF");
    else
        reader->status = IMF_FAIL_DAMAGED(reader->error, "JPEG", cause);
    longjmp(reader->escape, 1);
}

/* After most warnings libjpeg goes on with invented pixels. */
static void on_message(j_common_ptr common, int level) {
    const int code = common->err->msg_code;
    const bool in_header = ((j_decompress_ptr)common)->input_scan_number == 0;
    const bool harmless = code == JWRN_JFIF_MAJOR || code == JWRN_BOGUS_ICC ||
                          code == JWRN_NOT_SEQUENTIAL ||
                          (code == JWRN_EXTRANEOUS_DATA && in_header);
    if (level < 0 && !harmless)
        on_error(common);
}

static void on_progress(j_common_ptr common) {
    jpeg_reader *reader = (jpeg_reader *)common;
    if (reader->decoder.input_scan_number > MOST_SCANS) {
        reader->status = IMF_FAIL_DAMAGED(reader->error, "JPEG", "it has too many scans");
        longjmp(reader->escape, 1);
    }
}

/* Steps through a picture's segments as far as its size, and gives its pixels; 0 if it has none. */
static uint64_t pixels_in_header(imf_bytes *bytes) {
    while (imf_bytes_uint(bytes, 1) == 0xFF) {
        const uint64_t marker = imf_bytes_uint(bytes, 1), length = imf_bytes_uint(bytes, 2);
        if (marker >= 0xC0 && marker <= 0xCF && marker != 0xC4 && marker != 0xCC) {
            imf_bytes_take(bytes, 1);
            const uint64_t height = imf_bytes_uint(bytes, 2);
            return height * imf_bytes_uint(bytes, 2);
        }
        if (length < 2 || !imf_bytes_take(bytes, length - 2))
            break;
    }
    return 0;
}

/* Counts the pictures after the first, as in a stereo pair or a motion JPEG, but not previews. */
static int count_later_frames(const struct jpeg_decompress_struct *decoder) {
    imf_bytes rest =
        imf_bytes_over(decoder->src->next_input_byte, decoder->src->bytes_in_buffer, true);
    int count = 0;
    while (count < IMF_PICTURE_MOST_FRAMES - 1) {
        const uint8_t *start =
            memmem(rest.data + rest.position, rest.size - rest.position, "\xFF\xD8\xFF", 3);
        if (!start)
            break;
        rest.position = (size_t)(start - rest.data) + 2;
        count += pixels_in_header(&rest) >= (uint64_t)decoder->image_width * decoder->image_height;
    }
    return count;
}

static imf_status decode(jpeg_reader *reader, const uint8_t *bytes, size_t size,
                         imf_loaded_picture *loaded) {
    struct jpeg_decompress_struct *decoder = &reader->decoder;
    jpeg_create_decompress(decoder);
    decoder->progress = &reader->progress;
    jpeg_mem_src(decoder, bytes, size);
    jpeg_save_markers(decoder, JPEG_APP0 + 2, 0xffff);
    jpeg_read_header(decoder, TRUE);
    unsigned profile_size = 0;
    jpeg_read_icc_profile(decoder, &loaded->profile, &profile_size);
    loaded->profile_size = profile_size;

    jpeg_calc_output_dimensions(decoder);
    loaded->picture.channels = decoder->output_components;
    loaded->picture.type = IMF_U8;
    loaded->full_scale = 255;
    loaded->is_rgb = decoder->out_color_space == JCS_RGB;
    IMF_TRY(imf_loaded_picture_allocate(loaded, decoder->output_width, decoder->output_height,
                                        reader->error));
    jpeg_start_decompress(decoder);
    while (decoder->output_scanline < decoder->output_height) {
        JSAMPROW row = imf_picture_row(&loaded->picture, (int)decoder->output_scanline);
        jpeg_read_scanlines(decoder, &row, 1);
    }
    loaded->frames += count_later_frames(decoder);
    return IMF_OK;
}

static void decode_guarded(jpeg_reader *reader, const uint8_t *bytes, size_t size,
                           imf_loaded_picture *loaded) {
    if (setjmp(reader->escape) == 0)
        reader->status = decode(reader, bytes, size, loaded);
}

imf_status imf_read_jpeg(const imf_file *file, imf_picture_request request,
                         imf_loaded_picture *loaded, imf_error *error) {
    (void)request;
    uint8_t *bytes;
    IMF_TRY(imf_file_load(file, 0, file->size, &bytes, error));
    jpeg_reader reader = {.error = error, .progress.progress_monitor = on_progress};
    reader.decoder.err = jpeg_std_error(&reader.errors);
    reader.errors.error_exit = on_error;
    reader.errors.emit_message = on_message;
    decode_guarded(&reader, bytes, file->size, loaded);
    jpeg_destroy_decompress(&reader.decoder);
    free(bytes);
    return reader.status;
}
