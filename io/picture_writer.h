/* Writes PNG, TIFF and JPEG band by band, so that a whole picture need never be in memory. */
#ifndef IMF_IO_PICTURE_WRITER_H
#define IMF_IO_PICTURE_WRITER_H

#include "base/error.h"
#include "base/raw_frame.h"
#include "io/colour_space.h"

typedef enum { IMF_FORMAT_PNG, IMF_FORMAT_TIFF, IMF_FORMAT_JPEG } imf_file_format;
typedef enum { IMF_COMPRESS_NONE, IMF_COMPRESS_FAST, IMF_COMPRESS_SMALL } imf_compression;

typedef struct {
    imf_file_format format;
    imf_compression compression;
    int quality; /* JPEG's, 1 to 100 */
    int threads;
    bool replace;
    const imf_capture *capture; /* NULL for no EXIF */
    const char *description;    /* UTF-8 text to record in the file, or NULL */
} imf_encoding;

typedef struct imf_picture_writer imf_picture_writer;

imf_status imf_picture_writer_open(imf_picture_writer **writer, const char *path,
                                   const imf_picture_format *format, const imf_encoding *encoding,
                                   imf_error *error);
/* Bands come from top to bottom, and may have any height. */
imf_status imf_picture_writer_add(imf_picture_writer *writer, const imf_picture *band,
                                  imf_error *error);
/* Publishes the file if `status` is IMF_OK and otherwise removes it; frees the writer, which may
 * be NULL after a failure. Returns the outcome. */
imf_status imf_picture_writer_finish(imf_picture_writer *writer, imf_status status,
                                     imf_error *error);

#endif
