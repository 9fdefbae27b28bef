/* Writes a large file of known size from many threads, in any order. In a memory-backed folder,
 * where write() takes one thread at a time and most of its time in fresh pages, the file is mapped
 * and its pages are prepared in the background. */
#ifndef IMF_IO_BULK_WRITER_H
#define IMF_IO_BULK_WRITER_H

#include <pthread.h>

#include "io/file_writer.h"

/* Must stay where it is while it is open. */
typedef struct {
    imf_writer file; /* for headers and other small parts */
    uint64_t size;
    char *map; /* NULL unless the file is mapped */
    pthread_t preparer;
    bool preparing;
    _Atomic bool written_to, closing;
} imf_bulk_writer;

/* The file is `size` bytes of zeros at first. Fails at once if its folder has no room for them. */
imf_status imf_bulk_writer_open(imf_bulk_writer *writer, const char *path, bool replace,
                                uint64_t size, imf_error *error);

/* Rows in memory, which go to the file `file_stride` bytes apart. */
typedef struct {
    const char *first;
    ptrdiff_t stride;
    size_t row_bytes, rows, file_stride;
} imf_file_rows;

/* What lies between the rows becomes zeros. Any thread may call it. */
imf_status imf_bulk_write_rows(imf_bulk_writer *writer, uint64_t offset, imf_file_rows rows,
                               imf_error *error);

typedef imf_status imf_bulk_part_fn(const void *work, size_t part, imf_error *error);
/* Calls `write_part` for each of `count` parts, on as many threads as gain from it. */
imf_status imf_bulk_write_parts(const imf_bulk_writer *writer, int threads, size_t count,
                                imf_bulk_part_fn *write_part, const void *work, imf_error *error);
/* Writes packed bytes in that way. */
imf_status imf_bulk_write(imf_bulk_writer *writer, int threads, uint64_t offset, const void *bytes,
                          size_t size, imf_error *error);

/* As imf_writer_finish. */
imf_status imf_bulk_writer_finish(imf_bulk_writer *writer, imf_status status, imf_error *error);

#endif
