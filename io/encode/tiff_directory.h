/* Builds TIFF directories, which are also the form of EXIF, in the machine's byte order. */
#ifndef IMF_IO_ENCODE_TIFF_DIRECTORY_H
#define IMF_IO_ENCODE_TIFF_DIRECTORY_H

#include "base/error.h"
#include "base/types.h"

typedef enum {
    IMF_TAG_BYTE = 1,
    IMF_TAG_ASCII = 2,
    IMF_TAG_SHORT = 3,
    IMF_TAG_LONG = 4,
    IMF_TAG_RATIONAL = 5,
    IMF_TAG_UNDEFINED = 7,
    IMF_TAG_SIGNED_RATIONAL = 10,
    IMF_TAG_DOUBLE = 12,
    IMF_TAG_LONG8 = 16
} imf_tag_type;

typedef struct {
    uint16_t id;
    imf_tag_type type;
    size_t count;       /* of values; a text's includes its final zero */
    const void *values; /* NULL if they are in `own` */
    union {
        uint16_t shorts[12];
        uint32_t longs[6];
        uint64_t long8;
    } own;
} imf_tiff_tag;

enum { IMF_DIRECTORY_MOST_TAGS = 112, IMF_TIFF_HEADER_BYTES = 8, IMF_BIGTIFF_HEADER_BYTES = 16 };

/* Starts zeroed. Tags may be added in any order. */
typedef struct {
    imf_tiff_tag tags[IMF_DIRECTORY_MOST_TAGS];
    size_t count;
    bool overflowed;
    uint64_t next; /* the offset of the next page's directory, or 0 */
} imf_tiff_directory;

/* A picture's directory, and the two that it may point to. */
typedef struct {
    imf_tiff_directory main, exif, gps;
} imf_tiff_tree;

/* NULL if the directory has no such tag. */
const imf_tiff_tag *imf_directory_find(const imf_tiff_directory *directory, uint16_t id);
void imf_directory_remove(imf_tiff_directory *directory, uint16_t id);
/* Replaces a tag of the same id. What `tag.values` points to must last. */
void imf_directory_add(imf_tiff_directory *directory, imf_tiff_tag tag);
void imf_directory_add_short(imf_tiff_directory *directory, uint16_t id, unsigned value);
void imf_directory_add_long(imf_tiff_directory *directory, uint16_t id, uint32_t value);
/* Adds nothing for a NULL or empty text. */
void imf_directory_add_text(imf_tiff_directory *directory, uint16_t id, const char *text);

/* Lays out the directories, the main one first, for the even file position `offset`, in a new
 * buffer that the caller frees. `big` chooses BigTIFF. */
imf_status imf_tiff_tree_build(imf_tiff_tree *tree, uint64_t offset, bool big, uint8_t **bytes,
                               size_t *size, imf_error *error);
/* Fills in the first 8 bytes of a file, or 16 if it is `big`. */
void imf_tiff_header(uint8_t *header, uint64_t directory_offset, bool big);

#endif
