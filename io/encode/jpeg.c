/* Baseline JPEG. libjpeg or nvJPEG compresses each strip as a picture of its own, with the standard
 * Huffman tables. Joined by restart markers, their scans are the scan of the whole picture. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jerror.h>
#include <jpeglib.h>

#include "io/encode/codec.h"
#include "io/encode/exif.h"

enum { MARKER_FRAME = 0xC0, MARKER_START = 0xD8, MARKER_SCAN = 0xDA, MARKER_INTERVAL = 0xDD };
enum { BLOCK_ROWS = 16, MOST_SEGMENT_BYTES = 65533 };

typedef struct {
    struct jpeg_compress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_destination_mgr destination;
    jmp_buf escape;
} compressor;

static imf_status append_segment(imf_picture_file *file, int marker, const char *label,
                                 size_t label_size, const void *data, size_t size,
                                 imf_error *error) {
    uint8_t head[40] = {0xFF, (uint8_t)marker};
    size = IMF_MIN(size, MOST_SEGMENT_BYTES - label_size);
    memcpy(imf_put_big_endian(head + 2, (uint32_t)(2 + label_size + size), 2), label, label_size);
    IMF_TRY(imf_picture_file_append(file, head, 4 + label_size, error));
    return imf_picture_file_append(file, data, size, error);
}

/* A file starts with either an EXIF or a JFIF segment. */
static imf_status append_identity(imf_picture_file *file, imf_error *error) {
    static const uint8_t jfif[] = {1, 1, 0, 0, 1, 0, 1, 0, 0}; /* version 1.01, square pixels */
    uint8_t *exif;
    size_t size;
    IMF_TRY(imf_exif_build(&file->format, &file->encoding, &exif, &size, error));
    const imf_status status =
        exif ? append_segment(file, JPEG_APP0 + 1, "Exif\0", 6, exif, size, error)
             : append_segment(file, JPEG_APP0, "JFIF", 5, jfif, sizeof jfif, error);
    free(exif);
    return status;
}

static imf_status begin(imf_picture_file *file, imf_error *error) {
    const char *texts[] = {file->encoding.description, file->encoding.fingerprint};
    IMF_TRY(imf_picture_file_append(file, (uint8_t[]){0xFF, MARKER_START}, 2, error));
    IMF_TRY(append_identity(file, error));
    const char *xmp = imf_encoding_xmp(&file->encoding);
    if (xmp)
        IMF_TRY(append_segment(file, JPEG_APP0 + 1, IMF_JPEG_XMP_LABEL, sizeof IMF_JPEG_XMP_LABEL,
                               xmp, strlen(xmp), error));
    if (file->profile.size > 0) /* part 1 of 1 */
        IMF_TRY(append_segment(file, JPEG_APP0 + 2, "ICC_PROFILE\0\1\1", 14, file->profile.bytes,
                               file->profile.size, error));
    for (size_t i = 0; i < IMF_COUNT(texts); i++)
        if (texts[i])
            IMF_TRY(append_segment(file, JPEG_COM, "", 0, texts[i], strlen(texts[i]), error));
    return IMF_OK;
}

/* Noise at quality 100 takes less than two bytes a sample. */
static size_t memory_needed(const imf_picture_format *format, const imf_encoding *encoding,
                            int rows) {
    (void)encoding;
    return 2 * (size_t)IMF_ROUND_UP(format->width, BLOCK_ROWS) * (size_t)format->channels *
               (size_t)IMF_ROUND_UP(rows, BLOCK_ROWS) +
           4096;
}

static void escape(j_common_ptr jpeg) {
    longjmp(((compressor *)jpeg)->escape, 1);
}

static void stay_silent(j_common_ptr jpeg) {
    (void)jpeg;
}

static void leave_destination(j_compress_ptr jpeg) {
    (void)jpeg;
}

static boolean refuse_more_room(j_compress_ptr jpeg) {
    ERREXIT(jpeg, JERR_BUFFER_SIZE);
    return FALSE;
}

static void compress_rows(const imf_picture_file *file, const imf_picture *rows, compressor *work) {
    j_compress_ptr jpeg = &work->jpeg;
    jpeg_create_compress(jpeg);
    jpeg->dest = &work->destination;
    jpeg->image_width = (JDIMENSION)rows->width;
    jpeg->image_height = (JDIMENSION)rows->height;
    jpeg->input_components = rows->channels;
    jpeg->in_color_space = rows->channels == 3 ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, file->encoding.quality, TRUE);
    jpeg->write_JFIF_header = FALSE;
    if (imf_jpeg_block_side(rows->channels, file->encoding.quality) == DCTSIZE)
        jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(jpeg, TRUE);
    while (jpeg->next_scanline < jpeg->image_height) {
        JSAMPROW row = imf_picture_row(rows, (int)jpeg->next_scanline);
        jpeg_write_scanlines(jpeg, &row, 1);
    }
    jpeg_finish_compress(jpeg);
}

static bool try_to_compress(const imf_picture_file *file, const imf_picture *rows,
                            compressor *work) {
    work->jpeg.err = jpeg_std_error(&work->errors);
    work->errors.error_exit = escape;
    work->errors.output_message = stay_silent;
    if (setjmp(work->escape) != 0)
        return false;
    compress_rows(file, rows, work);
    return true;
}

static uint8_t *after_segment(uint8_t *segment) {
    return segment + 2 + (segment[2] << 8 | segment[3]);
}

/* `segment` is the first of those that a compressor has just written. */
static uint8_t *find_segment(uint8_t *segment, int marker) {
    while (segment[1] != marker)
        segment = after_segment(segment);
    return segment;
}

/* Moves the tables from `start` to the scan's header back, to state the restart interval there. */
static uint8_t *insert_interval(const imf_picture_file *file, uint8_t *start) {
    enum { SIZE = 6 };
    const int side = imf_jpeg_block_side(file->format.channels, file->encoding.quality);
    const int blocks = file->strip_rows / side * IMF_DIV_UP(file->format.width, side);
    uint8_t *scan = find_segment(start, MARKER_SCAN);
    memmove(start - SIZE, start, (size_t)(scan - start));
    memcpy(scan - SIZE, (uint8_t[]){0xFF, MARKER_INTERVAL, 0, SIZE - 2}, SIZE - 2);
    imf_put_big_endian(scan - 2, (uint32_t)blocks, 2);
    return start - SIZE;
}

/* The first strip brings the tables, and the last keeps its end marker. */
static imf_packed_strip frame(const imf_picture_file *file, int index, imf_compressed_strip strip) {
    uint8_t *start = strip.bytes + 2, *end = strip.bytes + strip.size;
    while (start[1] == JPEG_APP0)
        start = after_segment(start);
    if (index == 0)
        imf_put_big_endian(find_segment(start, MARKER_FRAME) + 5, file->format.height, 2);
    else
        start = after_segment(find_segment(start, MARKER_SCAN));
    if (index == 0 && file->strip_count > 1)
        start = insert_interval(file, start);
    if (index < file->strip_count - 1)
        end[-1] = (uint8_t)(JPEG_RST0 + index % 8);
    return (imf_packed_strip){start, (size_t)(end - start)};
}

static imf_status pack(const imf_picture_file *file, const imf_strip *strip, uint8_t *memory,
                       imf_packed_strip *packed, imf_error *error) {
    const size_t room = memory_needed(&file->format, &file->encoding, strip->rows.height);
    uint8_t *start = memory + IMF_STRIP_MARGIN;
    compressor work = {.destination = {start, room - IMF_STRIP_MARGIN, leave_destination,
                                       refuse_more_room, leave_destination}};
    const bool done = try_to_compress(file, &strip->rows, &work);
    jpeg_destroy_compress(&work.jpeg);
    if (!done && work.errors.msg_code == JERR_OUT_OF_MEMORY)
        return IMF_FAIL_MEMORY(error);
    if (!done)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "cannot be compressed (libjpeg's error %d); use PNG or TIFF",
                        work.errors.msg_code);
    const size_t size = (size_t)(work.destination.next_output_byte - start);
    *packed = frame(file, strip->index, (imf_compressed_strip){start, size});
    return IMF_OK;
}

const imf_codec imf_codec_jpeg = {.name = "JPEG",
                                  .deepest = IMF_U8,
                                  .most_pixels_a_side = JPEG_MAX_DIMENSION,
                                  .fewest_strip_rows = BLOCK_ROWS,
                                  .memory = memory_needed,
                                  .begin = begin,
                                  .pack = pack,
                                  .frame = frame};
