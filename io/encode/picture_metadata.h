/* The EXIF and XMP that a picture takes over from its source. */
#ifndef IMF_IO_ENCODE_PICTURE_METADATA_H
#define IMF_IO_ENCODE_PICTURE_METADATA_H

#include "io/encode/tiff_directory.h"

/* Starts the APP1 segment that holds a JPEG's XMP, with its final zero. */
#define IMF_JPEG_XMP_LABEL "http://ns.adobe.com/xap/1.0/"
enum { IMF_TAG_XMP = 700 };

typedef struct {
    imf_tiff_tree tags; /* they point into the source's metadata */
    char *xmp;          /* UTF-8 with a final zero, or NULL */
} imf_picture_metadata;

#endif
