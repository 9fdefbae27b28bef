/* Reads the directories of a TIFF structure, classic or big, and their tags. */
#ifndef IMF_IO_CAMERA_TIFF_READER_H
#define IMF_IO_CAMERA_TIFF_READER_H

#include "io/camera/tiff_tags.h"
#include "io/file_reader.h"

enum { IMF_TIFF_MAX_ENTRIES = 512 };

/* A read that fails gives nothing and is remembered in `status`, so that a parser checks once. */
typedef struct {
    const imf_file *file;
    uint64_t base; /* where the header is; offsets count from here */
    bool big_endian, big;
    uint64_t first; /* the offset of the first directory */
    imf_status status;
    imf_error error;
} imf_tiff;

typedef struct {
    uint16_t tag, type;
    uint32_t count;
    uint64_t position; /* of its value in the file */
} imf_tiff_entry;

typedef struct {
    imf_tiff *tiff;
    uint64_t next; /* the offset of the next directory, or 0 */
    int count;
    imf_tiff_entry entries[IMF_TIFF_MAX_ENTRIES];
} imf_tiff_ifd;

/* False unless there is a TIFF header at `base`, or one of the variants that cameras write. */
bool imf_tiff_begin(imf_tiff *tiff, const imf_file *file, uint64_t base);
imf_status imf_tiff_outcome(const imf_tiff *tiff, imf_error *error);

/* Offset 0 gives an empty directory. */
void imf_tiff_read_ifd(imf_tiff *tiff, uint64_t offset, imf_tiff_ifd *directory);

/* Visits the main and the sub-directories, breadth first, and a bounded number so that loops end.
 * Starts zeroed. */
typedef struct {
    double queue[64];
    size_t done, count;
} imf_tiff_walk;

/* Returns false after the last. */
bool imf_tiff_walk_next(imf_tiff_walk *walk, imf_tiff *tiff, imf_tiff_ifd *directory);

/* Gives `directory` the tags from `low` to `high` that it lacks and `other` has. */
void imf_tiff_inherit(imf_tiff_ifd *directory, const imf_tiff_ifd *other, int low, int high);

/* NULL if the tag is absent. */
const imf_tiff_entry *imf_tiff_find(const imf_tiff_ifd *directory, int tag);
size_t imf_tiff_count(const imf_tiff_ifd *directory, int tag);
/* Reads up to `most` values of any type, and returns how many. What is not a finite number, such
 * as 0/0, reads as 0. */
size_t imf_tiff_numbers(const imf_tiff_ifd *directory, int tag, double *numbers, size_t most);
/* Reads the values only if there are just `count`. */
bool imf_tiff_exactly(const imf_tiff_ifd *directory, int tag, double *numbers, size_t count);
double imf_tiff_number(const imf_tiff_ifd *directory, int tag, double fallback);
/* The first value, held within 0 and INT_MAX. */
int imf_tiff_integer(const imf_tiff_ifd *directory, int tag, int fallback);
/* Leaves `text` alone if the tag is absent or blank. */
void imf_tiff_text(const imf_tiff_ifd *directory, int tag, char *text, size_t size);

/* A number from a tag, as an offset or a size in bytes. */
static inline uint64_t imf_tiff_offset(double number) {
    return (uint64_t)IMF_CLAMP(number, 0, 0x1p62);
}

#endif
