/* A camera file's EXIF and XMP, on their way into a picture; see docs/metadata.md. */
#ifndef IMF_IO_METADATA_METADATA_H
#define IMF_IO_METADATA_METADATA_H

#include "io/encode/picture_metadata.h"
#include "io/file_reader.h"

/* JPEG holds EXIF and XMP in one segment each. The rest of EXIF's is for its directories. */
enum { IMF_EXIF_MOST_BYTES = 56000, IMF_JPEG_XMP_MOST_BYTES = 65502, IMF_XMP_MOST_BYTES = 8 << 20 };

/* What a file holds. */
typedef struct imf_metadata {
    imf_tiff_tree
        tags;        /* the standard ones that tell of the capture, in the machine's byte order */
    uint8_t *packet; /* its own XMP, not yet parsed, or NULL */
    size_t packet_size;
    char *path;      /* by which its sidecars are found, or NULL */
    bool damaged;    /* some of it could not be read */
    int dropped_tag; /* one that did not fit, or 0 */
    size_t used;
    _Alignas(8) uint8_t values[IMF_EXIF_MOST_BYTES]; /* of the tags */
} imf_metadata;

/* Fails only for want of memory. `path` may be NULL. imf_metadata_free must follow in any case. */
imf_status imf_metadata_read(imf_metadata **metadata, const imf_file *file, const char *path,
                             imf_error *error);
/* Accepts NULL. */
void imf_metadata_free(imf_metadata *metadata);

/* What a picture may say, and what still holds for it. */
typedef struct {
    bool location;
    bool same_scale; /* its pixels are as large as the sensor's */
    bool same_frame; /* it is neither cropped nor turned */
    size_t most_xmp_bytes;
} imf_metadata_choice;

/* Reads the sidecars too, and warns of all that is lost. The caller frees `chosen->xmp`. */
imf_status imf_metadata_choose(const imf_metadata *metadata, imf_metadata_choice choice,
                               const imf_warnings *warnings, imf_picture_metadata *chosen,
                               imf_error *error);

#endif
