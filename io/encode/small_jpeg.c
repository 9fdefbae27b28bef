#include "io/encode/small_jpeg.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

typedef struct {
    struct jpeg_compress_struct encoder; /* first, so that callbacks can find the rest */
    struct jpeg_error_mgr errors;
    struct jpeg_destination_mgr target;
    jmp_buf escape;
} compressor;

static void give_up(j_common_ptr common) {
    longjmp(((compressor *)common)->escape, 1);
}

static void do_nothing(j_compress_ptr encoder) {
    (void)encoder;
}

static boolean on_full(j_compress_ptr encoder) {
    give_up((j_common_ptr)encoder);
    return FALSE;
}

static bool compress(compressor *it, const imf_picture *picture, int quality) {
    struct jpeg_compress_struct *encoder = &it->encoder;
    if (setjmp(it->escape) != 0)
        return false;
    jpeg_create_compress(encoder);
    encoder->dest = &it->target;
    encoder->image_width = (JDIMENSION)picture->width;
    encoder->image_height = (JDIMENSION)picture->height;
    encoder->input_components = 3;
    encoder->in_color_space = JCS_RGB;
    jpeg_set_defaults(encoder);
    jpeg_set_quality(encoder, quality, TRUE);
    encoder->optimize_coding = TRUE;
    /* Single coloured pixels must survive. */
    encoder->comp_info[0].h_samp_factor = encoder->comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(encoder, TRUE);
    while (encoder->next_scanline < encoder->image_height) {
        JSAMPROW row = imf_picture_row(picture, (int)encoder->next_scanline);
        jpeg_write_scanlines(encoder, &row, 1);
    }
    jpeg_finish_compress(encoder);
    return true;
}

uint8_t *imf_small_jpeg(const imf_picture *picture, int quality, size_t *size) {
    /* Two bytes a sample hold even noise at the highest quality. */
    const size_t capacity = 6 * ((size_t)picture->width + 8) * ((size_t)picture->height + 8) + 2048;
    uint8_t *bytes = malloc(capacity);
    compressor it = {.target = {bytes, capacity, do_nothing, on_full, do_nothing}};
    it.encoder.err = jpeg_std_error(&it.errors);
    it.errors.error_exit = give_up;
    if (bytes && !compress(&it, picture, quality)) {
        free(bytes);
        bytes = NULL;
    }
    jpeg_destroy_compress(&it.encoder);
    *size = capacity - it.target.free_in_buffer;
    return bytes;
}
