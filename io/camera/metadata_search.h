/* Finds where a camera's file keeps its EXIF and its XMP. */
#ifndef IMF_IO_CAMERA_METADATA_SEARCH_H
#define IMF_IO_CAMERA_METADATA_SEARCH_H

#include "io/camera/tiff_reader.h"

typedef enum { IMF_DIRECTORY_MAIN, IMF_DIRECTORY_EXIF, IMF_DIRECTORY_GPS } imf_directory_kind;

typedef struct {
    /* Hears of each directory. Where two of a kind hold the same tag, the earlier is the better. */
    void (*directory)(void *owner, imf_directory_kind kind, const imf_tiff_ifd *directory);
    /* May be NULL. Hears of each XMP packet's place in the file, which it has yet to check. */
    void (*packet)(void *owner, uint64_t position, uint64_t size);
    void *owner;
} imf_metadata_visitor;

/* Knows TIFF and the formats built on it (DNG, NEF, CR2, ARW, ORF, PEF, RW2 and others), and CR3,
 * RAF and MRW. Returns false if some of the metadata is damaged. */
bool imf_metadata_visit(const imf_file *file, const imf_metadata_visitor *visitor);

#endif
