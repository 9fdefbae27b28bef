/* What a file format supplies to the picture writer, which cuts the picture into strips, has them
 * packed by several threads, and appends them in order. */
#ifndef IMF_IO_ENCODE_CODEC_H
#define IMF_IO_ENCODE_CODEC_H

#include "io/encode/icc.h"
#include "io/encode/picture_writer.h"
#include "io/file_writer.h"

/* The file being written. */
typedef struct {
    imf_picture_format format;
    imf_encoding encoding;
    imf_icc_profile profile;
    size_t row_bytes;
    int strip_rows, strip_count;

    imf_writer writer;
    uint64_t size;          /* appended so far */
    uint64_t *strip_starts; /* where each strip was appended */
    uint32_t checksum;      /* for the format's own use */
} imf_picture_file;

typedef struct {
    int index;
    imf_picture rows;
    const uint8_t *row_above; /* NULL in the first strip */
} imf_strip;

typedef struct {
    const uint8_t *bytes;
    size_t size;
    uint32_t checksum; /* for the format's own use */
} imf_packed_strip;

typedef struct {
    const char *name;
    imf_sample_type deepest;
    int most_pixels_a_side, fewest_strip_rows;
    /* The bytes that `pack` needs for a strip of `rows`. */
    size_t (*memory)(const imf_picture_format *format, const imf_encoding *encoding, int rows);
    imf_status (*begin)(imf_picture_file *file, imf_error *error);
    /* Called from several threads, each with its own `memory`, where the result may lie. */
    imf_status (*pack)(const imf_picture_file *file, const imf_strip *strip, uint8_t *memory,
                       imf_packed_strip *packed, imf_error *error);
    /* Makes a compressed strip ready to be appended. NULL if the format takes none from outside. */
    imf_packed_strip (*frame)(const imf_picture_file *file, int index, imf_compressed_strip strip);
    /* Called for each strip in order, once it is appended. May be NULL. */
    void (*appended)(imf_picture_file *file, const imf_strip *strip,
                     const imf_packed_strip *packed);
    imf_status (*end)(imf_picture_file *file, imf_error *error); /* may be NULL */
} imf_codec;

extern const imf_codec imf_codec_png, imf_codec_tiff, imf_codec_jpeg;

imf_status imf_picture_file_append(imf_picture_file *file, const void *bytes, size_t size,
                                   imf_error *error);

/* Returns the position after the number. */
static inline uint8_t *imf_put_big_endian(uint8_t *target, uint32_t value, int width) {
    for (int i = 0; i < width; i++)
        target[i] = (uint8_t)(value >> 8 * (width - 1 - i));
    return target + width;
}

#endif
