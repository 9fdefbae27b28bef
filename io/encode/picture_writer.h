/* Writes PNG, TIFF and JPEG band by band, so that a whole picture need never be in memory.
 *
 * Pictures have 1 or 3 channels. Each gets its space's ICC profile, and IMF_SPACE_CAMERA, which
 * also suits data that is no colour at all, gets none. The bytes of a file depend neither on the
 * number of threads nor on the heights of the bands. */
#ifndef IMF_IO_ENCODE_PICTURE_WRITER_H
#define IMF_IO_ENCODE_PICTURE_WRITER_H

#include "base/error.h"
#include "base/raw_frame.h"
#include "io/colour_space.h"
#include "io/encode/picture_metadata.h"

typedef enum { IMF_FORMAT_PNG, IMF_FORMAT_TIFF, IMF_FORMAT_JPEG } imf_file_format;
typedef enum { IMF_COMPRESS_NONE, IMF_COMPRESS_FAST, IMF_COMPRESS_SMALL } imf_compression;

typedef struct {
    imf_file_format format;
    imf_compression compression;
    int quality; /* JPEG's, 1 to 100 */
    int threads;
    int strip_rows; /* 0, or the height of strips that the caller compresses */
    bool replace;
    const imf_capture *capture;           /* NULL for no EXIF */
    const imf_picture_metadata *metadata; /* NULL, or more of the capture, and XMP */
    const char *description;              /* UTF-8 text to record in the file, or NULL */
    const char *fingerprint;  /* a short ASCII text that tells what it was made from, or NULL */
    const imf_tiff_tag *tags; /* more for a TIFF's directory, such as GeoTIFF's */
    size_t tag_count;
    int descriptor;  /* of an empty file, which stays the caller's */
    double *disk_ms; /* if not NULL, gains the time spent in the file system */
} imf_encoding;

typedef struct imf_picture_writer imf_picture_writer;

/* What `encoding` points to must last until the writer is finished. Without a `path`, the picture
 * goes to the encoding's descriptor. */
imf_status imf_picture_writer_open(imf_picture_writer **writer, const char *path,
                                   const imf_picture_format *format, const imf_encoding *encoding,
                                   imf_error *error);
/* Bands come from top to bottom, and may have any height. */
imf_status imf_picture_writer_add(imf_picture_writer *writer, const imf_picture *band,
                                  imf_error *error);

/* A strip that was compressed elsewhere. For PNG it is filtered rows in deflate blocks, which end
 * on a whole byte, and their Adler-32. For JPEG it is a baseline file with the standard Huffman
 * tables, sampled as imf_jpeg_block_side says. The writer may change it, and so many bytes on each
 * side. */
enum { IMF_STRIP_MARGIN = 64 };
typedef struct {
    uint8_t *bytes;
    size_t size;
    uint32_t checksum;
} imf_compressed_strip;

/* Takes the place of imf_picture_writer_add if the encoding has `strip_rows`. */
imf_status imf_picture_writer_add_compressed(imf_picture_writer *writer, imf_compressed_strip strip,
                                             imf_error *error);
/* 16 if a JPEG has its colour at half the resolution, and otherwise 8. */
static inline int imf_jpeg_block_side(int channels, int quality) {
    return channels == 3 && quality <= 90 ? 16 : 8;
}

/* Publishes the file if `status` is IMF_OK and otherwise removes it; frees the writer, which may
 * be NULL after a failure. Returns the outcome. */
imf_status imf_picture_writer_finish(imf_picture_writer *writer, imf_status status,
                                     imf_error *error);

/* All three steps, for a picture that is in memory. */
imf_status imf_picture_write(const char *path, const imf_picture *picture,
                             const imf_picture_format *format, const imf_encoding *encoding,
                             imf_error *error);

/* Rows are compressed in strips of this height, a power of two, each by one thread. Bands that are
 * a multiple of it are not copied. */
int imf_picture_strip_rows(const imf_picture_format *format, const imf_encoding *encoding);
/* The most bytes that a writer holds for each of its threads. */
size_t imf_picture_writer_memory(const imf_picture_format *format, const imf_encoding *encoding);

static inline size_t imf_format_row_bytes(const imf_picture_format *format) {
    return (size_t)format->width * (size_t)format->channels * imf_sample_size(format->type);
}

#endif
