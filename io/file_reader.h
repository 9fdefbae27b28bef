/* The one way that imform's own parsers reach a file's bytes. Every access is bounds-checked.
 *
 * Messages from io/ give the cause and the remedy; the caller, which knows what the user called the
 * file, puts its name in front (imf_about). */
#ifndef IMF_IO_FILE_READER_H
#define IMF_IO_FILE_READER_H

#include <string.h>

#include "base/error.h"
#include "base/types.h"

/* Tells one state of a file from another. Times are in nanoseconds. */
typedef struct {
    uint64_t inode, links, size, modified, changed;
} imf_file_stamp;

/* An open file, or a block of memory that stands for one. Reads may come from several threads. */
typedef struct imf_file {
    bool is_open;
    int descriptor;
    const uint8_t *memory;
    uint64_t size;
    imf_file_stamp stamp; /* when it was opened */
} imf_file;

/* Accepts only regular files: a pipe or a device could block for ever. */
imf_status imf_file_open(imf_file *file, const char *path, imf_error *error);
imf_file imf_file_over(const void *memory, size_t size);
/* Accepts a zeroed file. */
void imf_file_close(imf_file *file);

/* Fails if the file has been written to since it was opened. Call it after the last read. */
imf_status imf_file_check_unchanged(const imf_file *file, imf_error *error);
/* Fails unless two stamps are of one file with the same contents. */
imf_status imf_file_compare_stamps(imf_file_stamp before, imf_file_stamp after, imf_error *error);

static inline bool imf_file_holds(const imf_file *file, uint64_t offset, uint64_t size) {
    return offset <= file->size && size <= file->size - offset;
}

/* Reads exactly `size` bytes. */
imf_status imf_file_read(const imf_file *file, uint64_t offset, void *target, size_t size,
                         imf_error *error);
/* The same into a new buffer, with a zero byte after it, which the caller frees. */
imf_status imf_file_load(const imf_file *file, uint64_t offset, size_t size, uint8_t **bytes,
                         imf_error *error);

/* A cursor over bytes in memory. Reading past the end gives zeros and sets `overrun`, so a parser
 * checks once after a run of reads. */
typedef struct {
    const uint8_t *data;
    size_t size, position;
    bool big_endian, overrun;
} imf_bytes;

static inline imf_bytes imf_bytes_over(const void *data, size_t size, bool big_endian) {
    return (imf_bytes){.data = data, .size = size, .big_endian = big_endian};
}

/* Steps over the next `count` bytes and returns them, or NULL if there are fewer. */
static inline const uint8_t *imf_bytes_take(imf_bytes *bytes, size_t count) {
    if (bytes->position > bytes->size || count > bytes->size - bytes->position) {
        bytes->overrun = true;
        return NULL;
    }
    bytes->position += count;
    return bytes->data + bytes->position - count;
}

/* An unsigned integer of 1 to 8 bytes. */
static inline uint64_t imf_bytes_uint(imf_bytes *bytes, size_t width) {
    const uint8_t *source = imf_bytes_take(bytes, width);
    uint64_t value = 0;
    for (size_t i = 0; source && i < width; i++)
        value = value << 8 | source[bytes->big_endian ? i : width - 1 - i];
    return value;
}

static inline float imf_bytes_f32(imf_bytes *bytes) {
    const uint32_t bits = (uint32_t)imf_bytes_uint(bytes, 4);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double imf_bytes_f64(imf_bytes *bytes) {
    const uint64_t bits = imf_bytes_uint(bytes, 8);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
